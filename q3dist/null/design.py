"""A study described by a few numbers."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Final

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError, Setting, real_number, whole_number
from q3dist.options import Bundle, option

STATISTICS: Final = ("q3_max", "q3_star")


@dataclass(frozen=True)
class Design:
    """A study described by seven numbers. The defaults are the reference design's.

    Item locations are evenly spaced on [-item_spread, item_spread]. An item's thresholds lie
    `threshold_gap` apart, centred on its location. The trait is N(targeting, person_sd).
    """

    items: int
    n: int
    categories: int
    targeting: float
    person_sd: float = 1.0
    item_spread: float = 2.0
    threshold_gap: float = 1.0

    def __post_init__(self) -> None:
        items = whole_number("items", self.items, limits.MIN_ITEMS, limits.MAX_ITEMS)
        checked = {
            "items": items,
            "targeting": real_number("targeting", self.targeting, -10, 10),
            "person_sd": real_number("person_sd", self.person_sd, 0, 10),
            "item_spread": real_number("item_spread", self.item_spread, 0, 10),
            "threshold_gap": real_number("threshold_gap", self.threshold_gap, -5, 5),
        }
        room, gap = (
            limits.THRESHOLD_RANGE - 2 * checked["item_spread"],
            abs(checked["threshold_gap"]),
        )
        by_number = min(limits.MAX_CATEGORIES, 1 + limits.MAX_THRESHOLDS // items)
        by_span = 2 + math.floor(room / gap + 1e-9) if gap > 1e-3 else by_number
        highest = {
            "n": min(limits.MAX_PERSONS, limits.MAX_CELLS // items),
            "categories": min(by_number, by_span),
        }
        for name, low in ("n", 3), ("categories", 2):
            try:
                checked[name] = whole_number(name, value := getattr(self, name), low, highest[name])
            except InputError as error:
                if not (isinstance(value, Real) and float(value) > highest[name]):
                    raise
                if name == "n" or by_number <= by_span:
                    raise InputError(error, f" The limit is for {items:,} items.") from None
                raise InputError(
                    error,
                    f" Thresholds can span {limits.THRESHOLD_RANGE:g} logits: for more "
                    "categories, state a smaller ",
                    Setting("threshold_gap"),
                    ".",
                ) from None
        for name, number in checked.items():
            object.__setattr__(self, name, number)

    def canonical(self) -> "Design":
        """The one design that stands for all those with this null distribution."""
        gap = 1.0 if self.categories == 2 else self.threshold_gap
        return replace(self, targeting=abs(self.targeting), threshold_gap=gap)

    def thresholds(self) -> Floats:
        """The items' thresholds, (items, categories - 1)."""
        locations = np.linspace(-self.item_spread, self.item_spread, self.items)
        steps = np.arange(self.categories - 1) - (self.categories - 2) / 2
        return np.asarray(locations[:, None] + self.threshold_gap * steps)


def _axis(help: str, kind: type, default: str | None = None) -> Any:
    return option(None, help, typed_as=kind, default_text=default)


@dataclass(frozen=True)
class DesignOptions(Bundle):
    """The numbers of a `Design`, as far as the user stated them."""

    heading: ClassVar[str] = "The study"

    items: int | None = _axis("Number of items.", int)
    n: int | None = _axis("Number of persons.", int)
    categories: int | None = _axis("Categories of each item: 2 if right/wrong.", int)
    targeting: float | None = _axis("Mean person less mean item location, in logits.", float)
    person_sd: float | None = _axis("SD of the trait.", float, "1")
    item_spread: float | None = _axis("Logits from the mean item to the outermost.", float, "2")
    threshold_gap: float | None = _axis("Logits between an item's thresholds.", float, "1")

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def check_size(persons: int, items: int, thresholds: int) -> None:
    """Refuse a data set that is too large to simulate."""
    if persons * items > limits.MAX_CELLS:
        raise InputError(
            f"{persons:,} persons x {items:,} items is over the limit of "
            f"{limits.MAX_CELLS:,} responses."
        )
    if thresholds > limits.MAX_THRESHOLDS:
        raise InputError(
            f"The items have {thresholds:,} thresholds in all; the limit is "
            f"{limits.MAX_THRESHOLDS:,}."
        )


def check_threshold_range(logits: float) -> None:
    if logits > limits.THRESHOLD_RANGE:
        raise InputError(
            f"The thresholds span {logits:g} logits; the limit is {limits.THRESHOLD_RANGE:g}."
        )

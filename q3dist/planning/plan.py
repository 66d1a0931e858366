"""What `power` is asked: the options, and the checked studies that they describe."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, Final, Self

import numpy as np

from q3dist import limits
from q3dist.arrays import to_json_types
from q3dist.detection.trial import MOST_DEPENDENCE
from q3dist.errors import InputError, Setting, real_number, whole_number
from q3dist.null.design import Design, DesignOptions
from q3dist.options import Bundle, option

MOST_STUDIES: Final = 1_000
SIZES: Final = ("dependence", "testlet_variance")
LISTABLE: Final = (*(each.name for each in fields(DesignOptions)), *SIZES)
_DESIGN_HELP = {each.name: each.help for each in DesignOptions.options()}
_ITEM_OPTIONS = ("items", "categories", "item_spread", "threshold_gap")
_PERSON_OPTIONS = ("targeting", "person_sd")


@dataclass(frozen=True)
class Plan(Bundle):
    """A planned study. The `LISTABLE` options take a number, a list, or text such as "200,500"."""

    heading: ClassVar[str] = "The study (numbers may be lists, such as 200,500)"

    items: Any = option(None, _DESIGN_HELP["items"])
    n: Any = option(None, _DESIGN_HELP["n"], default_text="solved for")
    categories: Any = option(None, _DESIGN_HELP["categories"])
    targeting: Any = option(None, _DESIGN_HELP["targeting"], default_text="0")
    person_sd: Any = option(None, _DESIGN_HELP["person_sd"], default_text="1")
    item_spread: Any = option(None, _DESIGN_HELP["item_spread"], default_text="2")
    threshold_gap: Any = option(None, _DESIGN_HELP["threshold_gap"], default_text="1")
    dependence: Any = option(
        None, "Logits by which one item depends on another.", default_text="solved for"
    )
    testlet_variance: Any = option(
        None, "In place of a dependent pair: a testlet's variance, for the cluster test."
    )
    thresholds: Any = option(
        None,
        "In place of items and categories: your item table, as for simulate.",
        typed_as=list[Path],
        metavar="FILE",
    )
    persons: Any = option(
        None,
        "With the thresholds: person locations like those you expect.",
        typed_as=Path,
        metavar="FILE",
    )
    pair: Any = option(
        None, "The dependent items, by number, such as 3,4.", default_text="the middle two"
    )
    testlet_size: int | None = option(
        None, "Items in a testlet.", typed_as=int, default_text="4, or half of the items"
    )
    testlet_count: int | None = option(None, "Number of testlets.", typed_as=int, default_text="1")
    target: float = option(0.8, "The power to solve for.")
    alpha: float = option(0.05, "Significance level.")
    confirm: bool = option(
        True, "Allow for the retests of analyze, which cost power on a short scale. Takes longer."
    )

    @property
    def size_name(self) -> str:
        """Which of the `SIZES` is planted."""
        testlet_options = self.testlet_variance, self.testlet_size, self.testlet_count
        return SIZES[any(each is not None for each in testlet_options)]

    @property
    def unknown(self) -> str | None:
        """The option that is solved for."""
        return next((name for name in ("n", self.size_name) if vars(self)[name] is None), None)

    @property
    def lists(self) -> dict[str, list[Any]]:
        return {name: x for name in LISTABLE if isinstance(x := getattr(self, name), list)}

    def in_numbers(self) -> Self:
        """The same in JSON's types, with text turned into numbers."""
        values = {name: _numbers(name, getattr(self, name)) for name in (*LISTABLE, "pair")}
        return replace(self, **values, target=real_number("target", self.target, 0.1, 0.99))

    def studies(self) -> list["Study"]:
        """Check a plan `in_numbers`. A study for each combination, the last list fastest."""
        lists = self.lists
        for name, values in lists.items():
            if not values or any(values.count(x) > 1 for x in values[:MOST_STUDIES]):
                raise InputError(Setting(name), " needs a list of values, and none twice.")
        if (count := math.prod(map(len, lists.values()))) > MOST_STUDIES:
            raise InputError(f"The table would have {count:,} rows; the limit is {MOST_STUDIES:,}.")
        rows = (dict(zip(lists, row, strict=True)) for row in product(*lists.values()))
        return [Study.of(replace(self, **row)) for row in rows]

    def check_choices(self) -> None:
        """Refuse options that are incomplete, or that rule each other out."""
        if self.thresholds is None and self.persons is not None:
            raise InputError(Setting("persons"), " needs ", Setting("thresholds"), " on its scale.")
        if self.thresholds is None and (self.items is None or self.categories is None):
            raise InputError(
                *("Describe the scale with ", Setting("items", 20), " and "),
                *(Setting("categories", 2), ", or with ", Setting("thresholds"), "."),
            )
        rivals = {
            "thresholds": _ITEM_OPTIONS,
            "persons": _PERSON_OPTIONS,
            **dict.fromkeys(
                ("testlet_variance", "testlet_size", "testlet_count"), ("dependence", "pair")
            ),
        }
        for name, others in rivals.items():
            for other in others:
                if getattr(self, name) is not None and getattr(self, other) is not None:
                    raise InputError("Give ", Setting(name), " or ", Setting(other), ", not both.")
        if self.n is None and getattr(self, self.size_name) is None:
            raise InputError(
                *("Give ", Setting(self.size_name, 0.5), " to find the sample size, "),
                *(Setting("n", 300), " to find what it can detect, or both to find the power."),
            )


def _numbers(name: str, given: Any) -> Any:
    def number(value: Any) -> Any:
        with suppress(ValueError):
            if isinstance(value, str):
                value = int(value) if value.strip().isdecimal() else float(value)
        if type(value) not in (int, float) or not abs(value) < 1e15:
            raise InputError(
                Setting(name), f" takes numbers, such as 0.5 or 200,500, not {given!r}."
            )
        return value

    if isinstance(given, str):
        parts = given.split(",")
        if re.search(r",0\d", given) or (name in SIZES and re.fullmatch(r"0,\d+", given)):
            raise InputError(
                Setting(name), f": commas separate a list. Write {given!r} as in 1000 or 0.5."
            )
        return list(map(number, parts)) if len(parts) > 1 else number(given)
    if isinstance(given, Iterable) and getattr(given, "shape", None) != ():
        return [number(each) for each in to_json_types(list(given))]
    return given if given is None else number(to_json_types(given))


@dataclass(frozen=True, eq=False)
class Study:
    """One study of a plan. Items count from 0, and the one unknown is None.

    Attributes
    ----------
    design
        The design's numbers, as far as the user's own estimates do not replace them.
    persons
        The locations to draw from. Without them, the trait is normal.
    pair, testlets
        The items that are dependent: one of the two is empty.
    """

    design: dict[str, Any]
    thresholds: list[Any]
    persons: Any
    n: int | None
    size: float | None
    pair: tuple[int, ...]
    testlets: list[range]

    @classmethod
    def of(cls, plan: Plan) -> "Study":
        from q3dist.null.simulation import check_parameters

        stated = {name: x for name in _DESIGN_HELP if (x := getattr(plan, name)) is not None}
        checked = Design(**{"items": 3, "n": 3, "categories": 2, "targeting": 0} | stated)
        replaced = ["n", *_ITEM_OPTIONS * (plan.thresholds is not None)]
        replaced += _PERSON_OPTIONS * (plan.persons is not None)
        design = {name: value for name, value in vars(checked).items() if name not in replaced}
        thresholds, persons = list(checked.thresholds()), None
        if plan.thresholds is not None:
            thresholds = [np.array(steps, float) for steps in plan.thresholds]
            persons = None if plan.persons is None else np.sort(np.array(plan.persons, float))
            centre = np.mean([steps.mean() for steps in thresholds])
            check_parameters(thresholds, np.full(3, centre) if persons is None else persons)
            thresholds = [steps - centre for steps in thresholds]
            persons = None if persons is None else persons - centre
            design["items"] = len(thresholds)
        n = None
        if plan.n is not None:
            n = whole_number("n", plan.n, 3, limits.MAX_CELLS // len(thresholds))
        size = getattr(plan, plan.size_name)
        if size is not None:
            size = real_number(plan.size_name, size, 0.01 * (n is None), MOST_DEPENDENCE)
        if plan.size_name == "dependence":
            return cls(design, thresholds, persons, n, size, _pair(plan, len(thresholds)), [])
        return cls(design, thresholds, persons, n, size, (), _testlets(plan, len(thresholds)))


def _pair(plan: Plan, items: int) -> tuple[int, ...]:
    if plan.pair is None:
        return items // 2 - 1, items // 2
    if not isinstance(plan.pair, list) or len(plan.pair) != 2 or plan.pair[0] == plan.pair[1]:
        raise InputError("Name two different items by number, as in ", Setting("pair", [1, 2]), ".")
    return tuple(sorted(whole_number("pair", number, 1, items) - 1 for number in plan.pair))


def _testlets(plan: Plan, items: int) -> list[range]:
    """Neighbouring blocks in the middle of the scale."""
    count = 1 if plan.testlet_count is None else plan.testlet_count
    count = whole_number("testlet_count", count, 1, items // 2)
    size = plan.testlet_size
    if size is None:
        size = min(4, max(items // max(count, 2), 2))
    size = whole_number("testlet_size", size, 2, min(items // count, items - 1))
    first = (items - size * count) // 2
    return [range(start, start + size) for start in range(first, first + size * count, size)]

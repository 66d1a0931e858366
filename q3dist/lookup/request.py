"""A question for the lookup, checked."""

import math
from dataclasses import make_dataclass, replace
from functools import lru_cache
from typing import Any, Final, Self

from q3dist.errors import InputError, Setting, one_of, real_number
from q3dist.lookup.options import LookupOptions, Question
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import STATISTICS, Design
from q3dist.null.distribution import check_alpha
from q3dist.null.simulation import check_testable

OPTIONAL_AXES: Final = ("person_sd", "item_spread", "threshold_gap")
REQUIRED: Final = ("items", "n", "categories", "targeting")
_KEYWORDS: Final[list[Any]] = [
    (each.name, each.annotation, *[None] * (each.name not in REQUIRED))
    for each in LookupOptions.options()
]


def default_tolerance(alpha: float) -> float:
    """2.5% at alpha 0.05 and above, 4% at 0.01, and so on, straight in log alpha."""
    return 0.025 + 0.015 * max(math.log(0.05 / alpha), 0) / math.log(5)


class Request(make_dataclass("Keywords", _KEYWORDS)):  # type: ignore[misc]
    """The `LookupOptions` as attributes, None where not stated.

    `design` and `method` are what is answered for, with defaults in place of what was not stated.
    `omitted` names the design's axes that were not stated and that matter.
    """

    def __init__(self, **keywords: Any) -> None:
        if absent := [Setting(name) for name in REQUIRED if keywords.get(name) is None]:
            raise InputError("Also state ", *absent, ".")
        super().__init__(**keywords)
        stated = {name: x for name in OPTIONAL_AXES if (x := getattr(self, name)) is not None}
        self.design = Design(self.items, self.n, self.categories, self.targeting, **stated)
        relevant = OPTIONAL_AXES[:2] if self.design.categories == 2 else OPTIONAL_AXES
        self.omitted = tuple([name for name in relevant if name not in stated])
        self.method, sampling = _checked(
            self.residuals, self.extremes, self.min_pair_n, self.replicates, keywords.get("seed")
        )
        check_testable(self.design.n, self.method)
        self.first_replicates, self.seed = sampling.replicates, sampling.seed
        self.statistic: str = one_of("statistic", self.statistic or Question.statistic, STATISTICS)
        alpha = keywords.get("alpha")
        self.alpha = Question.alpha if alpha is None else real_number("alpha", alpha, 0.001, 0.5)
        if self.replicates is not None:
            check_alpha(self.alpha, self.first_replicates)
        if self.estimator is not None:
            self.estimator: str | None = _check_estimator(self.estimator)
        if self.observed is not None:
            limits = (0, 2) if self.statistic == "q3_star" else (-1, 1)
            self.observed: Any = real_number(f"observed {self.statistic}", self.observed, *limits)
        if self.tolerance is not None:
            self.tolerance: Any = real_number("tolerance", self.tolerance, 1e-6, 1)

    def changed(self, **keywords: Any) -> Self:
        return replace(self, **keywords)

    def to_dict(self) -> dict[str, Any]:
        """The stated keywords, as JSON types."""
        checked = vars(self.design) | vars(self.method) | {"replicates": self.first_replicates}
        given = {name: getattr(self, name) for name, *_ in _KEYWORDS}
        checked["estimator"] = self.estimator
        return {name: checked.get(name, x) for name, x in given.items() if x is not None}

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        return cls(**given)


@lru_cache(typed=True)
def _checked(*values: Any) -> tuple[Q3Method, Sampling]:
    """Remembered, since checking these would take a third of a lookup's time."""
    stated = dict(zip(("residuals", "extremes", "min_pair_n", "replicates", "seed"), values))  # noqa: B905
    return Q3Method.take(stated), Sampling.take(stated)


def _check_estimator(estimator: object) -> str:
    name = str(estimator).lower()
    if name in ("eap", "map"):
        raise InputError(
            Setting("estimator"),
            f": Q3 from {name.upper()} persons has another null distribution. Run `q3dist analyze` "
            "on the responses, or export Q3 from WLE persons.",
        )
    return one_of("estimator", "ml" if name == "mle" else name, ("wle", "ml"))

"""A question for the lookup, checked."""

import math
from dataclasses import dataclass, fields
from typing import Any, Final

from q3dist.errors import InputError, one_of, real_number
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import STATISTICS, Design
from q3dist.null.distribution import check_alpha
from q3dist.null.simulation import check_testable

ESTIMATORS: Final = ("wle", "ml")
OPTIONAL_AXES: Final = ("person_sd", "item_spread", "threshold_gap")


def default_tolerance(alpha: float) -> float:
    """2.5% at alpha 0.05 and above, 4% at 0.01, and so on, straight in log alpha."""
    return 0.025 + 0.015 * max(math.log(0.05 / alpha), 0) / math.log(5)


@dataclass
class Request:
    """The keywords of `q3dist.critical_value` that decide its answer. None is "not stated".

    Attributes
    ----------
    design, conventions
        What is answered for: the stated values, and the reference design's for the rest.
    omitted
        The axes that were not stated and that matter.
    """

    items: int
    n: int
    categories: int
    targeting: float
    person_sd: float | None = None
    item_spread: float | None = None
    threshold_gap: float | None = None
    statistic: str = "q3_star"
    alpha: float = 0.05
    residuals: str | None = None
    extremes: str | None = None
    min_pair_n: int = Q3Method.min_pair_n
    estimator: str | None = None
    observed: float | None = None
    tolerance: float | None = None
    replicates: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.targeting is None:
            raise InputError("targeting is required: mean person minus mean item location.")
        if isinstance(self.categories, list | tuple):
            raise InputError(
                "categories must be one number. For items with different numbers of categories "
                "use `analyze`, or `simulate` with their thresholds."
            )
        stated = {
            name: value for name in OPTIONAL_AXES if (value := getattr(self, name)) is not None
        }
        self.design = Design(self.items, self.n, self.categories, self.targeting, **stated)
        relevant = OPTIONAL_AXES[:2] if self.design.categories == 2 else OPTIONAL_AXES
        self.omitted = tuple([name for name in relevant if name not in stated])
        self.method = Q3Method(
            Q3Method.residuals if self.residuals is None else self.residuals,
            Q3Method.extremes if self.extremes is None else self.extremes,
            self.min_pair_n,
        )
        check_testable(self.design.n, self.method)
        one_of("statistic", self.statistic, STATISTICS)
        self.alpha = real_number("alpha", self.alpha, 0.001, 0.5)
        if self.estimator is not None:
            self.estimator = _check_estimator(self.estimator)
        if self.observed is not None:
            low, high = (0, 2) if self.statistic == "q3_star" else (-1, 1)
            self.observed = real_number(f"observed {self.statistic}", self.observed, low, high)
        if self.tolerance is not None:
            self.tolerance = real_number("tolerance", self.tolerance, 1e-6, 1)
        sampling = Sampling.take({"replicates": self.replicates, "seed": self.seed})
        self.first_replicates, self.seed = sampling.replicates, sampling.seed
        if self.replicates is not None:
            check_alpha(self.alpha, self.first_replicates)

    def to_dict(self) -> dict[str, Any]:
        """The keywords, as JSON types."""
        checked = vars(self.design) | self.method.to_dict() | {"replicates": self.first_replicates}
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: None if value is None else checked.get(name, value)
            for name, value in given.items()
        }

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "Request":
        return cls(**given)


def _check_estimator(estimator: object) -> str:
    name = str(estimator).lower()
    if name in ("eap", "map"):
        raise InputError(
            f"Q3 from {name.upper()} person estimates has another null distribution, and these "
            "cut-offs would flag far too much. Run `q3dist analyze` on the responses, or export "
            "Q3 from WLE persons."
        )
    return one_of("estimator", "ml" if name == "mle" else name, ESTIMATORS)

"""A simulated null distribution, and the critical values and p-values that it gives."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from q3dist.arrays import Floats, to_json_types
from q3dist.errors import InputError, one_of, real_number
from q3dist.method import Q3Method
from q3dist.null.design import STATISTICS, Design
from q3dist.version import METHOD_VERSION

_Z95 = 1.959964


@dataclass(frozen=True)
class SparseCounts:
    """The number of data sets to which each rule for sparse data applied."""

    unused_category: int = 0
    constant_item: int = 0
    untested_pair: int = 0
    bounded_estimates: int = 0
    no_tested_pair: int = 0

    def to_dict(self) -> dict[str, int]:
        return asdict(self)


def check_alpha(alpha: object, replicates: int) -> float:
    """Return `alpha` if that many replicates can reach it."""
    level = real_number("alpha", alpha, 1e-6, 0.5)
    if _allowed_above(replicates, level) < 1:
        raise InputError(
            f"{replicates:,} replicates cannot test at alpha {level:g}: "
            f"use at least {math.ceil(1 / level) - 1:,}."
        )
    return level


def _allowed_above(replicates: int, alpha: float) -> int:
    return math.floor(alpha * (replicates + 1) + 1e-9)


def upper_quantile(sorted_values: Floats, alpha: float) -> float:
    """The value that a statistic must exceed for its p-value to be at most `alpha`."""
    return float(sorted_values[-max(_allowed_above(len(sorted_values), alpha), 1)])


def quantile_error(sorted_values: Floats, alpha: float) -> float:
    """The half-width of the distribution-free 95% interval of `upper_quantile`."""
    count = len(sorted_values)
    rank = count - max(_allowed_above(count, alpha), 1)
    wanted = _Z95 * math.sqrt(count * alpha * (1 - alpha))
    low, high = max(rank - math.ceil(wanted), 0), min(rank + math.ceil(wanted), count - 1)
    if not math.isfinite(sorted_values[low]):
        return math.inf
    return float(sorted_values[high] - sorted_values[low]) * wanted / (high - low)


def tie_tolerance(persons: int) -> float:
    """Statistics this close are tied: above rounding error, and far below sampling error."""
    return 2e-4 / math.sqrt(persons)


def monte_carlo_p(as_extreme: Any, replicates: Any) -> Any:
    """The observed data count as one more replicate, so a p-value is never 0."""
    return (1 + as_extreme) / (1 + replicates)


@dataclass(frozen=True)
class SimulatedCriticalValue:
    """A critical value with its Monte Carlo error, a 95% half-width."""

    statistic: str
    alpha: float
    value: float
    error: float
    can_detect: bool  # False where no data set of this size could exceed the value

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = to_json_types(asdict(self))
        return plain


def critical_value_of(
    values: Floats, statistic: str, alpha: float, persons: int
) -> SimulatedCriticalValue:
    alpha = check_alpha(alpha, len(values))
    ordered = np.sort(values)
    value = upper_quantile(ordered, alpha)
    can_detect = math.isfinite(value)
    # A tail that is all ties means that the statistic has reached its ceiling.
    if can_detect and _allowed_above(len(values), alpha) > 1:
        can_detect = bool(ordered[-1] - value > tie_tolerance(persons))
    error = quantile_error(ordered, alpha)
    return SimulatedCriticalValue(statistic, alpha, value, error, can_detect)


def p_value_of(values: Floats, observed: float, persons: int) -> float:
    return float(monte_carlo_p(np.sum(values >= observed - tie_tolerance(persons)), len(values)))


@dataclass(frozen=True, eq=False)
class NullDistribution:
    """Q3,max and Q3,* in data simulated without local dependence.

    Attributes
    ----------
    q3_max, q3_star
        One value a replicate; -inf, the least extreme, where no pair could be tested.
    design
        None where thresholds and persons were given or estimated.
    """

    q3_max: Floats = field(repr=False)
    q3_star: Floats = field(repr=False)
    seed: int
    method: Q3Method
    sparse: SparseCounts
    items: int
    n: int
    design: Design | None = None

    @property
    def replicates(self) -> int:
        return len(self.q3_max)

    def values(self, statistic: str) -> Floats:
        """The replicates of "q3_max" or "q3_star"."""
        return (
            self.q3_max if one_of("statistic", statistic, STATISTICS) == "q3_max" else self.q3_star
        )

    def critical_value(
        self, statistic: str = "q3_star", alpha: float = 0.05
    ) -> SimulatedCriticalValue:
        """The value above which the statistic shows dependence at level `alpha`."""
        found = critical_value_of(self.values(statistic), statistic, alpha, self.n)
        # Q3,* still varies with the mean Q3 when the largest correlation is stuck at 1.
        if statistic == "q3_star" and not self.critical_value("q3_max", alpha).can_detect:
            return replace(found, can_detect=False)
        return found

    def p_value(self, statistic: str, observed: float) -> float:
        """The chance of a value at least as large as `observed`, counting ties."""
        return p_value_of(self.values(statistic), real_number("observed", observed, -2, 2), self.n)

    def levels(self, alpha: float) -> list[float]:
        """`alpha`, then the other customary levels that the replicates can reach."""
        usual = (level for level in (0.05, 0.01) if _allowed_above(self.replicates, level))
        return list(dict.fromkeys([alpha, *usual]))

    def to_dict(self, alpha: float = 0.05) -> dict[str, Any]:
        """The settings, and each statistic's critical value at `alpha` and at all `levels`."""
        return {
            "items": self.items,
            "n": self.n,
            "design": self.design and asdict(self.design),
            **self.method.to_dict(),
            "replicates": self.replicates,
            "seed": self.seed,
            "method_version": METHOD_VERSION,
            "sparse": self.sparse.to_dict(),
            **{name: self.critical_value(name, alpha).to_dict() for name in STATISTICS},
            "critical_values": [
                self.critical_value(statistic, level).to_dict()
                for statistic in STATISTICS
                for level in self.levels(alpha)
            ],
        }

    def to_record(self) -> dict[str, Any]:
        """Everything, replicates included, as strict JSON for `from_record`."""
        record: dict[str, Any] = to_json_types(asdict(self))
        record["conventions"] = record.pop("method")  # its name in stored jobs
        return record

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "NullDistribution":
        fields = dict(record)
        for name in STATISTICS:
            fields[name] = np.nan_to_num(np.array(record[name], float), nan=-np.inf)
        fields["method"] = Q3Method(**fields.pop("conventions"))
        fields["sparse"] = SparseCounts(**record["sparse"])
        fields["design"] = record["design"] and Design(**record["design"])
        return cls(**fields)

"""The power of `analyze` for one planted dependence, from two runs of replicates.

`analyze` bootstraps every data set, which would be far too slow to repeat here. But data sets from
one design lead to nearly the same bootstrap. So that is run once, for a typical data set, and its
critical value judges all the replicates that hold the dependence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.null.distribution import quantile_error, tie_tolerance, upper_quantile

MOST_DEPENDENCE = 5.0  # logits, or squared logits for a testlet
_Z95 = 1.959964
_MOST_STEPS, _LARGEST_FACTOR = 10, 3.0


class Retests(NamedTuple):
    """Of `data_sets` with the dependence, the shares that are retested, and that lose it then."""

    retested: float = 0.0
    lost: float = 0.0
    data_sets: int = 1


@dataclass(frozen=True, eq=False)
class Trial:
    """The tested statistic in each replicate, in SDs from its mean by chance; -inf if untested.

    A `factor` multiplies the signal, which grows with the dependence and with the root of N. Near
    1, that predicts another trial's result without running it.
    """

    z: Floats
    critical: float
    critical_error: float
    q3_star_margins: Floats  # over its own critical value, in the same SDs
    sd: float
    retests: Retests = Retests()  # noqa: RUF009 (a tuple)

    @classmethod
    def of(cls, found: Floats, chance: Floats, alpha: float, persons: int) -> "Trial":
        """Judge `Simulator.with_dependence` by `Simulator.by_chance`."""
        own, tolerance = chance[0][~np.isnan(chance[0])], tie_tolerance(persons)
        if len(own) < 2 or own.std() <= tolerance:
            never = np.full(found.shape[1], -np.inf)
            return cls(never, 0, 0, never, np.nan)
        mean, sd = float(own.mean()), float(own.std(ddof=1))

        def studentized(values: Floats) -> Floats:
            return np.where(np.isnan(values), -np.inf, (values - mean) / sd)

        largest = np.sort(chance[2] if len(chance) > 2 else studentized(chance[0]))
        q3_star = max(upper_quantile(np.sort(chance[1]), alpha), -2) + tolerance
        critical = max(upper_quantile(largest, alpha), 0) + tolerance / sd
        # Against the maximum of all pairs, the errors of this pair's own mean and SD count too.
        own_error = _Z95 * np.sqrt((1 + critical**2 / 2) / len(own)) * (len(chance) > 2)
        return cls(
            z=studentized(found[0]),
            critical=critical,
            critical_error=min(float(np.hypot(quantile_error(largest, alpha), own_error)), 1),
            q3_star_margins=(found[1] - q3_star) / sd,
            sd=sd,
        )

    @property
    def signal(self) -> float:
        return max(float(np.median(self.z)), 0.0)

    @cached_property
    def margins(self) -> Floats:
        """`z` over the critical value. The retested share is lowered until enough are lost."""
        margins = self.z - self.critical
        retested = margins[: round(self.retests.retested * len(margins))]
        if len(lost := np.sort(retested[retested > 0])[: round(self.retests.lost * len(margins))]):
            retested -= lost[-1]
        return margins

    def power(self, factor: float = 1) -> float:
        return float(np.mean(self.margins + (factor - 1) * self.signal > 0))

    def q3_star_power(self, factor: float = 1) -> float:
        return float(np.mean(self.q3_star_margins + (factor - 1) * self.signal > 0))

    def error(self, factor: float = 1) -> float:
        """The 95% half-width of `power`, from all the runs."""
        count, moved = len(self.z), self.margins + (factor - 1) * self.signal
        share = (self.power(factor) * count + 2) / (count + 4)  # never 0 or 1
        from_null = np.mean(np.abs(moved) < self.critical_error) / 2
        _, lost, data_sets = self.retests
        variance = share * (1 - share) / count + lost * (1 - lost) / data_sets
        return float(np.hypot(_Z95 * np.sqrt(variance), from_null))

    def shortfall(self, target: float) -> float:
        """By how much the signal must grow for a power of `target`."""
        return -float(np.quantile(self.margins, 1 - target, method="lower"))

    def factor(self, target: float) -> float:
        """The factor that gives a power of `target`. It is vast if there is no signal."""
        return max(1 + self.shortfall(target) / max(self.signal, 1e-9), 0)


class Scale(NamedTuple):
    """What is solved for: where to start, its limits, and its power of the signal."""

    start: float
    low: float
    high: float
    exponent: int  # 2 for a sample size, 1 for a dependence

    def moved(self, value: float, factor: float) -> float:
        return min(max(value * factor**self.exponent, self.low), self.high)


class Solution(NamedTuple):
    """The last trial, the value that it was run at, and the factor from there to the target."""

    trial: Trial
    value: float
    factor: float | None  # None if the target is out of reach


def solve(
    trial_at: Callable[[float, int], Trial],
    scale: Scale,
    target: float,
    stages: Sequence[tuple[int, float]],
) -> Solution:
    """Find where the power is `target`.

    Each stage gives its trials' replicates, and the shortfall at which it is near enough.
    """
    value = scale.start
    for replicates, near_enough in stages:
        too_low, too_high = 0.0, np.inf
        for _ in range(_MOST_STEPS):
            trial, tried = trial_at(value, replicates), value
            shortfall = trial.shortfall(target)
            factor = min(max(trial.factor(target), 1 / _LARGEST_FACTOR), _LARGEST_FACTOR)
            value = scale.moved(tried, factor)
            if tried == scale.high and shortfall > 2 * near_enough:
                return Solution(trial, tried, None)
            if abs(shortfall) <= near_enough or value == tried:
                break
            too_low, too_high = (tried, too_high) if shortfall > 0 else (too_low, tried)
            if not too_low < value < too_high:
                value = float(np.sqrt(too_low * too_high))
    if tried == scale.high and shortfall > 0:
        return Solution(trial, tried, None)
    return Solution(trial, tried, (value / tried) ** (1 / scale.exponent))

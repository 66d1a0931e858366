"""Reads critical values, p-values and ranges off interpolated quantile functions."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from q3dist.grid.scales import alpha_at, gumbel
from q3dist.lookup.request import Request

TRUSTED_TAIL_ERROR: Final = 0.2  # a p-value is a bound where the quantiles are rougher than this
CEILING: Final = 0.9  # of Q3,max: from here it jumps to 1, which no interpolation can follow

Spans = dict[str, tuple[float, float]]


class Range(NamedTuple):
    """The critical values over the omitted axes."""

    low: float
    high: float
    safely_low: float  # with the errors allowed for
    safely_high: float
    over: Spans


class Level(NamedTuple):
    """An alpha among a grid's own, which fall: between the two at `lower` and `upper`."""

    alphas: Sequence[float]
    lower: int
    upper: int
    share: float

    @classmethod
    def of(cls, alpha: float, alphas: Sequence[float]) -> "Level":
        upper = bisect_left(alphas, -alpha, key=float.__neg__)
        if alphas[upper] == alpha:
            return cls(alphas, upper, upper, 0.0)
        start, end = gumbel(alphas[upper - 1]), gumbel(alphas[upper])
        return cls(alphas, upper - 1, upper, (gumbel(alpha) - start) / (end - start))

    def read(self, curve: Any) -> Any:
        return curve[self.lower] + self.share * (curve[self.upper] - curve[self.lower])


class Points(NamedTuple):
    """Over alphas, or over designs at one alpha. The first two are as in `Curves`."""

    log_q3_star: Any
    shift: Any
    squared_error: Any  # of the statistic that was asked for, relative to Q3,*


class Estimate:
    """One design's quantile function, from its `Points` as lists."""

    def __init__(self, request: Request, level: Level, points: Points, *, on_node: bool) -> None:
        logs, shifts, self._squared_errors = points
        self.level, self.on_node = level, on_node
        self._per_item = 1 / (request.design.items - 1)
        self._is_max = request.statistic == "q3_max"
        # The running maximum, since negative weights could make a quantile function dip.
        q3_star = list(accumulate(map(math.exp, takewhile(math.isfinite, logs)), max))
        self._quantiles = q3_star
        if self._is_max:
            pairs = zip(q3_star, shifts, strict=False)
            q3_max = (star - self._per_item * shift for star, shift in pairs)
            self._quantiles = list(accumulate(q3_max, max))

        self.value: float = level.read(self._quantiles)
        self.relative_error = math.sqrt(level.read(self._squared_errors))
        self.error: float = self.relative_error * level.read(q3_star)
        highest = q3_star[level.upper] - self._per_item * shifts[level.upper]
        self.near_ceiling = highest + self.error >= CEILING
        self.range: Range | None = None

    def p_value(self, observed: float) -> tuple[float, Literal["below", "above"] | None]:
        """The inverse of the interpolation that gives critical values, so the two agree."""
        alphas, quantiles, last = self.level.alphas, self._quantiles, self.level.upper
        while last + 1 < len(quantiles) and self._squared_errors[last + 1] < TRUSTED_TAIL_ERROR**2:
            last += 1
        if observed > quantiles[last]:
            return alphas[last], "below"
        if observed <= quantiles[0]:
            return alphas[0], "above" if observed < quantiles[0] else None
        upper = bisect_left(quantiles, observed)
        low, high = quantiles[upper - 1 : upper + 1]
        start, end = gumbel(alphas[upper - 1]), gumbel(alphas[upper])
        return alpha_at(start + (end - start) * (observed - low) / (high - low)), None

    def range_among(self, others: Points, over: Spans) -> Range | None:
        """Over other designs. None if one is unknown."""
        values = q3_star = np.exp(others.log_q3_star)
        if self._is_max:
            values = np.minimum(q3_star - self._per_item * others.shift, 1)
        margins = q3_star * np.sqrt(others.squared_error)
        safe = float((values - margins).min()), float((values + margins).max())
        if math.isnan(safe[0]):
            return None
        low, high = float(values.min()), float(values.max())
        return Range(min(self.value, low), max(self.value, high), *safe, over)

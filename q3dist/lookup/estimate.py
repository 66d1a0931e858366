"""Reads critical values, p-values and ranges off interpolated quantile functions."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from q3dist.arrays import Floats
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


class Estimate:
    """One design's quantile function, from its `Curves` as lists.

    `remoteness` runs from 0 on a node to 1 midway between nodes. `sag` is the further relative
    error of axes that were interpolated linearly.
    """

    def __init__(
        self,
        request: Request,
        level: Level,
        curves: list[list[float]],
        remoteness: float,
        sag: float,
    ) -> None:
        logs, shifts, on_node, between = curves
        self.level, self.on_node, self._sag = level, remoteness == 0, sag
        self._per_item = 1 / (request.design.items - 1)
        self._is_max = request.statistic == "q3_max"
        self._remoteness, self._log_errors = remoteness, (on_node, between)
        # The running maximum, since negative weights could make a quantile function dip.
        q3_star = list(accumulate(map(math.exp, takewhile(math.isfinite, logs)), max))
        self._quantiles = q3_star
        if self._is_max:
            pairs = zip(q3_star, shifts, strict=False)
            q3_max = (star - self._per_item * shift for star, shift in pairs)
            self._quantiles = list(accumulate(q3_max, max))

        self.value: float = level.read(self._quantiles)
        self.relative_error: float = level.read(
            {at: self._error(at) for at in (level.lower, level.upper)}
        )
        self.error: float = self.relative_error * level.read(q3_star)
        highest = q3_star[level.upper] - self._per_item * shifts[level.upper]
        self.near_ceiling = highest + self.error >= CEILING
        self.range: Range | None = None

    def _error(self, at: int) -> float:
        """At one of the grid's alphas, over the critical value of Q3,*."""
        (on_node, between), far = self._log_errors, self._remoteness
        return math.hypot(
            self._sag, (1 - far) * math.exp(on_node[at]) + far * math.exp(between[at])
        )

    def p_value(self, observed: float) -> tuple[float, Literal["below", "above"] | None]:
        """The inverse of the interpolation that gives critical values, so the two agree."""
        alphas, quantiles, last = self.level.alphas, self._quantiles, self.level.upper
        while last + 1 < len(quantiles) and self._error(last + 1) < TRUSTED_TAIL_ERROR:
            last += 1
        if observed > quantiles[last]:
            return alphas[last], "below"
        if observed <= quantiles[0]:
            return alphas[0], "above" if observed < quantiles[0] else None
        upper = bisect_left(quantiles, observed)
        low, high = quantiles[upper - 1 : upper + 1]
        start, end = gumbel(alphas[upper - 1]), gumbel(alphas[upper])
        return alpha_at(start + (end - start) * (observed - low) / (high - low)), None

    def range_among(self, curves: Floats, over: Spans) -> Range | None:
        """Over other designs, whose curves are (design, field, alpha). None if one is unknown."""
        logs, shifts, _, log_errors = self.level.read(curves.T)
        q3_star = np.exp(logs)
        values = np.minimum(q3_star - self._per_item * shifts, 1) if self._is_max else q3_star
        margins = q3_star * np.hypot(np.exp(log_errors), self._sag)
        listed, lows, highs = (
            values.tolist(),
            (values - margins).tolist(),
            (values + margins).tolist(),
        )
        if math.isnan(sum(lows)):
            return None
        return Range(
            min(self.value, *listed), max(self.value, *listed), min(lows), max(highs), over
        )

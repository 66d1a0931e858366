"""The scales on which the null quantiles are nearly flat, and polynomial weights on them."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from q3dist.arrays import Floats
from q3dist.grid.spec import GridSpec

Scale = tuple[Callable[[float], float], float]

# Each interpolated axis's scale, and a generous bound on the second derivative of log Q3,* along
# it. The bound stands in where an axis has too few nodes to show its own bend. The null is even in
# the targeting and the SD, and so are their scales. In large samples it rises with the spread from
# the start, since one pair's expected Q3 does.
SCALES: Final[dict[str, Scale]] = {
    "items": (lambda items: math.log(items - 1), 0.4),
    "n": (math.log, 0.15),
    "targeting": (lambda targeting: math.log(2 + targeting * targeting), 0.8),
    "person_sd": (lambda sd: math.log(0.5 + sd * sd), 0.6),
    "item_spread": (float, 0.45),
    "threshold_gap": (lambda gap: math.asinh(1.5 * gap), 0.45),
}
_CATEGORIES: Final[Scale] = (lambda categories: math.log(categories - 1), 0.2)
CUBIC: Final = 4  # nodes


def gumbel(alpha: float) -> float:
    """The scale on which a maximum's upper quantiles are nearly straight."""
    return -math.log(-math.log1p(-alpha))


def alpha_at(position: float) -> float:
    """The inverse of `gumbel`."""
    return -math.expm1(-math.exp(-position))


class Axis:
    """The nodes of one interpolated axis."""

    def __init__(self, name: str, nodes: Sequence[float]) -> None:
        self.name, self.nodes = name, tuple(nodes)
        self.scale, self.bend = SCALES.get(name, _CATEGORIES)
        self.positions = [self.scale(node) for node in nodes]
        self._whole = name in ("items", "n")
        # For each interval: its first node, and a matrix from powers of the offset to weights.
        self._polynomials = {
            order: [self._polynomial(interval, order) for interval in range(len(nodes) - 1)]
            for order in (2, CUBIC)
        }
        self._one = np.ones(1)
        self._matrices: dict[tuple[float, ...], Floats] = {}

    def covers(self, values: Sequence[float]) -> bool:
        """Whether ascending values lie within the nodes."""
        return not values or self.nodes[0] <= values[0] <= values[-1] <= self.nodes[-1]

    def weights_at(self, values: tuple[float, ...]) -> Floats:
        """(value, node): the weights that interpolate at each of the values."""
        if values not in self._matrices:
            matrix = np.zeros((len(values), len(self.nodes)))
            for row, value in zip(matrix, values, strict=True):
                nodes, weights, *_ = self.stencil(value, CUBIC)
                row[nodes] = weights
            self._matrices[values] = matrix
        return self._matrices[values]

    def stencil(self, value: float, order: int) -> tuple[slice, Floats, float, float]:
        """Interpolate at `value` from up to `order` nodes.

        Returns those nodes and their weights; the remoteness, from 0 on a node to 1 midway; and
        the relative error to allow where the interpolation is only linear.
        """
        interval = bisect_right(self.nodes, value) - 1
        if self.nodes[interval] == value:
            return slice(interval, interval + 1), self._one, 0.0, 0.0
        nodes, width, matrix = self._polynomials[order][interval]
        share = (self.scale(value) - self.positions[interval]) / width
        remoteness = 4 * share * (1 - share)
        sag = remoteness * self._sag(width) if len(matrix) == 2 else 0.0
        return nodes, matrix.dot((1.0, share, share * share, share**3)), remoteness, sag

    def errors_between(self, surface: Floats, axis: int) -> Floats:
        """At each node, the error of interpolating `surface` midway in the intervals beside it.

        It is how far the result moves when the polynomial takes one node more, or, on a short
        axis, half of how far with one node less.
        """
        along = np.moveaxis(surface, axis, 0)
        errors = np.zeros_like(along)
        used = min(CUBIC, len(self.nodes))
        other, share = (used + 1, 1.0) if used < len(self.nodes) else (used - 1, 0.5)
        for interval in range(len(self.nodes) - 1 if used > 2 else 0):
            if self._whole and self.nodes[interval + 1] == self.nodes[interval] + 1:
                continue
            middles = []
            for order in (used, other):
                nodes, width, matrix = self._polynomial(interval, order, powers=order)
                middles.append(np.tensordot(matrix @ 0.5 ** np.arange(order), along[nodes], 1))
            moved = np.nan_to_num(share * np.abs(middles[0] - middles[1]), nan=self._sag(width))
            errors[interval : interval + 2] = np.maximum(errors[interval : interval + 2], moved)
        return np.moveaxis(errors, 0, axis)

    def _sag(self, width: float) -> float:
        return self.bend * width**2 / 8

    def _polynomial(
        self, interval: int, order: int, powers: int = CUBIC
    ) -> tuple[slice, float, Floats]:
        order = min(order, len(self.nodes))
        start = min(max(interval + 1 - order // 2, 0), len(self.nodes) - order)
        low, high = self.positions[interval : interval + 2]
        offsets = (np.array(self.positions[start : start + order]) - low) / (high - low)
        matrix = np.zeros((order, powers))
        matrix[:, :order] = np.linalg.inv(np.vander(offsets, increasing=True)).T
        return slice(start, start + order), high - low, matrix


def nodes_of(spec: GridSpec, name: str) -> Sequence[float]:
    """Targeting is taken by size."""
    return spec.distinct_targeting()[0] if name == "targeting" else getattr(spec, name)


def interpolated_axes(spec: GridSpec) -> list[Axis]:
    """The six axes other than categories."""
    return [Axis(name, nodes_of(spec, name)) for name in SCALES]

"""Interpolates one grid's quantile functions."""

import math
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from q3dist.grid.curves import SMOOTHED, Curves, plain_curves, read_alphas
from q3dist.grid.scales import CUBIC, interpolated_axes
from q3dist.grid.store import GridStore
from q3dist.lookup.estimate import Estimate, Level
from q3dist.lookup.request import Request
from q3dist.method import RESIDUALS
from q3dist.null.design import Design


class Surface:
    """A grid, ready for lookups. Each number of categories and residual type loads on demand."""

    def __init__(self, grid: GridStore) -> None:
        self.grid, self.spec = grid, grid.spec
        self.axes = interpolated_axes(grid.spec)
        self.is_smoothed = bool(grid.group.attrs.get(SMOOTHED))
        self.alphas = read_alphas(grid, "knot" if self.is_smoothed else "probability")
        self._spans = [(axis.name, axis.nodes[0], axis.nodes[-1]) for axis in self.axes]
        self._serves = lru_cache(grid.spec.serves)
        self._blocks: dict[tuple[int, str], NDArray[np.float32]] = {}

    def obstacle(self, request: Request) -> str | None:
        """The axis on which the request lies outside the grid, or "method"."""
        design, spec = request.design, self.spec
        if design.categories not in spec.categories:
            return "categories"
        for (name, low, high), value in zip(self._spans, _point(design), strict=True):
            if not low <= value <= high:
                return name
        if design.categories > 2 and design.threshold_gap != spec.threshold_gap:
            return "threshold_gap"
        return None if self._serves(request.method) else "method"

    def explain(self, obstacle: str, request: Request) -> str:
        if obstacle == "method":
            held, asked = vars(self.spec.method), vars(request.method)
            differ = (x for x in held if held[x] != asked[x] and x not in ("residuals", "program"))
            return "it holds Q3 computed with " + ", ".join(
                f"{name.replace('_', ' ')} {held[name]} (not {asked[name]})" for name in differ
            )
        nodes = np.ravel(getattr(self.spec, obstacle))
        span = ", ".join(f"{x:g}" for x in nodes)
        if obstacle != "categories" and len(nodes) > 1:
            span = f"{nodes[0]:g} to {nodes[-1]:g}"
        value = getattr(request.design, obstacle)
        return f"it covers {obstacle.replace('_', ' ')} {span}, not {value:g}"

    def estimate(self, request: Request) -> Estimate | None:
        """None where a cell that is needed is unfinished, or has too few replicates for alpha."""
        return self._estimate(request, CUBIC) or self._estimate(request, 2)

    def block(self, categories: int, residuals: str) -> NDArray[np.float32]:
        """The curves, (items, n, targeting, person_sd x item_spread x field x alpha)."""
        if (block := self._blocks.get((categories, residuals))) is None:
            at = self.spec.categories.index(categories), RESIDUALS.index(residuals)
            if self.is_smoothed:
                curves = np.moveaxis(self.grid.read(SMOOTHED, at), (0, 1), (-2, -1))
            else:
                curves = np.stack(plain_curves(self.grid, *at), axis=-2)
            block = np.ascontiguousarray(curves, np.float32).reshape(*curves.shape[:3], -1)
            self._blocks[categories, residuals] = block
        return block

    def _estimate(self, request: Request, order: int) -> Estimate | None:
        design, curves_shape = request.design, (len(Curves._fields), len(self.alphas))
        point = _point(design)
        nodes, weights, remoteness, sags = zip(
            *[axis.stencil(value, order) for axis, value in zip(self.axes, point, strict=True)],
            strict=True,
        )
        # First the three axes that are always stated, which leaves a plane over the other two.
        block = self.block(design.categories, request.method.residuals)[nodes[:3]]
        plane = weights[0].dot(weights[1] @ (weights[2].astype(np.float32) @ block))
        plane = plane.reshape(len(self.spec.person_sd), len(self.spec.item_spread), -1)
        curves = weights[3].dot(weights[4] @ plane[nodes[3:]]).reshape(curves_shape).tolist()

        level = Level.of(request.alpha, self.alphas)
        if math.isnan(sum([sum(curve[: level.upper + 1]) for curve in curves])):
            return None
        estimate = Estimate(request, level, curves, max(remoteness), math.hypot(*sags))
        over = {
            axis.name: (axis.nodes[0], axis.nodes[-1])
            for axis in self.axes[3:]
            if axis.name in request.omitted and len(axis.nodes) > 1
        }
        if over:
            if "item_spread" not in over:
                plane = weights[4] @ plane[:, nodes[4]]
            elif "person_sd" not in over:
                plane = weights[3] @ plane[nodes[3]].swapaxes(0, 1)
            estimate.range = estimate.range_among(plane.reshape(-1, *curves_shape), over)
        return estimate


def _point(design: Design) -> tuple[float, ...]:
    return design.items, design.n, abs(design.targeting), design.person_sd, design.item_spread


@cache
def shipped_surfaces() -> tuple[Surface, ...]:
    """The parts of the grid that comes with q3dist."""
    parts = sorted(str(path) for path in files("q3dist.tables").iterdir())
    return tuple(Surface(GridStore.open(part)) for part in parts if part.endswith(".zip"))

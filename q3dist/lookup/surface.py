"""One grid, ready for interpolation."""

import math
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial
from importlib.resources import files
from typing import Final, NamedTuple

import numpy as np

from q3dist.arrays import Floats, Singles
from q3dist.grid.curves import (
    KNOTS,
    NO_ERROR,
    SMOOTHED,
    Curves,
    at_all_knots,
    plain_curves,
    read_alphas,
)
from q3dist.grid.locations import Location
from q3dist.grid.methods import chain, essence, label
from q3dist.grid.scales import CUBIC, SCALES, Axis, interpolated_axes, nodes_of
from q3dist.grid.spec import GridSpec, read_spec
from q3dist.grid.store import GridStore
from q3dist.method import Q3Method
from q3dist.null.design import Design

LEAST_SHIPPED_ALPHA: Final = 0.01  # no smaller one has been validated


class Section(NamedTuple):
    """A method's curves at a design's items, n, categories and targeting.

    `curves` is (person_sd, item_spread, threshold_gap, field, alpha). `nodes` and `weights` lead
    from there to the design. For `remoteness` and `sag`, see `Axis.stencil`.
    """

    curves: Floats
    axes: list[Axis]
    nodes: tuple[slice, ...]
    weights: tuple[Floats, ...]
    remoteness: float
    sag: float


class Surface:
    """The store opens, and each method and number of categories loads, when first needed."""

    def __init__(
        self, spec: GridSpec, open_grid: Callable[[], GridStore], least_alpha: float = 0
    ) -> None:
        self.spec, self.least_alpha, self._open = spec, least_alpha, open_grid
        nodes = {name: nodes_of(spec, name) for name in SCALES}
        self._spans = [(name, values[0], values[-1]) for name, values in nodes.items()]
        self._position = lru_cache(self._find_position)
        self._blocks: dict[tuple[int, int], Singles] = {}

    @classmethod
    def open(cls, location: Location) -> "Surface":
        grid = GridStore.open(location)
        return cls(grid.spec, lambda: grid)

    @cached_property
    def grid(self) -> GridStore:
        return self._open()

    @cached_property
    def is_smoothed(self) -> bool:
        return bool(self.grid.group.attrs.get(SMOOTHED))

    @cached_property
    def alphas(self) -> list[float]:
        if self.is_smoothed:
            return [round(1 - knot, 6) for knot in KNOTS]
        return read_alphas(self.grid)

    @cached_property
    def _axes(self) -> list[Axis]:
        return interpolated_axes(self.spec)

    @cached_property
    def _dichotomous_axes(self) -> list[Axis]:
        return [*self._axes[:-1], Axis("threshold_gap", [Design.threshold_gap])]

    @cached_property
    def _polytomous(self) -> list[int]:
        return [count for count in self.spec.categories if count > 2]

    def position(self, design: Design, method: Q3Method) -> int | None:
        """Where the grid holds the method, if it does."""
        return self._position(method, design.categories == 2)

    def _find_position(self, method: Q3Method, is_dichotomous: bool) -> int | None:
        held = [essence(entry.method, is_dichotomous) for entry in self.spec.methods]
        asked = essence(method, is_dichotomous)
        return held.index(asked) if asked in held else None

    def against(self, position: int) -> Q3Method | None:
        """The method to which the curves at a position are to be added, if any."""
        methods = self.spec.methods
        if methods[position].against is None or not self.is_smoothed:
            return None
        return self._roots[position]

    @cached_property
    def _roots(self) -> list[Q3Method | None]:
        methods = self.spec.methods
        return [methods[chain(methods, at)[-1]].against for at in range(len(methods))]

    def obstacle(self, design: Design, method: Q3Method) -> str | None:
        """The axis on which the design lies outside the grid, or "method"."""
        count, known = design.categories, self._polytomous
        is_node = count in self.spec.categories
        if not (is_node or (len(known) > 2 and known[0] < count < known[-1])):
            return "categories"
        spans = self._spans[: -1 if count == 2 else None]
        for (name, low, high), value in zip(spans, _point(design), strict=False):
            if not low <= value <= high:
                return name
        if (position := self.position(design, method)) is None:
            return "method"
        # Only a difference is small enough to interpolate between numbers of categories.
        return None if is_node or self.against(position) else "categories"

    def explain(self, obstacle: str, design: Design, method: Q3Method) -> str:
        if obstacle == "method":
            if self.spec.lists_methods:
                held = "; ".join(label(entry.method) for entry in self.spec.methods)
                return f"its methods are {held}"
            is_dichotomous = design.categories == 2
            own, asked = (
                vars(essence(x, is_dichotomous)) for x in (self.spec.methods[0][0], method)
            )
            return "it holds Q3 computed with " + ", ".join(
                f"{name.replace('_', ' ')} {own[name]} (not {asked[name]})"
                for name in own
                if own[name] != asked[name] and name != "residuals"
            )
        nodes = getattr(self.spec, obstacle)
        span = ", ".join(f"{x:g}" for x in nodes)
        if obstacle != "categories" and len(nodes) > 1:
            span = f"{nodes[0]:g} to {nodes[-1]:g}"
        return f"it covers {obstacle.replace('_', ' ')} {span}, not {getattr(design, obstacle):g}"

    def section(self, design: Design, position: int, order: int) -> Section:
        axes = self._axes if design.categories > 2 else self._dichotomous_axes
        nodes, weights, remoteness, sags = zip(
            *[axis.stencil(value, order) for axis, value in zip(axes, _point(design), strict=True)],
            strict=True,
        )
        block = self._block(design.categories, position)
        near = block.reshape(*block.shape[:3], -1)[nodes[:3]]
        items, n, targeting = (each.astype(np.float32) for each in weights[:3])  # as the block
        curves = items.dot(n @ (targeting @ near)).reshape(block.shape[3:])
        far = max(remoteness) if design.categories in self.spec.categories else 1.0
        return Section(curves, axes[3:], nodes[3:], weights[3:], far, math.hypot(*sags))

    def _block(self, categories: int, position: int) -> Singles:
        """The curves, (the six interpolated axes, field, alpha)."""
        if (block := self._blocks.get((categories, position))) is None:
            read = self._read if categories in self.spec.categories else self._interpolate
            block = np.ascontiguousarray(read(categories, position), np.float32)
            self._blocks[categories, position] = block
        return block

    def _read(self, categories: int, position: int) -> Floats:
        at = self.spec.categories.index(categories), position
        if self.is_smoothed:
            stored = np.moveaxis(self.grid.read(SMOOTHED, at), 1, -1)
            fields = list(stored if stored.shape[-1] == len(KNOTS) else at_all_knots(stored))
        else:
            fields = list(plain_curves(self.grid, *at))
        # Grid format 1 has one error for both statistics.
        fields += [np.full_like(fields[0], NO_ERROR)] * (len(Curves._fields) - len(fields))
        curves = np.stack(fields, axis=-2)
        curves = curves.reshape(*curves.shape[:5], -1, *curves.shape[-2:])
        return curves[..., :1, :, :] if categories == 2 else curves

    def _interpolate(self, categories: int, position: int) -> Floats:
        """The error is how far a straight line would lie from the curve."""
        axis = Axis("categories", self._polytomous)

        def through(order: int) -> Floats:
            nodes, weights, *_ = axis.stencil(categories, order)
            blocks = [self._block(count, position) for count in self._polytomous[nodes]]
            return np.moveaxis(np.tensordot(weights, blocks, 1), -2, 0)

        curved, straight = Curves(*through(CUBIC)), Curves(*through(2))
        moved = curved.log_q3_star - straight.log_q3_star
        between = np.log(np.hypot(np.exp(straight.log_error_between), moved))
        return np.stack([*curved[:2], between, between, straight.log_error_of_max], axis=-2)


def _point(design: Design) -> tuple[float, ...]:
    gap = design.threshold_gap if design.categories > 2 else Design.threshold_gap
    return design.items, design.n, abs(design.targeting), design.person_sd, design.item_spread, gap


@cache
def shipped_surfaces() -> tuple[Surface, ...]:
    """The parts of the grid that comes with q3dist. Their specs say which to open."""
    paths = sorted(str(path) for path in files("q3dist.tables").iterdir())
    return tuple(
        Surface(read_spec(path[:-3] + "toml"), partial(GridStore.open, path), LEAST_SHIPPED_ALPHA)
        for path in paths
        if path.endswith(".zip")
    )

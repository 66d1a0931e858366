"""Finds the grids that cover a request, and adds them up: one method's curves, and differences."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.grid.methods import label
from q3dist.grid.scales import CUBIC
from q3dist.lookup.estimate import Estimate, Level, Points
from q3dist.lookup.request import Request
from q3dist.lookup.surface import Section, Surface
from q3dist.method import Q3Method
from q3dist.null.design import Design


class Layer(NamedTuple):
    surface: Surface
    position: int  # of the method


def estimates(surfaces: Sequence[Surface], request: Request) -> Iterator[tuple[Estimate, Surface]]:
    """Each estimate that the grids give, with the grid that it starts from."""
    for layers in _stacks(surfaces, request.design, request.method):
        if found := estimate(layers, request):
            yield found, layers[0].surface


def estimate(layers: Sequence[Layer], request: Request) -> Estimate | None:
    """None where a cell that is needed is unfinished, or has too few replicates for alpha."""
    if request.alpha < max(layer.surface.least_alpha for layer in layers):
        return None
    return _estimate(layers, request, CUBIC) or _estimate(layers, request, 2)


def why_unused(surface: Surface, surfaces: Sequence[Surface], request: Request) -> str:
    design, method = request.design, request.method
    if obstacle := surface.obstacle(design, method):
        return surface.explain(obstacle, design, method)
    stacks = (x for x in _stacks(surfaces, design, method) if x[-1].surface is surface)
    if (layers := next(stacks, None)) is None:
        against = surface.against(surface.position(design, method) or 0) or method
        return f"it holds a difference from {label(against)}, which no published grid given covers"
    if (found := estimate(layers, request)) is None:
        return "a cell that is needed is unfinished, or has too few replicates for this alpha"
    if found.near_ceiling:
        return "the critical value is too near 1 to interpolate"
    return f"its error here is {found.relative_error:.1%}, which is over the tolerance"


def _stacks(
    surfaces: Sequence[Surface], design: Design, method: Q3Method, above: tuple[Layer, ...] = ()
) -> Iterator[tuple[Layer, ...]]:
    for surface in surfaces:
        if surface.obstacle(design, method):
            continue
        layer = Layer(surface, surface.position(design, method) or 0)
        if layer in above or (above and not surface.is_smoothed):
            continue
        if against := surface.against(layer.position):
            yield from _stacks(surfaces, design, against, (layer, *above))
        else:
            yield layer, *above


def _estimate(layers: Sequence[Layer], request: Request, order: int) -> Estimate | None:
    sections = [surface.section(request.design, at, order) for surface, at in layers]
    level = Level.of(request.alpha, layers[0].surface.alphas)
    is_max = request.statistic == "q3_max"
    own = _added([_points(_at_design(x), x.remoteness, x.sag, is_max) for x in sections])
    if math.isnan(np.sum(own[:, : level.upper + 1])):
        return None
    on_node = all(section.remoteness == 0 for section in sections)
    found = Estimate(request, level, Points(*own.tolist()), on_node=on_node)
    nodes = {
        axis.name: axis.nodes
        for axis in sections[0].axes
        if axis.name in request.omitted and len(axis.nodes) > 1
    }
    if nodes and all(axis.covers(nodes.get(axis.name, ())) for x in sections for axis in x.axes):
        others = _added([_points(_over(x, nodes, level), 1, x.sag, is_max) for x in sections])
        spans = {name: (values[0], values[-1]) for name, values in nodes.items()}
        found.range = found.range_among(Points(*others), spans)
    return found


def _at_design(section: Section) -> Floats:
    """(field, alpha)."""
    near, (sd, spread, gap) = section.curves[section.nodes], section.weights
    flat = near.reshape(*near.shape[:3], -1)
    return np.asarray(sd.dot(spread @ (gap @ flat)).reshape(near.shape[3:]))


def _over(section: Section, nodes: dict[str, tuple[float, ...]], level: Level) -> Floats:
    """(field, design) at one alpha: at the `nodes` of omitted axes, and as stated on the others."""
    values = level.read(section.curves.transpose(4, 0, 1, 2, 3))
    for axis, near, weights in zip(*section[1:4], strict=True):
        if axis.name in nodes:
            near, weights = slice(None), axis.weights_at(nodes[axis.name])
        # The axis that is done goes last, so the fields end up first.
        values = values[near].transpose(1, 2, 3, 0) @ np.atleast_2d(weights).T
    return np.asarray(values.reshape(len(values), -1))


def _points(curves: Floats, remoteness: float, sag: float, is_max: bool) -> Floats:
    """From the fields of `Curves` to those of `Points`."""
    on_node, between, of_max = np.exp(curves[2:])
    error = on_node + remoteness * (between - on_node)
    return np.array([curves[0], curves[1], error * error + (of_max * of_max * is_max + sag * sag)])


def _added(points: list[Floats]) -> Floats:
    return sum(points[1:], points[0])

"""The partial credit and the rating scale model: from one vector of parameters to log-weights.

Each parameter has a sufficient statistic, a sum of category counts. Some parameters are redundant,
which the likelihood does not mind.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats
from q3dist.engine.item_tables import IMPOSSIBLE, ItemTables, normalize
from q3dist.engine.lanes import filled, load8, padded, store, total, where
from q3dist.engine.parts import Part


class Model(NamedTuple):
    """How the parameters give the log-weights, and how a table of counts gives their statistics."""

    place: Part  # (parameters, tables)
    gather: Part  # (table, statistics)
    size: Callable[[int, int], int]  # the number of parameters, for tables of a given shape
    # From the observed statistics and the tables' shape: parameters that can be held fixed, and
    # the change in the others that only moves the scale's origin.
    redundancy: Callable[[Floats, tuple[int, ...]], tuple[Flags, Floats]]


@Part
def _place_partial_credit(_: int, parameters: Floats, tables: ItemTables) -> None:
    """The parameters are the log-weights themselves."""
    categories, width = tables.log_weights.shape
    for k in range(categories):
        for item in range(0, width, 8):
            possible = load8(tables.possible, (k, item)) > 0
            value = where(possible, load8(parameters, k * width + item), IMPOSSIBLE)
            store(tables.log_weights, (k, item), value)
    normalize(tables)


@Part
def _gather_partial_credit(_: int, table: Floats, statistics: Floats) -> None:
    for k in range(len(table)):
        for item in range(0, table.shape[1], 8):
            store(statistics, k * table.shape[1] + item, load8(table, (k, item)))


def _partial_credit_redundancy(observed: Floats, shape: tuple[int, ...]) -> tuple[Flags, Floats]:
    from_commonest = np.arange(shape[0])[:, None] - observed.reshape(shape).argmax(axis=0)
    return from_commonest.ravel() == 0, from_commonest.ravel().astype(float)


@Part
def _place_rating_scale(_: int, parameters: Floats, tables: ItemTables) -> None:
    """Each item's parameter for a point lost, then those for a point won, then each category's."""
    categories, width = tables.log_weights.shape
    for k in range(categories):
        for item in range(0, width, 8):
            value = load8(parameters, item) * (categories - 1 - k) + parameters[2 * width + k]
            value += load8(parameters, width + item) * k
            possible = load8(tables.possible, (k, item)) > 0
            store(tables.log_weights, (k, item), where(possible, value, IMPOSSIBLE))
    normalize(tables)


@Part
def _gather_rating_scale(_: int, table: Floats, statistics: Floats) -> None:
    categories, width = table.shape
    zero = filled(load8(table, (0, 0)), 0)
    for item in range(0, width, 8):
        lost = won = zero
        for k in range(categories):
            lost += load8(table, (k, item)) * (categories - 1 - k)
            won += load8(table, (k, item)) * k
        store(statistics, item, lost)
        store(statistics, width + item, won)
    for k in range(categories):
        chose = zero
        for item in range(0, width, 8):
            chose += load8(table, (k, item))
        statistics[2 * width + k] = total(chose)


def _rating_scale_redundancy(observed: Floats, shape: tuple[int, ...]) -> tuple[Flags, Floats]:
    width = shape[1]
    fixed, origin = np.zeros(len(observed), bool), np.zeros(len(observed))
    fixed[: 2 * width], origin[: 2 * width] = _partial_credit_redundancy(
        observed[: 2 * width], (2, width)
    )
    fixed[2 * width + np.argsort(observed[2 * width :])[-2:]] = True
    return fixed, origin


MODELS = {
    "partial_credit": Model(
        _place_partial_credit,
        _gather_partial_credit,
        lambda categories, width: categories * width,
        _partial_credit_redundancy,
    ),
    "rating_scale": Model(
        _place_rating_scale,
        _gather_rating_scale,
        lambda categories, width: 2 * width + padded(categories, 8),
        _rating_scale_redundancy,
    ),
}

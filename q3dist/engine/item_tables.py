"""The items' parameters as the kernels hold them, and the data that an estimator gets.

An item's parameters are its categories' log-weights: P(X = k) is proportional to
exp(k theta + log-weight k). Tables are (categories, padded items).
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.counts import Counts
from q3dist.engine.elementary import exp
from q3dist.engine.groups import ScoreGroups
from q3dist.engine.lanes import aligned, filled, load8, maximum, store, where
from q3dist.engine.layout import Layout
from q3dist.engine.parts import Call

IMPOSSIBLE = -1e30  # the log-weight of an unused category: finite, so differences are never NaN


class ItemTables(NamedTuple):
    tops: Ints
    possible: Floats  # above 0 for the categories that get a weight
    log_weights: Floats  # each item's largest is 0
    weights: Floats
    expected: Floats  # the expected sufficient statistics at these weights


class Sample(NamedTuple):
    """The persons from whom the items are estimated."""

    layout: Layout
    responses: Scores
    counts: Counts
    groups: ScoreGroups
    counted: Scores  # 1 for a person who is in the sample


class Trait(NamedTuple):
    """The persons' normal distribution, if the estimator has one. An array holds one number."""

    mean: Floats
    sd: Floats
    sd_slope: Floats  # of the log-likelihood


class Estimator(NamedTuple):
    """A likelihood of the log-weights."""

    observed: Floats  # its sufficient statistics
    prepare: list[Call]  # run once for each data set
    expect: Call  # fills `expected`; given 1, it also returns the log normalizer
    pair_sums: Floats | None = None  # `PairCounts.sums`, if `prepare` counts them


def new_item_tables(tops: Ints, possible: Floats) -> ItemTables:
    return ItemTables(tops, possible, *(aligned(possible.shape, np.float64) for _ in range(3)))


@inline_step
def clear(table: Floats) -> None:
    for row in range(len(table)):
        for at in range(0, table.shape[1], 8):
            store(table, (row, at), filled(load8(table, (0, 0)), 0))


@bare_step
def normalize(tables: ItemTables) -> None:
    """Shift each item's log-weights so that the largest is 0, and exponentiate them."""
    log_weights = tables.log_weights
    for item in range(0, log_weights.shape[1], 8):
        peak = load8(log_weights, (0, item))
        for k in range(1, len(log_weights)):
            peak = maximum(load8(log_weights, (k, item)), peak)
        for k in range(len(log_weights)):
            value = load8(log_weights, (k, item))
            value = where(value > IMPOSSIBLE / 2, value - peak, IMPOSSIBLE)
            store(log_weights, (k, item), value)
            store(tables.weights, (k, item), exp(value))


@bare_step
def threshold_limits(tables: ItemTables) -> tuple[float, float]:
    """The lowest and highest threshold between neighbouring possible categories."""
    low, high, log_weights = np.inf, -np.inf, tables.log_weights
    for item in range(len(tables.tops)):
        below = -1
        for k in range(tables.tops[item] + 1):
            if log_weights[k, item] > IMPOSSIBLE / 2:
                if below >= 0:
                    threshold = (log_weights[below, item] - log_weights[k, item]) / (k - below)
                    low, high = min(low, threshold), max(high, threshold)
                below = k
    return (low, high) if low <= high else (0.0, 0.0)

"""The item likelihood, pairwise or fully conditional, behind one face.

An item's parameters are its categories' log-weights: P(X = k) is proportional to
exp(k theta + log-weight k).
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.compiling import bare_step
from q3dist.engine.elementary import exp
from q3dist.engine.given_score import (
    IMPOSSIBLE,
    expect_given_scores,
    new_score_table,
)
from q3dist.engine.lanes import aligned, filled, load8, maximum, padded, store, total, where
from q3dist.engine.layout import Layout
from q3dist.engine.pair_tables import (
    Counts,
    count_pairs,
    expect_pairs,
    new_pair_tables,
    pair_information,
)
from q3dist.engine.parts import NOTHING, Call, call

_DIFFERENCE_STEP = 1e-4


class Likelihood(NamedTuple):
    tops: Ints
    used: Floats  # persons in each category
    observed: Floats  # the sufficient statistics
    log_weights: Floats  # the last point evaluated; each item's largest is 0
    weights: Floats
    expected: Floats  # the statistics' expectation there
    numbers: Ints  # each log-weight's number among the free parameters
    information: Floats
    count: Call = NOTHING  # finds `observed`, if the counts of the categories are not enough
    expect: Call = NOTHING  # fills `expected`; given 1, it returns the log normalizer
    add_information: Call = NOTHING  # where it is known in closed form


def _blank(layout: Layout, counts: Counts, observed: Floats) -> Likelihood:
    shape, size = observed.shape, padded(int(layout.tops.sum()) + 1, 16)
    tables = (aligned(shape, np.float64) for _ in range(3))
    numbers, information = np.zeros(shape, np.int64), aligned((size, size), np.float64)
    return Likelihood(layout.tops, counts.categories, observed, *tables, numbers, information)


def _pairwise(layout: Layout, counts: Counts) -> Likelihood:
    pairs = new_pair_tables(layout.tops)
    at = _blank(layout, counts, pairs.margins)
    return at._replace(
        count=count_pairs.bind(counts.planes, pairs),
        expect=expect_pairs.bind(at.weights, pairs, at.expected),
        add_information=pair_information.bind(at.weights, pairs, at.numbers, at.information),
    )


def _conditional(layout: Layout, counts: Counts) -> Likelihood:
    at, table = _blank(layout, counts, counts.categories), new_score_table(layout.tops)
    return at._replace(
        expect=expect_given_scores.bind(at.log_weights, layout, counts.totals, table, at.expected)
    )


ITEM_ESTIMATORS = {"pairwise": _pairwise, "cml": _conditional}


@bare_step
def normalize(log_weights: Floats, likelihood: Likelihood) -> None:
    """Shift each item's log-weights so that the largest is 0, and exponentiate them."""
    for item in range(0, log_weights.shape[1], 8):
        peak = load8(log_weights, (0, item))
        for k in range(1, len(log_weights)):
            peak = maximum(load8(log_weights, (k, item)), peak)
        for k in range(len(log_weights)):
            value = load8(log_weights, (k, item))
            value = where(value > IMPOSSIBLE / 2, value - peak, IMPOSSIBLE)
            store(log_weights, (k, item), value)
            store(likelihood.log_weights, (k, item), value)
            store(likelihood.weights, (k, item), exp(value))


@bare_step
def evaluate(log_weights: Floats, likelihood: Likelihood, with_value: bool) -> float:
    """Update `expected` and `weights`. Return the log-likelihood, if asked."""
    normalize(log_weights, likelihood)
    log_norm = call(likelihood.expect, with_value)
    fit = filled(load8(log_weights, (0, 0)), 0)
    for k in range(len(log_weights)):
        for item in range(0, log_weights.shape[1], 8):
            fit += load8(likelihood.observed, (k, item)) * load8(log_weights, (k, item))
    return float(total(fit)) - log_norm


@bare_step
def fill_information(log_weights: Floats, likelihood: Likelihood, free: int) -> None:
    """The negative Hessian in the `free` parameters. All others have the number `free`."""
    index, information = likelihood.numbers, likelihood.information
    information[: free + 1, : free + 1] = 0
    if likelihood.add_information:
        normalize(log_weights, likelihood)
        call(likelihood.add_information, 0)
        return
    # Central differences cost the same order of work as the exact second derivatives.
    categories, items = index.shape
    for moved in range(index.size):
        k, item = divmod(moved, items)
        if index[k, item] == free:
            continue
        for sign in (1, -1):
            log_weights[k, item] += sign * _DIFFERENCE_STEP
            evaluate(log_weights, likelihood, False)
            log_weights[k, item] -= sign * _DIFFERENCE_STEP
            for c in range(categories):
                for other in range(items):
                    change = sign * likelihood.expected[c, other] / (2 * _DIFFERENCE_STEP)
                    information[index[k, item], index[c, other]] += change

"""A model and an estimator together: a likelihood of one vector of parameters.

The vector ends in eight more cells, of which the first is the trait's SD under marginal ML.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.item_tables import Estimator, ItemTables, Trait
from q3dist.engine.lanes import aligned, filled, load8, store, total, where
from q3dist.engine.models import Model
from q3dist.engine.parts import Call, call


class Likelihood(NamedTuple):
    """Its gradient at `point` is `observed - expected`."""

    point: Floats
    observed: Floats
    expected: Floats
    tables: ItemTables
    trait: Trait
    sd_scale: float  # the size of the SD's two statistics, or 0 where there is no SD
    observed_table: Floats
    place: Call
    expect: Call
    gather_observed: Call
    gather_expected: Call


def new_point(model: Model, tables: ItemTables) -> tuple[Floats, Trait]:
    point = aligned(model.size(*tables.weights.shape) + 8, np.float64)
    return point, Trait(np.zeros(1), point[-8:-7], np.zeros(1))


def new_likelihood(
    model: Model,
    estimator: Estimator,
    tables: ItemTables,
    point: Floats,
    trait: Trait,
    sd_scale: float,
) -> Likelihood:
    observed, expected = (aligned(len(point), np.float64) for _ in range(2))
    observed[-8] = sd_scale
    return Likelihood(
        *(point, observed, expected, tables, trait, float(sd_scale), estimator.observed),
        place=model.place.bind(point, tables),
        expect=estimator.expect,
        gather_observed=model.gather.bind(estimator.observed, observed),
        gather_expected=model.gather.bind(tables.expected, expected),
    )


@bare_step
def evaluate(likelihood: Likelihood, with_value: int) -> float:
    """Update `expected` for the log-weights that were placed. Return the value, if asked."""
    log_norm = call(likelihood.expect, with_value)
    call(likelihood.gather_expected, 0)
    # The SD has no sufficient statistic, so its slope is written as a difference of two.
    slope, sd = likelihood.trait.sd_slope[0], len(likelihood.point) - 8
    likelihood.observed[sd] = likelihood.sd_scale + max(slope, 0.0)
    likelihood.expected[sd] = likelihood.sd_scale + max(-slope, 0.0)
    log_weights = likelihood.tables.log_weights
    fit = filled(load8(log_weights, (0, 0)), 0)
    for k in range(len(log_weights) if with_value else 0):
        for item in range(0, log_weights.shape[1], 8):
            observed = load8(likelihood.observed_table, (k, item))
            fit += where(observed > 0, observed * load8(log_weights, (k, item)), 0)
    return float(total(fit) - log_norm)


@inline_step
def dot(left: Floats, right: Floats, length: int) -> float:
    """Of the first `length` numbers, rounded up to whole vectors."""
    products = filled(load8(left, 0), 0)
    for at in range(0, length, 8):
        products += load8(left, at) * load8(right, at)
    return float(total(products))


@inline_step
def add_scaled(target: Floats, factor: float, added: Floats, length: int) -> None:
    for at in range(0, length, 8):
        store(target, at, load8(target, at) + factor * load8(added, at))

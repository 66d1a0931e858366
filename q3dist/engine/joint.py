"""Joint maximum likelihood: at any item weights, each person is put at their own maximum."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.groups import ScoreGroups, count_groups
from q3dist.engine.item_tables import Estimator, ItemTables, Sample, Trait
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    bits,
    filled,
    load8,
    magnitude,
    maximum,
    minimum,
    store,
    total,
    where,
)
from q3dist.engine.moments import (
    location_limit,
    mean_and_variance,
    mean_score,
    store_expected,
    store_powers,
)
from q3dist.engine.parts import Part

_LAST_STEP, _PRECISE_LAST_STEP = 2e-3, 2e-6  # the error after a step is about its square


class _Joint(NamedTuple):
    limit: float
    tops: Floats  # each group's highest score
    locations: Floats  # they start where the last evaluation left them
    powers: Floats  # (categories, groups): of the odds
    shares: Floats  # scratch: each group's size over one item's total weight


def joint_likelihood(sample: Sample, tables: ItemTables, _: Trait) -> Estimator:
    groups, top = sample.groups, int(tables.tops.max())
    size = len(groups.scores)
    work = _Joint(
        location_limit(top, np.float64),
        *(aligned(shape, np.float64) for shape in (size, size, (top + 1, size), size)),
    )
    work.tops[: groups.start[-1]] = np.repeat(groups.pattern_tops, np.diff(groups.start))
    return Estimator(
        sample.counts.categories,
        [count_groups.bind(sample.counted, groups), _start.bind(groups, work)],
        _expect.bind(groups, tables, work),
    )


@Part
def _start(_: int, groups: ScoreGroups, work: _Joint) -> None:
    for at in range(0, len(work.locations), 8):
        score = load8(groups.scores, at)
        store(work.locations, at, log((score + 0.5) / (load8(work.tops, at) - score + 0.5)))


@inline_step
def _locate(at: int, groups: ScoreGroups, tables: ItemTables, work: _Joint, last: float) -> Lanes:
    """Newton's method for eight groups, with bisection where a step leaves its bracket."""
    theta, present = load8(work.locations, at), load8(groups.sizes, at) > 0
    low, high = filled(theta, -work.limit), filled(theta, work.limit)
    for _ in range(60 if bits(present) else 0):
        odds, excess, information = exp(theta), 0 - load8(groups.scores, at), filled(theta, 1e-30)
        for item, top in enumerate(tables.tops):
            mean, variance = mean_and_variance(tables.weights, item, top, odds)
            counted = load8(groups.answered, (at >> 4, item, at & 8)) > 0
            excess = where(counted, excess + mean, excess)
            information = where(counted, information + variance, information)
        low, high = where(excess < 0, theta, low), where(excess < 0, high, theta)
        step = where(present, minimum(maximum(excess / information, -2), 2), 0)
        inside = (theta - step >= low) & (theta - step <= high)
        theta = where(inside, theta - step, (low + high) / 2)
        if not bits((magnitude(step) > last) & (high - low > 1e-9)):
            break
    return theta


@Part
def _expect(with_value: int, groups: ScoreGroups, tables: ItemTables, work: _Joint) -> float:
    size = len(work.locations)
    log_norm = filled(load8(work.locations, 0), 0)
    for at in range(0, size, 8):
        theta = _locate(at, groups, tables, work, _PRECISE_LAST_STEP if with_value else _LAST_STEP)
        store(work.locations, at, theta)
        store_powers(work.powers, at, exp(theta))
        log_norm -= load8(groups.sizes, at) * load8(groups.scores, at) * theta
    for item, top in enumerate(tables.tops):
        for at in range(0, size, 8):
            counted = load8(groups.answered, (at >> 4, item, at & 8)) > 0
            persons = where(counted, load8(groups.sizes, at), 0)
            scale = mean_score(tables.weights, item, top, load8(work.powers, (1, at)))[1]
            store(work.shares, at, persons * scale)
            if with_value:
                log_norm -= persons * log(scale)
        store_expected(tables.weights, item, top, work.powers, work.shares, size, tables.expected)
    return float(total(log_norm))

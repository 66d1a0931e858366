"""Marginal maximum likelihood with a normal trait, by the trapezoid rule on evenly spaced nodes.

The nodes lie a little over one posterior SD apart, where the rule's error is about 1e-6.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.groups import ScoreGroups, count_groups
from q3dist.engine.item_tables import Estimator, ItemTables, Sample, Trait
from q3dist.engine.lanes import aligned, filled, highest, load8, maximum, minimum, store, total
from q3dist.engine.layout import Layout
from q3dist.engine.moments import location_limit, mean_score, store_expected, store_powers
from q3dist.engine.parts import Part

_REACH = 5.5  # trait SDs
_SPACING = 1.15  # posterior SDs
_WIDEST = 0.75  # logits: an item's curve bends within this, however wide the posterior
_FEWEST_NODES, MOST_NODES = 16, 512


class Quadrature(NamedTuple):
    limit: float
    numbers: Floats  # 0, 1, 2, ...
    size: Ints  # (1,): the nodes in use, which only grow within one data set
    standard: Floats  # the nodes in trait SDs
    locations: Floats
    powers: Floats  # (categories, nodes): of the odds
    means: Floats  # (items + 1, nodes): expected scores; last, their sum
    scales: Floats  # (items, nodes): 1 / total weight
    log_scales: Floats  # (items + 1, nodes); last, their sum and the log prior
    pattern: Floats  # the last row of `log_scales`, over one pattern's items
    posterior: Floats  # of one group, not normalized


def new_quadrature(tops: Ints) -> Quadrature:
    top, nodes = int(tops.max()), MOST_NODES + 8
    rows = (), (), (top + 1,), (len(tops) + 1,), (len(tops),), (len(tops) + 1,), (), ()
    return Quadrature(
        location_limit(top, np.float64),
        np.arange(float(nodes)),
        np.array([_FEWEST_NODES]),
        *(aligned((*shape, nodes), np.float64) for shape in rows),
    )


def marginal_likelihood(sample: Sample, tables: ItemTables, trait: Trait) -> Estimator:
    rule = new_quadrature(tables.tops)
    persons = aligned((len(tables.tops) + 2, len(rule.numbers)), np.float64)
    return Estimator(
        sample.counts.categories,
        [count_groups.bind(sample.counted, sample.groups), reset.bind(rule)],
        _expect.bind(sample.layout, sample.groups, tables, trait, rule, persons),
    )


@Part
def reset(_: int, rule: Quadrature) -> None:
    rule.size[0] = _FEWEST_NODES


@bare_step
def draw_curves(tables: ItemTables, mean: float, sd: float, gaps: bool, rule: Quadrature) -> int:
    """Evaluate the items at as many nodes as the posteriors need. Returns that number."""
    items = len(tables.tops)
    while True:
        nodes = rule.size[0]
        spacing = 2 * _REACH / (nodes - 1)
        for at in range(0, nodes, 8):
            standard = spacing * load8(rule.numbers, at) - _REACH
            theta = minimum(maximum(mean + sd * standard, -rule.limit), rule.limit)
            odds, means, product, pending = exp(theta), filled(theta, 0), filled(theta, 1), 0.0
            log_scales = np.log(spacing / np.sqrt(2 * np.pi)) - 0.5 * standard * standard
            for item, top in enumerate(tables.tops):
                item_mean, scale = mean_score(tables.weights, item, top, odds)
                store(rule.means, (item, at), item_mean)
                store(rule.scales, (item, at), scale)
                if gaps:
                    store(rule.log_scales, (item, at), log(scale))
                # One logarithm serves as many items as cannot overflow.
                size = top * (min(abs(mean) + _REACH * abs(sd), rule.limit) + 1)
                if pending + size > 690:
                    log_scales, product, pending = log_scales + log(product), filled(theta, 1), 0.0
                means, product, pending = means + item_mean, product * scale, pending + size
            store(rule.standard, at, standard)
            store(rule.locations, at, theta)
            store_powers(rule.powers, at, odds)
            store(rule.means, (items, at), means)
            store(rule.log_scales, (items, at), log_scales + log(product))
        steepest = 0.0
        for node in range(1, nodes):
            steepest = max(steepest, abs(rule.means[items, node] - rule.means[items, node - 1]))
        precision = 1 + steepest / spacing * abs(sd)  # of the sharpest posterior, in trait SDs
        needed = min(
            2 * _REACH * max(np.sqrt(precision) / _SPACING, abs(sd) / _WIDEST) + 1, MOST_NODES
        )
        if not needed > nodes:
            return int(nodes)
        rule.size[0] = (int(needed) + 8) & ~7 if needed < MOST_NODES else MOST_NODES


@inline_step
def choose_pattern(layout: Layout, pattern: int, nodes: int, rule: Quadrature) -> None:
    for at in range(0, nodes, 8):
        added = load8(rule.log_scales, (len(layout.tops), at))
        for position in range(layout.skipped_start[pattern], layout.skipped_start[pattern + 1]):
            added -= load8(rule.log_scales, (layout.skipped[position], at))
        store(rule.pattern, at, added)


@inline_step
def find_posterior(score: float, nodes: int, rule: Quadrature) -> tuple[float, float]:
    """For the chosen pattern. Returns the posterior's sum, and the logarithm of its unit."""
    peaks = filled(load8(rule.pattern, 0), -np.inf)
    for at in range(0, nodes, 8):
        peaks = maximum(load8(rule.pattern, at) + score * load8(rule.locations, at), peaks)
    peak, added = highest(peaks), filled(peaks, 0)
    for at in range(0, nodes, 8):
        density = exp(load8(rule.pattern, at) + score * load8(rule.locations, at) - peak)
        store(rule.posterior, at, density)
        added += density
    return total(added), peak


@Part
def _expect(
    with_value: int,
    layout: Layout,
    groups: ScoreGroups,
    tables: ItemTables,
    trait: Trait,
    rule: Quadrature,
    persons: Floats,
) -> float:
    """`persons` gets those at each node who skipped each item; then one pattern's; then all."""
    items, gaps = len(tables.tops), len(layout.skipped) > 0
    nodes = draw_curves(tables, 0.0, trait.sd[0], gaps, rule)
    own, everyone = items, items + 1
    zero = slope = filled(load8(persons, (0, 0)), 0)
    for row in range(0 if gaps else own, everyone + 1):
        for at in range(0, nodes, 8):
            store(persons, (row, at), zero)
    log_norm = 0.0
    for pattern in range(len(layout.answered)):
        choose_pattern(layout, pattern, nodes, rule)
        for group in range(groups.start[pattern], groups.start[pattern + 1]):
            size, score = groups.sizes[group], groups.scores[group]
            if size > 0:
                added, unit = find_posterior(score, nodes, rule)
                if with_value:
                    log_norm -= size * (np.log(added) + unit)
                for at in range(0, nodes, 8):
                    here = load8(rule.posterior, at) * (size / added)
                    store(persons, (own, at), load8(persons, (own, at)) + here)
                    slope += here * load8(rule.standard, at) * score
        for at in range(0, nodes, 8):
            here = load8(persons, (own, at))
            store(persons, (own, at), zero)
            store(persons, (everyone, at), load8(persons, (everyone, at)) + here)
            for position in range(layout.skipped_start[pattern], layout.skipped_start[pattern + 1]):
                skipped = layout.skipped[position], at
                store(persons, skipped, load8(persons, skipped) + here)
    for item, top in enumerate(tables.tops):
        for at in range(0, nodes, 8):
            here = maximum(load8(persons, (everyone, at)) - load8(persons, (item, at)), 0)
            slope -= here * load8(rule.standard, at) * load8(rule.means, (item, at))
            store(rule.posterior, at, here * load8(rule.scales, (item, at)))
        store_expected(
            tables.weights, item, top, rule.powers, rule.posterior, nodes, tables.expected
        )
    trait.sd_slope[0] = total(slope)
    return log_norm

"""Persons from their posterior under the normal trait: its mean, and the scores that it expects."""

import numpy as np

from q3dist.arrays import Singles
from q3dist.engine.groups import ScoreGroups
from q3dist.engine.item_tables import ItemTables, Trait
from q3dist.engine.lanes import aligned, filled, load8, store, total
from q3dist.engine.layout import Layout
from q3dist.engine.marginal import (
    Quadrature,
    choose_pattern,
    draw_curves,
    find_posterior,
    new_quadrature,
    reset,
)
from q3dist.engine.moments import Reals, mean_and_variance
from q3dist.engine.parts import Part
from q3dist.engine.persons import Persons, PersonsInput, new_persons


def posterior_means(given: PersonsInput) -> Persons:
    """The EAP estimate."""
    return _from_posterior(given, moments=0)


def posterior_scores(given: PersonsInput) -> Persons:
    """Each response's mean and variance over the posterior, which are not those at its mean."""
    return _from_posterior(given, moments=2)


def _from_posterior(given: PersonsInput, moments: int) -> Persons:
    persons, rule = new_persons(given), new_quadrature(given.layout.tops)
    items, groups = len(given.layout.tops), len(persons.locations)
    scores = aligned((moments, items, groups), np.float32)
    curves = aligned((moments, items, len(rule.numbers)), np.float64)
    averaging = _average.bind(
        *(given.layout, given.groups, given.tables, given.trait, rule),
        *(persons.locations, curves, scores),
    )
    return persons._replace(
        estimate=[reset.bind(rule), averaging, *persons.estimate],
        scores=scores if moments else None,
    )


@Part
def _average(
    _: int,
    layout: Layout,
    groups: ScoreGroups,
    tables: ItemTables,
    trait: Trait,
    rule: Quadrature,
    locations: Reals,
    curves: Reals,
    scores: Singles,
) -> None:
    """Fill in each group's mean location, and any `scores`: (mean or variance, item, group)."""
    nodes = draw_curves(tables, trait.mean[0], trait.sd[0], len(layout.skipped) > 0, rule)
    zero = filled(load8(rule.locations, 0), 0)
    for item in range(len(tables.tops) if len(curves) else 0):
        for at in range(0, nodes, 8):
            odds = load8(rule.powers, (1, at))
            mean, variance = mean_and_variance(tables.weights, item, tables.tops[item], odds)
            store(curves, (0, item, at), mean)
            store(curves, (1, item, at), variance + mean * mean)
    for pattern in range(len(layout.answered)):
        choose_pattern(layout, pattern, nodes, rule)
        for group in range(groups.start[pattern], groups.start[pattern + 1]):
            if groups.sizes[group] == 0:
                continue
            scale, added = 1 / find_posterior(groups.scores[group], nodes, rule)[0], zero
            for at in range(0, nodes, 8):
                added += load8(rule.posterior, at) * load8(rule.locations, at)
            locations[group] = total(added) * scale
            for item in range(len(tables.tops) if len(curves) else 0):
                means = squares = zero
                for at in range(0, nodes, 8):
                    means += load8(rule.posterior, at) * load8(curves, (0, item, at))
                    squares += load8(rule.posterior, at) * load8(curves, (1, item, at))
                mean = total(means) * scale
                scores[0, item, group] = mean
                scores[1, item, group] = total(squares) * scale - mean * mean

"""Warm's weighted likelihood estimate, once for each pattern of answered items and score.

The estimate is where the curve `sum of means - sum of skews / (2 information)` meets the score.
The curve is first drawn on a grid of nodes, which brackets every root and shows where there are
several.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.item_fit import ItemFit
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    bits,
    count_true,
    filled,
    highest,
    load16,
    magnitude,
    maximum,
    minimum,
    padded,
    store,
    where,
)
from q3dist.engine.layout import Layout, run_starts
from q3dist.engine.moments import Reals, cumulants, location_limit, mean_score, working_type
from q3dist.engine.pair_tables import Counts
from q3dist.engine.parts import Call, Part

_MOST_NODES = 64
_NODE_SPACING = 0.45
_LAST_STEP = 4e-3  # Newton's error after a step is about half its square
_TINY = 1e-30
_TARGET, _CELL, _LEFT, _RIGHT, _BEYOND, _TOP = range(6)


class Groups(NamedTuple):
    """A common pattern has one group for every score; a rare one has one for every person."""

    start: Ints  # (patterns + 1,) each pattern's first group
    pattern_tops: Ints  # each pattern's highest score
    answered: Scores  # (groups / 16 + 1, items, 16); the last is scratch
    brackets: Reals  # (6, groups): score, cell of the grid, the curve at three nodes, top score
    locations: Reals
    odds: Reals


class PersonFit(NamedTuple):
    groups: Groups
    weights: Reals
    limit: float
    nodes: Reals  # 0, 1, 2, ...
    item_curves: Reals  # (items + 1, 3, nodes): mean, variance and skew; last, their sums
    curve: Reals
    group_of: NDArray[np.uint32]  # for each person
    odds: Reals  # exp(location) of each person


class Persons(NamedTuple):
    """What a person estimator gives: its part, and the buffers that the part fills."""

    estimate: Call
    weights: Reals  # the items', in the precision of the persons
    locations: Reals  # of each group
    group_of: NDArray[np.uint32]
    odds: Reals  # exp(location) of each person


def _warm(layout: Layout, counts: Counts, items: ItemFit) -> Persons:
    fit = _new_person_fit(layout, items.weights.shape)
    estimate = _fit_persons.bind(items.weights, items.extent, layout, counts.totals, fit)
    return Persons(estimate, fit.weights, fit.groups.locations, fit.group_of, fit.odds)


PERSON_ESTIMATORS = {"wle": _warm}


def _new_person_fit(layout: Layout, weights_shape: tuple[int, ...]) -> PersonFit:
    items, top = len(layout.tops), int(layout.tops.max())
    real = working_type(top)
    pattern_tops = np.sum(
        np.broadcast_to(layout.tops, layout.answered.shape), axis=1, where=layout.answered
    )
    sizes = np.minimum(np.diff(layout.pattern_start), pattern_tops + 1)
    width = padded(int(sizes.sum()), 16)
    answered = np.zeros((width + 16, items), np.int8)
    answered[: sizes.sum()] = np.repeat(layout.answered, sizes, axis=0)
    groups = Groups(
        start=run_starts(sizes),
        pattern_tops=pattern_tops,
        answered=np.ascontiguousarray(answered.reshape(-1, 16, items).transpose(0, 2, 1)),
        brackets=aligned((6, width + 16), real),
        locations=aligned(width, real),
        odds=aligned(width, real),
    )
    return PersonFit(
        groups=groups,
        weights=aligned(weights_shape, real),
        limit=location_limit(top),
        nodes=np.arange(_MOST_NODES, dtype=real),
        item_curves=aligned((items + 1, 3, _MOST_NODES), real),
        curve=aligned(_MOST_NODES + 16, real),
        group_of=np.zeros(layout.persons, np.uint32),
        odds=aligned(padded(layout.persons, 16), real),
    )


@inline_step
def _draw_item_curves(fit: PersonFit, tops: Ints, first: float, gap: float, nodes: int) -> None:
    curves, items = fit.item_curves, len(tops)
    for at in range(0, nodes, 16):
        odds = exp(first + gap * load16(fit.nodes, at))
        means = variances = skews = filled(odds, 0)
        for item in range(items):
            mean, variance, skew, _ = cumulants(fit.weights, item, tops[item], odds)
            store(curves, (item, 0, at), mean)
            store(curves, (item, 1, at), variance)
            store(curves, (item, 2, at), skew)
            means, variances, skews = means + mean, variances + variance, skews + skew
        store(curves, (items, 0, at), means)
        store(curves, (items, 1, at), variances)
        store(curves, (items, 2, at), skews)


@inline_step
def _draw_curve(fit: PersonFit, layout: Layout, pattern: int, nodes: int) -> None:
    curves, items = fit.item_curves, len(layout.tops)
    start, stop = layout.skipped_start[pattern], layout.skipped_start[pattern + 1]
    for at in range(0, nodes, 16):
        means = load16(curves, (items, 0, at))
        variances = whole = load16(curves, (items, 1, at))
        skews = load16(curves, (items, 2, at))
        for position in range(start, stop):
            item = layout.skipped[position]
            means -= load16(curves, (item, 0, at))
            variances -= load16(curves, (item, 1, at))
            skews -= load16(curves, (item, 2, at))
        if bits(variances < 1e-3 * whole):  # too much cancelled: add up the answered items
            means = variances = skews = filled(whole, 0)
            for item in range(items):
                if layout.answered[pattern, item]:
                    means += load16(curves, (item, 0, at))
                    variances += load16(curves, (item, 1, at))
                    skews += load16(curves, (item, 2, at))
        store(fit.curve, at, means - skews / (2 * variances + _TINY))


@bare_step
def _solve(
    weights: Reals,
    tops: Ints,
    answered: Scores,
    share: Lanes,
    low: Lanes,
    high: Lanes,
    theta: Lanes,
) -> Lanes:
    """Newton's method inside brackets. `share` is the score over the highest possible one."""
    for _ in range(40):
        odds = exp(theta)
        excess = skews = kurtoses = filled(theta, 0)
        information = filled(theta, _TINY)
        for item in range(len(tops)):
            mean, variance, skew, kurtosis = cumulants(weights, item, tops[item], odds)
            counted = load16(answered, (item, 0)) > 0
            # Taking the score off item by item keeps the sum small, and so precise.
            excess = where(counted, excess + (mean - share * tops[item]), excess)
            information = where(counted, information + variance, information)
            skews = where(counted, skews + skew, skews)
            kurtoses = where(counted, kurtoses + kurtosis, kurtoses)
        half_inverse = 0.5 / information
        correction = skews * half_inverse
        excess -= correction
        slope = information - kurtoses * half_inverse + 2 * correction * correction
        low, high = where(excess < 0, theta, low), where(excess < 0, high, theta)
        newton = theta - excess / slope
        inside = (newton >= low - 1e-4) & (newton <= high + 1e-4)
        left_to_go = where(inside, magnitude(newton - theta), 100 * (high - low))
        theta = where(inside, newton, (low + high) / 2)
        if not bits(left_to_go > _LAST_STEP):
            break
    return theta


@bare_step
def _best_cell(
    fit: PersonFit, layout: Layout, pattern: int, score: int, first: float, gap: float, nodes: int
) -> int:
    """Among several roots, the cell of the one with the highest weighted likelihood."""
    tops, answered = layout.tops, fit.groups.answered[-1]
    for item in range(len(tops)):
        answered[item] = layout.answered[pattern, item]
    best, best_cell = -np.inf, 0
    for at in range(0, nodes, 16):
        cell = load16(fit.nodes, at)
        crossing = (load16(fit.curve, at) < score) & (load16(fit.curve, at + 1) >= score)
        crossing &= cell < nodes - 1
        low = first + gap * cell
        high = where(crossing, low + gap, low)
        share = filled(cell, score / fit.groups.pattern_tops[pattern])
        theta = _solve(fit.weights, tops, answered, share, low, high, (low + high) / 2)
        # Of two equal maxima the one nearer the centre wins, whichever way the items are keyed.
        value = score * theta - 1e-4 * magnitude(theta)
        odds, information = exp(theta), filled(theta, _TINY)
        for item in range(len(tops)):
            if layout.answered[pattern, item]:
                value += log(mean_score(fit.weights, item, tops[item], odds)[1])
                information += cumulants(fit.weights, item, tops[item], odds)[1]
        value = where(crossing, value + 0.5 * log(information), -np.inf)
        if highest(value) > best:
            best = highest(value)
            best_cell = int(highest(where(value >= best, cell, 0)))
    return best_cell


@inline_step
def _bracket_roots(
    fit: PersonFit, layout: Layout, totals: NDArray[np.int16], first: float, gap: float, nodes: int
) -> None:
    groups, curve, brackets = fit.groups, fit.curve, fit.groups.brackets
    for pattern in range(len(layout.answered)):
        _draw_curve(fit, layout, pattern, nodes)
        person, last = layout.pattern_start[pattern], layout.pattern_start[pattern + 1]
        group, top = groups.start[pattern], groups.pattern_tops[pattern]
        by_score = last - person > top
        for member in range(last - person):
            own = totals[np.uint64(person + member)] if by_score else member
            fit.group_of[np.uint64(person + member)] = group + own
        for member in range(groups.start[pattern + 1] - group):
            score = member if by_score else totals[person + member]
            below = count = 0
            for at in range(0, nodes, 16):
                under = load16(curve, at) < score
                below |= bits(under) << at
                count += count_true(under)
            cell = count - 1
            if below & (below + 1):  # the curve crosses the score more than once
                cell = _best_cell(fit, layout, pattern, score, first, gap, nodes)
            near, slot = np.uint64(min(max(cell, 0), nodes - 2)), np.uint64(group + member)
            brackets[_TARGET, slot], brackets[_CELL, slot] = score, cell
            brackets[_LEFT, slot] = curve[near]
            brackets[_RIGHT, slot] = curve[near + np.uint64(1)]
            brackets[_BEYOND, slot] = curve[near + np.uint64(2)]
            brackets[_TOP, slot] = top


@Part
def _fit_persons(
    _: int,
    weights: Floats,
    extent: Floats,
    layout: Layout,
    totals: NDArray[np.int16],
    fit: PersonFit,
) -> None:
    """Estimate every person, given item weights whose thresholds lie within +-`extent`."""
    groups, brackets, tops = fit.groups, fit.groups.brackets, layout.tops
    for cell in range(weights.size):
        fit.weights.flat[cell] = weights.flat[cell]
    # Beyond this reach, all items together expect less than half a point from an extreme score.
    reach = min(extent[0] + np.log(2 * len(tops)) + 0.3, fit.limit)
    nodes = min(16 * int(2 * reach / _NODE_SPACING / 16 + 1), _MOST_NODES)
    gap = 2 * reach / (nodes - 1)
    _draw_item_curves(fit, tops, -reach, gap, nodes)
    _bracket_roots(fit, layout, totals, -reach, gap, nodes)
    for at in range(0, len(groups.odds), 16):
        score, cell = load16(brackets, (_TARGET, at)), load16(brackets, (_CELL, at))
        left, right = load16(brackets, (_LEFT, at)), load16(brackets, (_RIGHT, at))
        bend = (load16(brackets, (_BEYOND, at)) - 2 * right + left) / 2
        part = (score - left) / (right - left)
        part += bend * part * (1 - part) / (right - left + bend * (2 * part - 1))
        # An impossible score has no root: its bracket closes at the end of the grid.
        low, high = maximum(gap * cell - reach, -reach), minimum(gap * (cell + 1) - reach, reach)
        high = where(load16(brackets, (_TOP, at)) > 0, high, low)
        start = minimum(maximum(low + gap * part, low), high)
        share = score / load16(brackets, (_TOP, at))
        theta = _solve(fit.weights, tops, groups.answered[at >> 4], share, low, high, start)
        store(groups.locations, at, theta)
        store(groups.odds, at, exp(theta))
    for person in range(layout.persons):
        fit.odds[person] = groups.odds[fit.group_of[person]]

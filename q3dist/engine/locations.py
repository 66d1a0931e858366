"""Person locations by Warm's weighted likelihood or by maximum likelihood, once for each group.

The estimate is where the curve `sum of means - sum of skews / (2 information)` meets the score;
maximum likelihood lacks the second term.
The curve is first drawn on a grid of nodes, which brackets every root and shows where there are
several.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.groups import ScoreGroups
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
    store,
    where,
)
from q3dist.engine.layout import Layout
from q3dist.engine.moments import Reals, cumulants, location_limit, mean_score
from q3dist.engine.parts import Part
from q3dist.engine.persons import Persons, PersonsInput, new_persons

_MOST_NODES = 64
_NODE_SPACING = 0.45
_LAST_STEP = 4e-3  # Newton's error after a step is about half its square
_TINY = 1e-30
_TARGET, _CELL, _LEFT, _RIGHT, _BEYOND, _TOP = range(6)


_EXTREME_MARGIN = 0.3  # points by which an extreme score is moved in, to have a finite maximum


class PersonFit(NamedTuple):
    groups: ScoreGroups
    weights: Reals
    warm: float  # 1 for Warm's estimate, 0 for maximum likelihood
    limit: float
    nodes: Reals  # 0, 1, 2, ...
    item_curves: Reals  # (items + 1, 3, nodes): mean, variance and skew; last, their sums
    curve: Reals
    brackets: Reals  # (6, groups): score, cell of the grid, the curve at three nodes, top score
    locations: Reals


def weighted_likelihood(given: PersonsInput) -> Persons:
    return _by_likelihood(given, warm=1.0)


def maximum_likelihood(given: PersonsInput) -> Persons:
    return _by_likelihood(given, warm=0.0)


def _by_likelihood(given: PersonsInput, warm: float) -> Persons:
    persons, tops = new_persons(given), given.layout.tops
    real = persons.weights.dtype
    fit = PersonFit(
        groups=given.groups,
        weights=persons.weights,
        warm=warm,
        limit=location_limit(int(tops.max())),
        nodes=np.arange(_MOST_NODES, dtype=real),
        item_curves=aligned((len(tops) + 1, 3, _MOST_NODES), real),
        curve=aligned(_MOST_NODES + 16, real),
        brackets=aligned((6, len(persons.locations)), real),
        locations=persons.locations,
    )
    before, after = persons.estimate
    solve = _fit_persons.bind(given.extent, given.layout, fit)
    return persons._replace(estimate=[before, solve, after])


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
        store(fit.curve, at, means - fit.warm * skews / (2 * variances + _TINY))


@bare_step
def _solve(
    fit: PersonFit,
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
            mean, variance, skew, kurtosis = cumulants(fit.weights, item, tops[item], odds)
            counted = load16(answered, (item, 0)) > 0
            # Taking the score off item by item keeps the sum small, and so precise.
            excess = where(counted, excess + (mean - share * tops[item]), excess)
            information = where(counted, information + variance, information)
            skews = where(counted, skews + skew, skews)
            kurtoses = where(counted, kurtoses + kurtosis, kurtoses)
        half_inverse = 0.5 * fit.warm / information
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
    fit: PersonFit, layout: Layout, pattern: int, score: float, first: float, gap: float, nodes: int
) -> int:
    """Among several roots, the cell of the one with the highest weighted likelihood."""
    tops, answered = layout.tops, fit.groups.answered[-1]
    for item in range(len(tops)):
        store(answered, (item, 0), filled(load16(answered, (0, 0)), layout.answered[pattern, item]))
    best, best_cell = -np.inf, 0
    for at in range(0, nodes, 16):
        cell = load16(fit.nodes, at)
        crossing = (load16(fit.curve, at) < score) & (load16(fit.curve, at + 1) >= score)
        crossing &= cell < nodes - 1
        low = first + gap * cell
        high = where(crossing, low + gap, low)
        share = filled(cell, score / fit.groups.pattern_tops[pattern])
        theta = _solve(fit, tops, answered, share, low, high, (low + high) / 2)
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
def _possible_totals(fit: PersonFit, layout: Layout, pattern: int) -> tuple[int, int]:
    lowest = highest = 0
    for item, top in enumerate(layout.tops):
        if layout.answered[pattern, item]:
            low, high = 0, top
            while low < top and fit.weights[low, item] == 0:
                low += 1
            while high > low and fit.weights[high, item] == 0:
                high -= 1
            lowest, highest = lowest + low, highest + high
    return lowest, highest


@inline_step
def _bracket_roots(fit: PersonFit, layout: Layout, first: float, gap: float, nodes: int) -> None:
    groups, curve, brackets = fit.groups, fit.curve, fit.brackets
    for pattern in range(len(layout.answered)):
        _draw_curve(fit, layout, pattern, nodes)
        least, most, top = -np.inf, np.inf, groups.pattern_tops[pattern]
        if not fit.warm:
            lowest, highest = _possible_totals(fit, layout, pattern)
            least, most = lowest + _EXTREME_MARGIN, highest - _EXTREME_MARGIN
        for group in range(groups.start[pattern], groups.start[pattern + 1]):
            score = min(max(groups.scores[group], least), most)
            below = count = 0
            for at in range(0, nodes, 16):
                under = load16(curve, at) < score
                below |= bits(under) << at
                count += count_true(under)
            cell = count - 1
            if below & (below + 1):  # the curve crosses the score more than once
                cell = _best_cell(fit, layout, pattern, score, first, gap, nodes)
            near, slot = np.uint64(min(max(cell, 0), nodes - 2)), np.uint64(group)
            brackets[_TARGET, slot], brackets[_CELL, slot] = score, cell
            brackets[_LEFT, slot] = curve[near]
            brackets[_RIGHT, slot] = curve[near + np.uint64(1)]
            brackets[_BEYOND, slot] = curve[near + np.uint64(2)]
            brackets[_TOP, slot] = top


@Part
def _fit_persons(_: int, extent: Floats, layout: Layout, fit: PersonFit) -> None:
    groups, brackets, tops = fit.groups, fit.brackets, layout.tops
    # Beyond this reach, all items together expect less than an extreme score's estimate needs.
    reach = min(extent[0] + np.log(2 * len(tops)) + (0.3 if fit.warm else 0.6), fit.limit)
    nodes = min(16 * int(2 * reach / _NODE_SPACING / 16 + 1), _MOST_NODES)
    gap = 2 * reach / (nodes - 1)
    _draw_item_curves(fit, tops, -reach, gap, nodes)
    _bracket_roots(fit, layout, -reach, gap, nodes)
    for at in range(0, len(fit.locations), 16):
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
        theta = _solve(fit, tops, groups.answered[at >> 4], share, low, high, start)
        store(fit.locations, at, theta)

"""Persons with the lowest or highest possible score, who say nothing about the items.

Setting them aside can leave a category unused, which makes further persons extreme. Conditional
and joint estimates of such a category would diverge, so estimation goes on without it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import bare_step
from q3dist.engine.counts import Counts, as_reals, new_counts
from q3dist.engine.lanes import (
    aligned,
    bits,
    count_true,
    filled,
    load8,
    load64,
    popcount,
    store,
)
from q3dist.engine.layout import Layout
from q3dist.engine.parts import Part


class Extremes(NamedTuple):
    shared_scale: bool  # all items have the same categories, as in the rating scale model
    ends: Ints  # (2, items): the lowest and highest category in play
    possible: Floats  # (categories, padded items): above 0 for a category in play
    limits: NDArray[np.int16]  # (2, persons): each one's lowest and highest possible total
    limits_for: Ints  # the `ends` that gave them
    kept: Scores  # 1 for a person between their limits
    kept_bits: Ints
    n_kept: Ints  # (1,)
    counts: Counts  # of the kept persons, but with everyone's totals


def new_extremes(layout: Layout, counts: Counts, *, shared_scale: bool) -> Extremes:
    items, persons = len(layout.tops), len(counts.totals)
    return Extremes(
        shared_scale=shared_scale,
        ends=np.zeros((2, items), np.int64),
        possible=aligned(counts.categories.shape, np.float64),
        limits=aligned((2, persons), np.int16),
        limits_for=np.full((2, items), -1),
        kept=aligned(persons, np.int8),
        kept_bits=np.zeros(persons // 64, np.int64),
        n_kept=np.zeros(1, np.int64),
        counts=new_counts(layout)._replace(totals=counts.totals),
    )


@bare_step
def _find_ends(used: Floats, work: Extremes, afresh: bool) -> None:
    """An item that nobody is left to answer keeps the categories that it had."""
    ends, possible, categories = work.ends, work.possible, len(used)
    lowest, highest = categories, 0
    for item in range(ends.shape[1]):
        low, high = categories, 0
        for k in range(categories):
            if used[k, item] > 0:
                low, high = min(low, k), k
        if low <= high or afresh:
            ends[0, item], ends[1, item] = min(low, high), high
            lowest, highest = min(lowest, low), max(highest, high)
            for k in range(categories):
                possible[k, item] = used[k, item]
    for k in range(categories if work.shared_scale else 0):
        anywhere = 0.0
        for item in range(ends.shape[1]):
            anywhere += used[k, item]
        for item in range(ends.shape[1]):
            # An item at one end of the scale for everyone has no finite location.
            if ends[1, item] > lowest and ends[0, item] < highest:
                possible[k, item] = anywhere
    for item in range(ends.shape[1] if work.shared_scale else 0):
        if ends[1, item] > lowest and ends[0, item] < highest:
            ends[0, item], ends[1, item] = lowest, highest


@bare_step
def _update_limits(layout: Layout, work: Extremes) -> bool:
    """Returns whether the ends differ from the last call's."""
    ends, changed = work.ends, False
    for side in range(2):
        whole, differs = 0, False
        for item in range(ends.shape[1]):
            whole += ends[side, item]
            differs |= ends[side, item] != work.limits_for[side, item]
            work.limits_for[side, item] = ends[side, item]
        for pattern in range(len(layout.answered) if differs else 0):
            limit = whole
            for position in range(layout.skipped_start[pattern], layout.skipped_start[pattern + 1]):
                limit -= ends[side, layout.skipped[position]]
            for person in range(layout.pattern_start[pattern], layout.pattern_start[pattern + 1]):
                work.limits[side, np.uint64(person)] = limit
        changed |= differs
    return changed


@bare_step
def _keep_those_between(counts: Counts, work: Extremes, afresh: bool) -> None:
    planes, kept = counts.planes, 0
    for word in range(len(work.kept_bits)):
        at = 64 * word
        totals = load64(counts.totals, at)
        between = (totals > load64(work.limits, (0, at))) & (totals < load64(work.limits, (1, at)))
        between &= filled(totals, load64(work.kept, at)) > -int(afresh)
        store(work.kept, at, between)
        work.kept_bits[word] = bits(between)
        kept += count_true(between)
    work.n_kept[0] = kept
    for k in range(len(planes)):
        for octet in range(planes.shape[1]):
            persons = filled(load8(planes, (0, 0, 0, 0)), 0)
            for word in range(planes.shape[2]):
                chose = load8(planes, (k, octet, word, 0)) & work.kept_bits[word]
                store(work.counts.planes, (k, octet, word, 0), chose)
                persons += popcount(chose)
            store(work.counts.categories, (k, 8 * octet), as_reals(persons))


@Part
def set_aside(_: int, repeatedly: bool, layout: Layout, counts: Counts, work: Extremes) -> None:
    """Set the extreme persons aside, once or until none is left."""
    used, afresh = counts.categories, True
    while afresh or repeatedly:
        _find_ends(used, work, afresh)
        if not (_update_limits(layout, work) or afresh):
            break
        _keep_those_between(counts, work, afresh)
        used, afresh = work.counts.categories, False

"""The correlations of the residuals.

Pairs are packed by rows of the lower triangle: (1, 0), (2, 0), (2, 1), (3, 0), ...
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores, Singles
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.lanes import (
    WIDE_REGISTERS,
    Lanes,
    aligned,
    bits,
    convert,
    count_true,
    filled,
    four_totals,
    highest,
    load4,
    load8,
    load16,
    load64,
    maximum,
    minimum,
    padded,
    sqrt,
    store,
    total,
    where,
)
from q3dist.engine.layout import Layout
from q3dist.engine.overlaps import CHUNK, add_overlaps, new_overlaps
from q3dist.engine.parts import NOTHING, Call, Part, call
from q3dist.method import Q3Method

RESIDUAL, PRESENT = _CROSS, _PERSONS = range(2)  # the factors, and their sums of products
_CACHED = 5_000  # numbers that fit in the fastest cache beside two rows


class Correlator(NamedTuple):
    min_pair_n: int
    complete: bool
    drops_persons: bool
    kept: Scores  # 1 for a person who counts
    n_kept: Ints  # (1,)
    factors: Singles  # (1 or 2, items, chunk)
    sums: Floats  # (1 or 2, items, items), lower triangles
    overlaps: Floats  # as `Overlaps.sums`, where persons with a gap are left out of a pair
    add_overlaps: Call
    own_sums: Floats  # scratch: one item's column of the overlaps, or the diagonals of `sums`
    item_sums: Floats
    item_scales: Floats  # 0 or NaN for an item that cannot be tested
    varies: Floats
    lane_numbers: Floats
    q3: Singles  # NaN where untested; with eight spare cells
    largest: Floats  # (1,)
    added: Floats  # (1,)
    tested: Ints  # (1,)


def new_correlator(layout: Layout, method: Q3Method, kept: Scores, n_kept: Ints) -> Correlator:
    complete, items = len(layout.skipped) == 0, len(layout.tops)
    width, persons, kinds = padded(items, 8), padded(layout.persons, 64), 1 if complete else 2
    factors = aligned((kinds, padded(width, 16), min(persons, CHUNK) + 16), np.float32)
    overlaps = None if complete or method.gaps == "zero" else new_overlaps(layout)
    return Correlator(
        min_pair_n=method.min_pair_n,
        complete=complete,
        drops_persons=method.extremes == "drop",
        kept=kept,
        n_kept=n_kept,
        factors=factors,
        sums=aligned((kinds, width, width), np.float64),
        overlaps=overlaps.sums if overlaps else np.zeros((0, 0, 0)),
        add_overlaps=add_overlaps.bind(factors[RESIDUAL], layout, overlaps)
        if overlaps
        else NOTHING,
        own_sums=aligned((2, width), np.float64),
        item_sums=aligned(width, np.float64),
        item_scales=aligned(width, np.float64),
        varies=aligned(width, np.float64),
        lane_numbers=np.arange(8.0),
        q3=np.zeros(items * (items - 1) // 2 + 8, np.float32),
        largest=np.zeros(1),
        added=np.zeros(1),
        tested=np.zeros(1, np.int64),
    )


def pair_sizes(work: Correlator, items: int) -> Ints:
    """How many persons stood behind each pair in the last data set."""
    rows, columns = np.tril_indices(items, -1)
    if work.complete:
        return np.full(len(rows), work.n_kept[0])
    return np.array(work.sums[_PERSONS, rows, columns], np.int64)


@bare_step
def _mark_varying(planes: NDArray[np.int64], tops: Ints, work: Correlator) -> None:
    """An item varies if the kept persons used two of its categories."""
    for item in range(len(tops)):
        categories = 0
        for k in range(tops[item] + 1):
            for word in range(planes.shape[2]):
                if planes[k, item >> 3, word, item & 7] & bits(load64(work.kept, 64 * word) > 0):
                    categories += 1
                    break
        work.varies[item] = categories > 1


@inline_step
def _add_tile(factors: Singles, j: int, i: int, size: int, sums: Floats, afresh: bool) -> None:
    """Two rows by four columns, which fit in registers."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = filled(load16(factors, (0, 0)), 0)
    for at in range(0, size, 16):
        a, b = load16(factors, (j, at)), load16(factors, (j + 1, at))
        r0, r1 = load16(factors, (i, at)), load16(factors, (i + 1, at))
        a0, a1, b0, b1 = a0 + a * r0, a1 + a * r1, b0 + b * r0, b1 + b * r1
        if WIDE_REGISTERS:
            r2, r3 = load16(factors, (i + 2, at)), load16(factors, (i + 3, at))
            a2, a3, b2, b3 = a2 + a * r2, a3 + a * r3, b2 + b * r2, b3 + b * r3
    for at in range(0, size if i < j and not WIDE_REGISTERS else 0, 16):
        a, b = load16(factors, (j, at)), load16(factors, (j + 1, at))
        r2, r3 = load16(factors, (i + 2, at)), load16(factors, (i + 3, at))
        a2, a3, b2, b3 = a2 + a * r2, a3 + a * r3, b2 + b * r2, b3 + b * r3
    upper = convert(four_totals(a0, a1, a2, a3), np.float64)
    lower = convert(four_totals(b0, b1, b2, b3), np.float64)
    store(sums, (j, i), upper if afresh else upper + load4(sums, (j, i)))
    store(sums, (j + 1, i), lower if afresh else lower + load4(sums, (j + 1, i)))


@bare_step
def _add_products(factors: Singles, items: int, size: int, sums: Floats, afresh: bool) -> None:
    """Add factors[j] . factors[i] to sums[j, i] for i <= j, by strips that stay in the cache."""
    strip = max(_CACHED // size & ~3, 4)
    for first in range(0, items, strip):
        for j in range(first, items, 2):
            for i in range(first, min(first + strip, j + 2), 4):
                _add_tile(factors, j, i, size, sums, afresh)


@Part
def add_by_persons(row: int, layout: Layout, work: Correlator, fill_residuals: Call) -> None:
    """The sums of the residuals and of their products."""
    # A pair's persons are the same in every replicate, unless some are dropped.
    recount = row == 0 or work.drops_persons
    for item in range(len(work.item_sums)):
        work.item_sums[item] = 0
    for first in range(0, layout.persons, CHUNK):
        size = min(CHUNK, layout.persons - first)
        call(fill_residuals, first)
        for kind in range(len(work.sums) if recount else 1):
            _add_products(work.factors[kind], len(layout.tops), size, work.sums[kind], first == 0)
        if work.add_overlaps:
            call(work.add_overlaps, first)


@inline_step
def _spread(squares: Lanes, added: Lanes, share: Lanes) -> Lanes:
    """The sum of squared deviations, or NaN where it is only rounding error."""
    spread = squares - added * added * share
    return where(spread > 1e-5 * squares + 1e-12, spread, np.nan)


@Part
def correlate(
    row: int, layout: Layout, planes: NDArray[np.int64], work: Correlator, add_up: Call
) -> None:
    """Find every pair's Q3, and their maximum, sum and number."""
    items, sums, scales = len(layout.tops), work.sums, work.item_scales
    overlaps, own, kept = work.overlaps, work.own_sums, work.n_kept[0]
    _mark_varying(planes, layout.tops, work)
    call(add_up, row)
    lane = load8(work.lane_numbers, 0)
    for item in range(items):
        scales[item] = own[1, item] = sums[_CROSS, item, item]
        own[0, item] = sums[-1, item, item]
    for i in range(0, items, 8):
        scale = filled(lane, 1)
        if work.complete:
            scale /= sqrt(_spread(load8(scales, i), load8(work.item_sums, i), scale / kept))
        store(scales, i, where(load8(work.varies, i) * kept >= work.min_pair_n, scale, np.nan))
    largest, added, tested = filled(lane, -np.inf), filled(lane, 0), 0
    for j in range(1, items):
        row_mean = work.item_sums[j] / kept
        for i in range(j if work.add_overlaps else 0):
            own[0, i], own[1, i] = overlaps[0, i, j], overlaps[1, i, j]
        for i in range(0, j, 8):
            cross = load8(sums, (_CROSS, j, i))
            if work.complete:
                q3 = cross - load8(work.item_sums, i) * row_mean
            elif not work.add_overlaps:
                # A gap is a residual of 0, for a person who answered the other item.
                both, row = load8(sums, (_PERSONS, j, i)), filled(cross, work.item_sums[j])
                share = 1 / (load8(own, (0, i)) + own[0, j] - both)
                share = where(both >= work.min_pair_n, share, np.nan)
                column = load8(work.item_sums, i)
                spreads = _spread(filled(row, own[1, j]), row, share)
                spreads *= _spread(load8(own, (1, i)), column, share)
                q3 = (cross - row * column * share) / sqrt(spreads)
            else:
                persons = load8(sums, (_PERSONS, j, i))
                share = where(persons >= work.min_pair_n, 1 / persons, np.nan)
                row, column = load8(own, (0, i)), load8(overlaps, (0, j, i))
                spreads = _spread(load8(own, (1, i)), row, share)
                spreads *= _spread(load8(overlaps, (1, j, i)), column, share)
                q3 = (cross - row * column * share) / sqrt(spreads)
            q3 *= load8(scales, i) * scales[j]
            valid = (lane < j - i) & (q3 > -2)
            q3 = where(valid, minimum(maximum(q3, -1), 1), np.nan)
            store(work.q3, j * (j - 1) // 2 + i, q3)
            largest = maximum(q3, largest)
            added += where(valid, q3, 0)
            tested += count_true(valid)
    work.largest[0], work.added[0], work.tested[0] = highest(largest), total(added), tested

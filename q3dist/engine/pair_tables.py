"""Counts of a data set, and the pairwise conditional likelihood that rests on them.

Item arrays are (categories, padded items), so that eight items fill a vector.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import log
from q3dist.engine.lanes import (
    aligned,
    bits,
    convert,
    count_true,
    filled,
    load8,
    load64,
    maximum,
    padded,
    popcount,
    store,
    total,
    where,
)
from q3dist.engine.layout import Layout
from q3dist.engine.parts import Part

_TINY = 1e-290  # keeps 0 / 0 at 0 for a sum that no pair of used categories gives


class Counts(NamedTuple):
    planes: NDArray[np.int64]  # (categories, items / 8, persons / 64, 8): one bit a person
    categories: Floats  # persons in each category of each item
    totals: NDArray[np.int16]  # each person's score


class PairTables(NamedTuple):
    """The lowest and highest sum of a pair tell nothing about the items, and are left out."""

    tops: Ints
    octet_tops: Ints  # the highest score among each eight items
    sums: Floats  # [s, j, i]: persons whose scores on items i < j add up to s
    margins: Floats  # how often each category stands in `sums`
    ratios: Floats  # scratch: one item's sums over their total weight
    lane_numbers: Ints


def new_counts(layout: Layout) -> Counts:
    categories, width = int(layout.tops.max()) + 1, padded(len(layout.tops), 8)
    words = padded(layout.persons, 64) // 64
    return Counts(
        planes=aligned((categories, width // 8, words, 8), np.int64),
        categories=aligned((categories, width), np.float64),
        totals=aligned(words * 64, np.int16),
    )


def new_pair_tables(tops: Ints) -> PairTables:
    top, width = int(tops.max()), padded(len(tops), 8)
    return PairTables(
        tops=tops,
        octet_tops=np.maximum.reduceat(tops, np.arange(0, len(tops), 8)),
        sums=aligned((2 * top, len(tops), width), np.float64),
        margins=aligned((top + 1, width), np.float64),
        ratios=aligned((2 * top + 1, width), np.float64),
        lane_numbers=np.arange(8),
    )


@Part
def count_responses(_: int, responses: Scores, tops: Ints, counts: Counts) -> None:
    planes, totals = counts.planes, counts.totals
    words = planes.shape[2]
    totals[:] = 0
    for item in range(len(tops)):
        for category in range(tops[item] + 1):
            persons = 0
            for word in range(words):
                chosen = load64(responses, (item, 64 * word)) == category
                planes[category, item >> 3, word, item & 7] = bits(chosen)
                persons += count_true(chosen)
            counts.categories[category, item] = persons
        for at in range(0, 64 * words, 64):
            store(totals, at, load64(totals, at) + maximum(load64(responses, (item, at)), 0))


@inline_step
def _count_pairs(planes: NDArray[np.int64], tables: PairTables, binary: bool) -> None:
    sums, margins = tables.sums, tables.margins
    lane = load8(tables.lane_numbers, 0)
    zero = filled(load8(margins, (0, 0)), 0)
    margins[:] = 0
    for j in range(1, len(tables.tops)):
        top_j = 1 if binary else tables.tops[j]
        for b in range(top_j + 1):
            margin_j = zero
            for i in range(0, j, 8):
                top_i = 1 if binary else tables.octet_tops[i >> 3]
                for a in range(b == 0, top_i + (b < top_j)):
                    both = filled(lane, 0)
                    for word in range(planes.shape[2]):
                        chose_b = planes[b, j >> 3, word, j & 7]
                        both += popcount(load8(planes, (a, i >> 3, word, 0)) & chose_b)
                    cell = where(lane < j - i, convert(both, np.float64), 0)
                    first_of_sum = b == 0 or a == top_i
                    earlier = zero if first_of_sum else load8(sums, (a + b, j, i))
                    store(sums, (a + b, j, i), earlier + cell)
                    store(margins, (a, i), load8(margins, (a, i)) + cell)
                    margin_j += cell
            # Row j's own lane gets nothing else until later rows.
            margins[b, j] += total(margin_j)


@Part
def count_pairs(_: int, planes: NDArray[np.int64], tables: PairTables) -> None:
    if len(tables.margins) == 2:
        _count_pairs(planes, tables, True)
    else:
        _count_pairs(planes, tables, False)


@inline_step
def _expect_pairs(
    weights: Floats, tables: PairTables, expected: Floats, binary: bool, with_log: int
) -> float:
    sums, ratios = tables.sums, tables.ratios
    zero = filled(load8(weights, (0, 0)), 0)
    log_norm = zero
    expected[:] = 0
    for j in range(1, len(tables.tops)):
        top_j = 1 if binary else tables.tops[j]
        for i in range(0, j, 8):
            top_i = 1 if binary else tables.octet_tops[i >> 3]
            for s in range(1, top_i + top_j):
                norm = zero + _TINY
                for a in range(max(0, s - top_j), min(top_i, s) + 1):
                    norm += load8(weights, (a, i)) * weights[s - a, j]
                store(ratios, (s, i), load8(sums, (s, j, i)) / norm)
                if with_log:
                    log_norm += load8(sums, (s, j, i)) * log(norm)
            for a in range(top_i + 1):
                share = load8(expected, (a, i))
                for b in range(a == 0, top_j + (a < top_i)):
                    share += load8(ratios, (a + b, i)) * weights[b, j]
                store(expected, (a, i), share)
        for b in range(top_j + 1):
            share = zero
            for i in range(0, j, 8):
                top_i = 1 if binary else tables.octet_tops[i >> 3]
                for a in range(b == 0, top_i + (b < top_j)):
                    share += load8(ratios, (a + b, i)) * load8(weights, (a, i))
            expected[b, j] += total(share)
    for k in range(len(weights)):
        for i in range(0, weights.shape[1], 8):
            store(expected, (k, i), load8(expected, (k, i)) * load8(weights, (k, i)))
    return float(total(log_norm))


@Part
def expect_pairs(with_log: int, weights: Floats, tables: PairTables, expected: Floats) -> float:
    """Fill in the margins that the weights predict. Return the log normalizer, if asked."""
    if len(weights) == 2:
        return _expect_pairs(weights, tables, expected, True, with_log)
    return _expect_pairs(weights, tables, expected, False, with_log)


@Part
def pair_information(
    _: int, weights: Floats, tables: PairTables, index: Ints, information: Floats
) -> None:
    """Add the negative Hessian in the log-weights, each at its `index`."""
    chances = tables.ratios[:, 0]
    for j in range(1, len(tables.tops)):
        for i in range(j):
            for s in range(1, tables.tops[i] + tables.tops[j]):
                persons = tables.sums[s, j, i]
                if persons == 0:
                    continue
                low = np.uint64(max(0, s - tables.tops[j]))
                high, both = np.uint64(min(tables.tops[i], s) + 1), np.uint64(s)
                norm = _TINY
                for a in range(low, high):
                    chances[a] = weights[a, i] * weights[both - a, j]
                    norm += chances[a]
                scale = 1 / norm
                for a in range(low, high):
                    if chances[a] == 0:
                        continue
                    share = persons * chances[a] * scale
                    row_i = information[np.uint64(index[a, i])]
                    row_j = information[np.uint64(index[both - a, j])]
                    for c in range(low, high):
                        covariance = share * ((a == c) - chances[c] * scale)
                        for column in np.uint64(index[c, i]), np.uint64(index[both - c, j]):
                            row_i[column] += covariance
                            row_j[column] += covariance

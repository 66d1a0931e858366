"""Pairwise conditional maximum likelihood: the chance of each two responses given their sum."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import log
from q3dist.engine.item_tables import Estimator, ItemTables, Sample, Trait, clear
from q3dist.engine.lanes import (
    aligned,
    convert,
    filled,
    load8,
    padded,
    popcount,
    store,
    total,
    where,
)
from q3dist.engine.parts import Part

_TINY = 1e-290  # keeps 0 / 0 at 0 for a sum that no pair of used categories gives


class PairTables(NamedTuple):
    """The lowest and highest sum of a pair tell nothing about the items, and are left out."""

    tops: Ints
    octet_tops: Ints  # the highest score among each eight items
    sums: Floats  # [s, j, i]: persons whose scores on items i < j add up to s
    margins: Floats  # how often each category stands in `sums`
    ratios: Floats  # scratch: one item's sums over their total weight
    lane_numbers: Ints


def pairwise_likelihood(sample: Sample, tables: ItemTables, _: Trait) -> Estimator:
    tops = tables.tops
    top, width = int(tops.max()), padded(len(tops), 8)
    pairs = PairTables(
        tops=tops,
        octet_tops=np.maximum.reduceat(tops, np.arange(0, len(tops), 8)),
        sums=aligned((2 * top, len(tops), width), np.float64),
        margins=aligned((top + 1, width), np.float64),
        ratios=aligned((2 * top + 1, width), np.float64),
        lane_numbers=np.arange(8),
    )
    count, expect = (_count_binary, _expect_binary) if top == 1 else (_count_any, _expect_any)
    return Estimator(
        pairs.margins,
        [count.bind(sample.counts.planes, pairs)],
        expect.bind(tables.weights, pairs, tables.expected),
    )


@inline_step
def _count_pairs(planes: NDArray[np.int64], tables: PairTables, binary: bool) -> None:
    sums, margins = tables.sums, tables.margins
    lane = load8(tables.lane_numbers, 0)
    zero = filled(load8(margins, (0, 0)), 0)
    clear(margins)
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
def _count_binary(_: int, planes: NDArray[np.int64], tables: PairTables) -> None:
    _count_pairs(planes, tables, True)


@Part
def _count_any(_: int, planes: NDArray[np.int64], tables: PairTables) -> None:
    _count_pairs(planes, tables, False)


@inline_step
def _expect_pairs(
    weights: Floats, tables: PairTables, expected: Floats, binary: bool, with_log: int
) -> float:
    sums, ratios = tables.sums, tables.ratios
    zero = filled(load8(weights, (0, 0)), 0)
    log_norm = zero
    clear(expected)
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
def _expect_binary(with_log: int, weights: Floats, tables: PairTables, expected: Floats) -> float:
    return _expect_pairs(weights, tables, expected, True, with_log)


@Part
def _expect_any(with_log: int, weights: Floats, tables: PairTables, expected: Floats) -> float:
    return _expect_pairs(weights, tables, expected, False, with_log)

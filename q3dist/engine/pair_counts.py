"""How often each pair of items has each sum: all that pairwise estimation needs of the data."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import inline_step
from q3dist.engine.counts import as_reals
from q3dist.engine.item_tables import Sample, clear
from q3dist.engine.lanes import (
    WIDE_REGISTERS,
    Lanes,
    aligned,
    constant,
    count_true,
    filled,
    load8,
    load64,
    padded,
    popcount,
    store,
    total,
    where,
)
from q3dist.engine.parts import Call, Part

_NO_SUM = 127  # of a pair with a gap; two scores add up to at most 100


class PairCounts(NamedTuple):
    """The lowest and highest sum of a pair tell nothing about the items, and are left out."""

    tops: Ints
    octet_tops: Ints  # the highest score among each eight items, which stands for all eight
    sums: Floats  # [s, j, i]: persons whose scores on items i < j add up to s
    margins: Floats  # how often each category stands in `sums`
    lane_numbers: Ints


def count_pairs(sample: Sample) -> tuple[PairCounts, Call]:
    """The counts, and the quickest part to fill them for data of this shape."""
    layout, planes = sample.layout, sample.counts.planes
    tops, top, width = layout.tops, int(layout.tops.max()), padded(len(layout.tops), 8)
    pairs = PairCounts(
        tops=tops,
        octet_tops=np.maximum.reduceat(tops, np.arange(0, len(tops), 8)),
        sums=aligned((2 * top, len(tops), width), np.float64),
        margins=aligned((top + 1, width), np.float64),
        lane_numbers=np.arange(8),
    )
    categories, complete = sample.counts.categories, len(layout.skipped) == 0
    if top == 1:
        return pairs, _count_binary.bind(planes, categories, complete, pairs)
    # Bits take a step for each two categories, and whole scores a longer one for each sum.
    words = planes.shape[2]
    if np.mean(tops + 1) * (words + 2) < (9 if WIDE_REGISTERS else 6.5) * words:
        left = aligned(categories.shape, np.float64)
        return pairs, _count_by_bits.bind(planes, categories, complete, left, pairs)
    gaps = np.repeat(np.diff(layout.skipped_start), np.diff(layout.pattern_start))
    gaps, scratch = np.trim_zeros(gaps, "b"), aligned(len(sample.counted), np.int8)
    return pairs, _count_by_persons.bind(
        sample.responses, sample.counted, categories, gaps, scratch, pairs
    )


@inline_step
def _both(planes: NDArray[np.int64], a: int, i: int, b: int, j: int) -> Lanes:
    """The persons who chose b on item j, and a on each of the eight items from i on."""
    both = filled(load8(planes, (0, 0, 0, 0)), 0)
    for word in range(planes.shape[2]):
        both += popcount(load8(planes, (a, i >> 3, word, 0)) & planes[b, j >> 3, word, j & 7])
    return as_reals(both)


@Part
def _count_binary(
    _: int, planes: NDArray[np.int64], categories: Floats, complete: bool, pairs: PairCounts
) -> None:
    margins, lane = pairs.margins, load8(pairs.lane_numbers, 0)
    clear(margins)
    for j in range(1, len(pairs.tops)):
        failed = solved = filled(load8(margins, (0, 0)), 0)
        for i in range(0, j, 8):
            only_i = _both(planes, constant(1), i, constant(0), j)
            if complete:
                only_j = only_i + categories[1, j] - load8(categories, (1, i))
            else:
                only_j = _both(planes, constant(0), i, constant(1), j)
            only_i, only_j = where(lane < j - i, only_i, 0), where(lane < j - i, only_j, 0)
            store(pairs.sums, (1, j, i), only_i + only_j)
            store(margins, (0, i), load8(margins, (0, i)) + only_j)
            store(margins, (1, i), load8(margins, (1, i)) + only_i)
            failed, solved = failed + only_i, solved + only_j
        margins[0, j] += total(failed)
        margins[1, j] += total(solved)


@Part
def _count_by_bits(
    _: int,
    planes: NDArray[np.int64],
    categories: Floats,
    complete: bool,
    left: Floats,
    pairs: PairCounts,
) -> None:
    """In complete data, a pair's table gets one row and column from what its totals leave."""
    sums, margins, lane = pairs.sums, pairs.margins, load8(pairs.lane_numbers, 0)
    zero = filled(load8(margins, (0, 0)), 0)
    clear(margins)
    for j in range(1, len(pairs.tops)):
        top_j = pairs.tops[j]
        for b in range(top_j + 1):
            margin_j = zero
            for i in range(0, j, 8):
                top_i, left_of_b = pairs.octet_tops[i >> 3], filled(zero, categories[b, j])
                for a in range(top_i, -1, -1):
                    left_of_a = load8(left if b else categories, (a, i))
                    if complete and (a == 0 or b == top_j):
                        cell = left_of_a if b == top_j else left_of_b
                    else:
                        cell = _both(planes, a, i, b, j)
                    left_of_b -= cell
                    store(left, (a, i), left_of_a - cell)
                    if a + b == 0 or a + b == top_i + top_j:
                        continue
                    cell = where(lane < j - i, cell, 0)
                    first_of_sum = b == 0 or a == top_i
                    earlier = zero if first_of_sum else load8(sums, (a + b, j, i))
                    store(sums, (a + b, j, i), earlier + cell)
                    store(margins, (a, i), load8(margins, (a, i)) + cell)
                    margin_j += cell
            # Row j's own lane gets nothing else until later rows.
            margins[b, j] += total(margin_j)


@inline_step
def _count_equal(person_sums: Scores, value: int) -> int:
    persons = 0
    for at in range(0, len(person_sums), 64):
        persons += count_true(load64(person_sums, at) == value)
    return persons


@Part
def _count_by_persons(
    _: int,
    responses: Scores,
    counted: Scores,
    categories: Floats,
    gaps: Ints,
    person_sums: Scores,
    pairs: PairCounts,
) -> None:
    """`gaps` is the number of items that each person skipped, up to the last who skipped any."""
    margins = pairs.margins
    for k in range(len(margins)):
        for i in range(0, margins.shape[1], 8):
            store(margins, (k, i), load8(categories, (k, i)) * (len(pairs.tops) - 1))
    for j, top_j in enumerate(pairs.tops):
        for person in range(len(gaps)):
            score = responses[j, person]
            if score >= 0:
                margins[np.uint64(score), j] -= gaps[person] * counted[person]
        for i in range(j):
            for at in range(0, len(counted), 64):
                first, second = load64(responses, (i, at)), load64(responses, (j, at))
                paired = ((first | second) >= 0) & (load64(counted, at) > 0)
                store(person_sums, at, where(paired, first + second, _NO_SUM))
            top_i = pairs.octet_tops[i >> 3]
            for s in range(1, top_i + top_j):
                pairs.sums[np.uint64(s), j, i] = _count_equal(person_sums, s)
            lowest, highest = (
                _count_equal(person_sums, constant(0)),
                _count_equal(person_sums, top_i + top_j),
            )
            for item, top in (i, top_i), (j, top_j):
                margins[0, item] -= lowest
                margins[top, item] -= highest

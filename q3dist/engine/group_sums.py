"""Sums of products of raw residuals for complete dichotomous data, with no residual computed.

Persons with one total share their expected scores E. With S such a group's successes and n its
size, the sum for two items is the number who solved both, less A_i E_j + A_j E_i over the groups,
where A = S - n E / 2.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.compiling import inline_step
from q3dist.engine.correlate import RESIDUAL, Correlator
from q3dist.engine.counts import Counts, as_reals
from q3dist.engine.extremes import Extremes
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    bits,
    count_bits,
    filled,
    load8,
    load64,
    popcount,
    store,
)
from q3dist.engine.layout import Layout
from q3dist.engine.moments import Reals
from q3dist.engine.parts import Call, Part
from q3dist.engine.persons import Persons

# Outside these, the products of the residuals themselves are as quick.
_LEAST_PERSONS_AN_ITEM, _MOST_ITEMS = 6, 200


class _Counted(NamedTuple):
    """The persons whose pairs the item estimator has counted already."""

    persons: Ints  # one bit each
    categories: Floats
    differing: Floats  # [j, i]: those who solved just one of the items i < j


class _Scratch(NamedTuple):
    kept: Ints  # one bit a person
    words: Ints  # those that have a chosen person
    chosen: Ints  # their bits
    expected: Floats  # (groups in use, padded items): E
    halfway: Floats  # A


def suits_group_sums(layout: Layout) -> bool:
    is_large = len(layout.tops) <= min(layout.persons // _LEAST_PERSONS_AN_ITEM, _MOST_ITEMS)
    return is_large and layout.tops.max() == 1 and len(layout.skipped) == 0


def bind_group_sums(
    counts: Counts, sample: Extremes, pair_sums: Floats | None, persons: Persons, work: Correlator
) -> Call:
    """`pair_sums` are those of `PairCounts` in the `sample`, if the estimator has them."""
    items, width = sample.ends.shape[1], len(work.item_sums)
    words = [np.zeros_like(sample.kept_bits) for _ in range(4)]
    if pair_sums is None:
        counted = _Counted(words[3], np.zeros((2, width)), np.zeros((items, width)))
    else:
        counted = _Counted(sample.kept_bits, sample.counts.categories, pair_sums[1])
    tables = (aligned((items + 1, width), np.float64) for _ in range(2))
    scratch = _Scratch(words[0], words[1], words[2], *tables)
    return _add_by_groups.bind(counts, counted, persons.weights, persons.odds, scratch, work)


@inline_step
def _choose(persons: int, word: int, listed: int, scratch: _Scratch) -> int:
    """List a word unless it is empty, without a branch. Returns the list's new length."""
    scratch.words[np.uint64(listed)], scratch.chosen[np.uint64(listed)] = word, persons
    return listed + (persons != 0)


@inline_step
def _successes(counts: Counts, item: int, listed: int, scratch: _Scratch) -> Lanes:
    """Of the chosen persons, on eight items."""
    added = filled(load8(counts.planes, (0, 0, 0, 0)), 0)
    for at in range(np.uint64(listed)):
        solved = load8(counts.planes, (1, item >> 3, scratch.words[at], 0))
        added += popcount(solved & scratch.chosen[at])
    return as_reals(added)


@Part
def _add_by_groups(
    _: int,
    counts: Counts,
    counted: _Counted,
    weights: Reals,
    odds: Reals,
    scratch: _Scratch,
    work: Correlator,
) -> None:
    kept, expected, halfway = scratch.kept, scratch.expected, scratch.halfway
    items, zero = len(expected) - 1, filled(load8(expected, (0, 0)), 0)
    for word in range(len(kept)):
        kept[word] = bits(load64(work.kept, 64 * word) > 0)
    for item in range(0, items, 8):
        store(work.item_sums, item, zero)
    used = size = 0
    for score in range(items + 1):
        size = listed = 0
        for word in range(len(kept)):
            persons = bits(load64(counts.totals, 64 * word) == score) & kept[word]
            size, listed = size + count_bits(persons), _choose(persons, word, listed, scratch)
        for item in range(0, items if size else 0, 8):
            solving = filled(zero, load8(weights, (1, item))) * odds[score]
            mean = solving / (solving + load8(weights, (0, item)) + 1e-300)
            successes = _successes(counts, item, listed, scratch)
            store(expected, (used, item), mean)
            store(halfway, (used, item), successes - mean * (size / 2))
            store(work.item_sums, item, load8(work.item_sums, item) + successes - mean * size)
        used += size > 0
    solved_all, others = size, 0
    for word in range(len(kept)):
        totals = load64(counts.totals, 64 * word)
        kept[word] &= bits((totals > 0) & (totals < items)) & ~counted.persons[word]
        others |= kept[word]
    for j in range(np.uint64(items)):
        listed = 0
        for word in range(len(kept) if others else 0):
            persons = counts.planes[1, j >> 3, word, j & 7] & kept[word]
            listed = _choose(persons, word, listed, scratch)
        for i in range(0, np.int64(j) + 1, 8):
            either = load8(counted.categories, (1, i)) + counted.categories[1, j]
            both = (either - load8(counted.differing, (j, i))) / 2 + solved_all
            one, other = both + _successes(counts, i, listed, scratch), zero
            for group in range(np.uint64(used)):
                one -= load8(halfway, (group, i)) * expected[group, j]
                other += load8(expected, (group, i)) * halfway[group, j]
            store(work.sums, (RESIDUAL, j, i), one - other)

"""Who chose which category, as bits, and the totals that follow from it.

Item arrays are (categories, padded items), so that eight items fill a vector.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import inline_step
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    bits,
    count_true,
    filled,
    load64,
    maximum,
    padded,
    reinterpret,
    store,
    where,
)
from q3dist.engine.layout import Layout
from q3dist.engine.parts import Part


class Counts(NamedTuple):
    planes: NDArray[np.int64]  # (categories, items / 8, persons / 64, 8): one bit a person
    categories: Floats  # persons in each category of each item
    totals: NDArray[np.int16]  # each person's score


def new_counts(layout: Layout) -> Counts:
    categories, width = int(layout.tops.max()) + 1, padded(len(layout.tops), 8)
    words = padded(layout.persons, 64) // 64
    return Counts(
        planes=aligned((categories, width // 8, words, 8), np.int64),
        categories=aligned((categories, width), np.float64),
        totals=aligned(words * 64, np.int16),
    )


@inline_step
def as_reals(persons: Lanes) -> Lanes:
    """64-bit counts as doubles. AVX2 cannot convert them, but can put them under an exponent."""
    return reinterpret(persons | (1023 + 52) << 52, np.float64) - 2.0**52


@Part
def count_responses(_: int, responses: Scores, tops: Ints, counts: Counts) -> None:
    planes, totals = counts.planes, counts.totals
    words, in_a_byte = planes.shape[2], 127 // (len(planes) - 1)
    for item in range(len(tops)):
        for category in range(tops[item] + 1):
            persons = 0
            for word in range(words):
                chosen = load64(responses, (item, 64 * word)) == category
                planes[category, item >> 3, word, item & 7] = bits(chosen)
                persons += count_true(chosen)
            counts.categories[category, item] = persons
    for at in range(0, 64 * words, 64):
        added = load64(totals, at) * 0
        for first in range(0, len(tops), in_a_byte):
            some = filled(load64(responses, (0, at)), 0)
            for item in range(first, min(first + in_a_byte, len(tops))):
                some += maximum(load64(responses, (item, at)), 0)
            added += some
        store(totals, at, added)


@Part
def close_up(_: int, responses: Scores, tops: Ints, used: Floats, closed: Scores) -> None:
    """Copy the responses, moving the categories above an unused inner one down."""
    for item in range(len(tops)):
        lowest = 0
        while lowest < tops[item] and used[lowest, item] == 0:
            lowest += 1
        for at in range(0, responses.shape[1], 64):
            score = load64(responses, (item, at))
            for k in range(tops[item] - 1, lowest, -1):
                if used[k, item] == 0:
                    score = where(score > k, score - 1, score)
            store(closed, (item, at), score)

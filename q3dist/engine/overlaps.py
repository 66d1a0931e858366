"""Each item's residual sums over the persons who answered each other item.

With gaps, every pair has its own means and variances. Adding up only the persons who skipped an
item, or only those who answered it if they are fewer, costs far less than products with a mask.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints, Singles
from q3dist.engine.compiling import inline_step
from q3dist.engine.lanes import (
    aligned,
    filled,
    interleave_high,
    interleave_low,
    load16,
    padded,
    store,
)
from q3dist.engine.layout import Layout, person_patterns, run_starts
from q3dist.engine.parts import Part

CHUNK = 1024  # persons at a time: they stay in cache, and single-precision sums stay short


class Overlaps(NamedTuple):
    listed: NDArray[np.uint16]  # persons, counted from their chunk's first
    listed_start: Ints  # (chunks x items + 1,)
    lists_skippers: Flags  # (chunks x items,); otherwise those who answered are listed
    by_person: Singles  # (chunk, 16): sixteen items' residuals
    scratch: Singles
    sums: Floats  # [sum or sum of squares, i, j]: of item j's residuals, where i was answered


def new_overlaps(layout: Layout) -> Overlaps:
    items = len(layout.tops)
    patterns = person_patterns(layout)
    listed, lengths, skippers = [], [], []
    for first in range(0, layout.persons, CHUNK):
        answered = layout.answered[patterns[first : first + CHUNK]].T
        skippers.append(answered.mean(axis=1) > 0.5)
        chosen = answered != skippers[-1][:, None]
        listed.append(np.nonzero(chosen)[1].astype(np.uint16))
        lengths.append(chosen.sum(axis=1))
    width = padded(items, 16)
    return Overlaps(
        listed=np.concatenate(listed),
        listed_start=run_starts(np.concatenate(lengths)),
        lists_skippers=np.concatenate(skippers),
        by_person=aligned((CHUNK, 16), np.float32),
        scratch=aligned((2, 16, 16), np.float32),
        sums=aligned((2, width, width), np.float64),
    )


@inline_step
def _shuffle(source: Singles, row: int, column: int, target: Singles, first: int) -> None:
    """A perfect shuffle of a 16 x 16 tile. Four of them transpose it."""
    for at in range(8):
        upper, lower = load16(source, (row + at, column)), load16(source, (row + at + 8, column))
        store(target, (first + 2 * at, 0), interleave_low(upper, lower))
        store(target, (first + 2 * at + 1, 0), interleave_high(upper, lower))


@Part
def add_overlaps(first: int, residuals: Singles, layout: Layout, work: Overlaps) -> None:
    """Add the (items, persons) residuals of the chunk from `first` on. Unanswered ones are 0."""
    items, chunk, size = len(layout.tops), first // CHUNK, min(CHUNK, layout.persons - first)
    by_person, one, other = work.by_person, work.scratch[0], work.scratch[1]
    zero = filled(load16(one, (0, 0)), 0)
    for j in range(0, items, 16):
        all_added = all_squares = zero
        for person in range(0, size, 16):
            _shuffle(residuals, j, person, one, 0)
            _shuffle(one, 0, 0, other, 0)
            _shuffle(other, 0, 0, one, 0)
            _shuffle(one, 0, 0, by_person, person)
            added = squares = zero
            for at in range(person, person + 16):
                residual = load16(by_person, (at, 0))
                added, squares = added + residual, squares + residual * residual
            all_added, all_squares = all_added + added, all_squares + squares
        for i in range(items):
            own = chunk * items + i
            added = squares = zero
            for position in range(work.listed_start[own], work.listed_start[own + 1]):
                residual = load16(by_person, (work.listed[np.uint64(position)], 0))
                added, squares = added + residual, squares + residual * residual
            if work.lists_skippers[own]:
                added, squares = all_added - added, all_squares - squares
            so_far = min(chunk, 1)
            store(work.sums, (0, i, j), load16(work.sums, (0, i, j)) * so_far + added)
            store(work.sums, (1, i, j), load16(work.sums, (1, i, j)) * so_far + squares)

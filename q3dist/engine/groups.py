"""Persons who share their answered items and total score, and so their estimate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.lanes import aligned, padded
from q3dist.engine.layout import Layout, run_starts
from q3dist.engine.parts import Part


class ScoreGroups(NamedTuple):
    """A common pattern has one group for every score; a rare one has one for every person."""

    start: Ints  # (patterns + 1,) each pattern's first group
    pattern_tops: Ints  # each pattern's highest score
    answered: Scores  # (groups / 16 + 1, items, 16); the last is scratch
    scores: Floats
    sizes: Floats  # filled by `count_groups`
    of_person: NDArray[np.uint32]


def new_score_groups(layout: Layout) -> ScoreGroups:
    items = len(layout.tops)
    pattern_tops = np.sum(
        np.broadcast_to(layout.tops, layout.answered.shape), axis=1, where=layout.answered
    )
    lengths = np.minimum(np.diff(layout.pattern_start), pattern_tops + 1)
    start = run_starts(lengths)
    width = padded(int(start[-1]), 16)
    answered = np.zeros((width + 16, items), np.int8)
    answered[: start[-1]] = np.repeat(layout.answered, lengths, axis=0)
    scores = aligned(width, np.float64)
    scores[: start[-1]] = np.arange(start[-1]) - np.repeat(start[:-1], lengths)
    return ScoreGroups(
        start=start,
        pattern_tops=pattern_tops,
        answered=np.ascontiguousarray(answered.reshape(-1, 16, items).transpose(0, 2, 1)),
        scores=scores,
        sizes=aligned(width, np.float64),
        of_person=np.zeros(padded(layout.persons, 16), np.uint32),
    )


@Part
def assign_groups(_: int, layout: Layout, totals: NDArray[np.int16], groups: ScoreGroups) -> None:
    for pattern in range(len(layout.answered)):
        first, last = layout.pattern_start[pattern], layout.pattern_start[pattern + 1]
        group = groups.start[pattern]
        if last - first > groups.pattern_tops[pattern]:
            for person in range(np.uint64(first), np.uint64(last)):
                groups.of_person[person] = group + totals[person]
        else:
            for member in range(last - first):
                groups.of_person[first + member] = group + member
                groups.scores[group + member] = totals[first + member]


@Part
def count_groups(_: int, counted: Scores, groups: ScoreGroups) -> None:
    """Find the groups' sizes. `counted` is 1 for a person who counts."""
    for group in range(len(groups.sizes)):
        groups.sizes[group] = 0
    for person in range(len(groups.of_person)):
        groups.sizes[groups.of_person[person]] += counted[person]

"""Who answered what: the part of a data set that is the same in every replicate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import MISSING, Flags, Ints, Scores, distinct_rows, places_in
from q3dist.engine.lanes import aligned, padded


class Layout(NamedTuple):
    """Persons in runs that share a pattern of answered items."""

    persons: int
    tops: Ints  # (items,) each item's highest score
    answered: Flags  # (patterns, items)
    pattern_start: Ints  # (patterns + 1,) the first person of each run
    skipped: NDArray[np.int16]  # the patterns' unanswered items, end to end
    skipped_start: Ints  # (patterns + 1,)

    def repeated(self, times: int) -> "Layout":
        """The layout with every person `times` over."""
        return self._replace(persons=self.persons * times, pattern_start=self.pattern_start * times)


def make_layout(tops: Ints, answered: Flags, sizes: Ints) -> Layout:
    """The layout of `sizes[p]` persons for each row p of `answered`."""
    skipped = ~answered
    item_numbers = np.broadcast_to(np.arange(len(tops), dtype=np.int16), answered.shape)
    return Layout(
        persons=int(sizes.sum()),
        tops=np.array(tops, np.int64),
        answered=np.array(answered, order="C"),
        pattern_start=run_starts(sizes),
        skipped=item_numbers[skipped],
        skipped_start=run_starts(skipped.sum(axis=1)),
    )


def complete_layout(tops: Ints, persons: int) -> Layout:
    return make_layout(tops, np.ones((1, len(tops)), bool), np.array([persons]))


def run_starts(lengths: Ints) -> Ints:
    """Where each of some consecutive runs starts, and where the last ends."""
    return np.concatenate(([0], np.cumsum(lengths))).astype(np.int64)


def sort_persons(scores: Scores, tops: Ints) -> tuple[Layout, Ints]:
    """The layout of (persons, items) scores, and the order of persons that it assumes.

    The order depends on patterns and totals alone, so shuffling rows changes no bootstrap.
    """
    answered = scores != MISSING
    first, pattern = distinct_rows(np.packbits(answered, axis=1))
    # Equally long patterns in a row keep the kernels' branches predictable.
    by_length = np.argsort(answered[first].sum(axis=1), kind="stable")
    # Numpy sorts 16-bit keys in linear time.
    ranks = places_in(by_length).astype(np.min_scalar_type(len(first)))
    totals = np.einsum("pi->p", np.maximum(scores, 0), dtype=np.int16, casting="same_kind")
    order = np.lexsort((totals, ranks[pattern]))
    return make_layout(tops, answered[first[by_length]], np.bincount(pattern)[by_length]), order


def person_patterns(layout: Layout) -> Ints:
    """The number of each person's pattern."""
    return np.repeat(np.arange(len(layout.answered)), np.diff(layout.pattern_start))


class PersonGroups(NamedTuple):
    """Persons who share their answered items and total score, by pattern and then rising total."""

    pattern: Ints
    totals: Ints
    sizes: Ints
    first: Ints  # one person of each group, numbered in the order of the data
    of_person: Ints  # each person's group, in the order of the data


def group_persons(layout: Layout, order: Ints, totals: Ints) -> PersonGroups:
    """The groups of persons sorted by `sort_persons`, whose `totals` are in that order too."""
    patterns = person_patterns(layout)
    starts = (np.diff(patterns, prepend=-1) != 0) | (np.diff(totals, prepend=-1) != 0)
    of_sorted = np.cumsum(starts) - 1
    return PersonGroups(
        pattern=patterns[starts],
        totals=totals[starts],
        sizes=np.bincount(of_sorted),
        first=order[starts],
        of_person=of_sorted[places_in(order)],
    )


def blank_responses(layout: Layout) -> Scores:
    """The kernels' data set, (items, padded persons): 0 where answered, else missing."""
    # An odd number of cache lines a row keeps columns from crowding into a few cache sets.
    responses = aligned((len(layout.tops), padded(layout.persons, 64) | 64), np.int8)
    responses[:] = MISSING
    answered = np.repeat(layout.answered.T, np.diff(layout.pattern_start), axis=1)
    responses[:, : layout.persons] += answered
    return responses

"""Items whose answer decides whether others are asked, as in "if no, go to question 9"."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import MISSING, Ints, Scores

_CELLS_AT_ONCE = 2**22
_STRAY_SHARE = 0.1  # of the expected answers: some persons ignore the instruction to skip
_FEWEST_SKIPS = 25  # expected answers that are absent; chance alone gives far fewer
_FEWEST_FREE = 3


class Filters(NamedTuple):
    questions: Ints
    follow_ups: Ints


def find_filter_items(scores: Scores, tops: Ints) -> Filters:
    """The items with a score after which another item is skipped, while other scores lead to it.

    A person's pattern of answered items gives away part of such a response, so the generator must
    not redraw it. None is returned if holding them would leave too little to redraw.
    """
    skippable = np.flatnonzero((scores == MISSING).sum(axis=0) >= _FEWEST_SKIPS)
    if len(skippable) == 0:
        return Filters(skippable, skippable)
    item_of = np.repeat(np.arange(len(tops)), tops + 1)
    first_row = np.flatnonzero(np.diff(item_of, prepend=-1))
    score_of = (np.arange(len(item_of)) - first_row[item_of]).astype(np.int8)
    chose, went_on = np.zeros((len(item_of), 1)), np.zeros((len(item_of), len(skippable)))
    step = _CELLS_AT_ONCE // len(item_of)
    for first in range(0, len(scores), step):
        part = scores[first : first + step]
        chosen = (part[:, item_of] == score_of).astype(np.float32).T
        chose += chosen.sum(axis=1, keepdims=True)
        went_on += chosen @ (part[:, skippable] != MISSING).astype(np.float32)
    others_chose, others_went_on = (
        np.add.reduceat(counts, first_row)[item_of] - counts for counts in (chose, went_on)
    )
    expected = chose * others_went_on / np.maximum(others_chose, 1)
    closes = (went_on <= _STRAY_SHARE * expected) & (
        np.minimum(expected, others_went_on) >= _FEWEST_SKIPS
    )
    questions = np.unique(item_of[closes.any(axis=1)])
    if len(tops) - len(questions) < _FEWEST_FREE:
        return Filters(questions[:0], questions[:0])
    return Filters(questions, skippable[closes.any(axis=0)])

"""Whether the items form one test: linked by persons, and running the same way."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.errors import InputError, Message, Setting
from q3dist.wording import listing

_DIRECTION_CELLS = 400_000  # evenly spaced rows with so many answers settle a sign
_DIRECTION_Z = 2.5  # of an item-rest correlation
_COHERENT_Z = 2.5
_SUSPECT_Z = 1.0
_MAX_TURNS = 40
_CELLS_AT_ONCE = 4_000_000


def check_linked(scores: Scores, items: Sequence[str]) -> None:
    """Refuse items that fall into groups with no person in common."""
    if (scores[:1_000] > MISSING).all(axis=1).any():
        return
    # A person links every item answered to the first of them.
    linked = np.eye(len(items), dtype=bool)
    step = max(1, _CELLS_AT_ONCE // len(items))
    for start in range(0, len(scores), step):
        answered = scores[start : start + step] > MISSING
        first = answered.argmax(axis=1)
        for item in np.unique(first):
            linked[item] |= answered[first == item].any(axis=0)
    linked |= linked.T
    groups, unseen = [], np.ones(len(items), dtype=bool)
    while unseen.any():
        before = unseen.copy()
        reached = np.arange(len(items)) == unseen.argmax()
        while reached.any():
            unseen &= ~reached
            reached = linked[reached].any(axis=0) & unseen
        groups.append(f"[{listing(compress(items, before & ~unseen))}]")
    if len(groups) > 1:
        raise InputError(
            f"The items fall into {len(groups)} unlinked groups: {listing(groups)}. Nobody "
            "answered items from more than one, so they cannot be put on one scale. ",
            Message("Analyze each group by itself, with the option ", Setting("items"), "."),
        )


def find_reversed(scores: Scores) -> Ints:
    """The items that clearly run against the rest.

    The worst item is turned round and the rest are judged again, because several reversed items
    cancel the others in the rest score.
    """
    answered = float((scores[:: 1 + len(scores) // 1_000] > MISSING).mean())
    sample = scores[:: 1 + int(scores.size * max(answered, 0.02)) // _DIRECTION_CELLS]
    persons, items = np.nonzero(sample > MISSING)
    n_persons, n_items = sample.shape
    values = sample[persons, items].astype(np.float64)
    counts = np.bincount(items, minlength=n_items).clip(min=1)
    values -= (np.bincount(items, values, n_items) / counts)[items]
    squares = np.bincount(items, values**2, n_items)
    signs = np.ones(n_items)

    def z_scores() -> Floats:
        signed = values * signs[items]
        rest = np.bincount(persons, signed, n_persons)[persons] - signed
        spread = np.sqrt(squares * np.bincount(items, rest**2, n_items) / counts)
        return np.asarray(np.bincount(items, signed * rest, n_items) / spread.clip(min=1e-9))

    z = z_scores()
    if z.min() > -_SUSPECT_Z and z.mean() > _COHERENT_Z:
        return np.empty(0, dtype=np.int64)
    for _ in range(_MAX_TURNS):
        if z.min() >= 0:
            break
        worst = np.argsort(z)[: 1 + 2 * n_items // _MAX_TURNS]
        signs[worst[z[worst] < 0]] *= -1
        z = z_scores()
    if 2 * np.count_nonzero(signs < 0) > n_items:
        signs = -signs
    # Turning items round finds some agreement even in noise; then no direction can be told.
    is_coherent = np.median(z) > _COHERENT_Z
    return np.flatnonzero((signs < 0) & (z > _DIRECTION_Z) & is_coherent)

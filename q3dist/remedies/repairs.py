"""The ways to repair dependent pairs: delete an item of each, or merge them into summed items."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from q3dist import limits
from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores
from q3dist.errors import InputError
from q3dist.responses.coherence import check_linked
from q3dist.responses.model import Responses
from q3dist.wording import counted, listing

Kind = Literal["original", "deletion", "merged"]
Pairs = Sequence[tuple[int, int]]
ItemSets = Sequence[tuple[int, ...]]

MOST_DELETIONS = 256


class Repair(NamedTuple):
    """A version of the scale. Each of its items is the sum of some original items, or just one."""

    name: str
    kind: Kind
    items: tuple[str, ...]
    members: tuple[tuple[int, ...], ...]

    def scores(self, responses: Responses) -> Scores:
        """One row for each original person. A sum with a missing part is missing."""
        scores = responses.scores.take([members[0] for members in self.members], axis=1)
        for at, members in enumerate(self.members):
            if len(members) > 1:
                parts = responses.scores[:, members]
                scores[:, at] = np.where((parts == MISSING).any(axis=1), MISSING, parts.sum(axis=1))
        return scores

    def max_scores(self, responses: Responses) -> Ints:
        return np.array([responses.max_scores[list(members)].sum() for members in self.members])

    def apply(self, responses: Responses) -> tuple[Responses, Flags]:
        """The repaired responses, and which persons still have an answer.

        Raises
        ------
        InputError
            If the result is no scale that can be analyzed.
        """
        if self.kind == "original":
            return responses, np.ones(len(responses.scores), bool)
        if len(self.items) < limits.MIN_ITEMS:
            left = counted(len(self.items), "item")
            raise InputError(f"It leaves {left}, and at least {limits.MIN_ITEMS} are needed.")
        tops = self.max_scores(responses)
        if tops.max() >= limits.MAX_CATEGORIES:
            raise InputError(
                f"The sum of {counted(len(self.members[tops.argmax()]), 'item')} has "
                f"{tops.max() + 1} categories; the limit is {limits.MAX_CATEGORIES}."
            )
        scores = self.scores(responses)
        answered = scores != MISSING
        for name, column, who in zip(self.items, scores.T, answered.T, strict=True):
            if not who.any():
                raise InputError(f"Nobody answered all the parts of {name}.")
            if column[who].min() == column.max():
                raise InputError(f"The sum {name} does not vary.")
        kept = answered.any(axis=1)
        check_linked(scores[kept], self.items)
        rows = responses.rows if kept.all() else list(compress(responses.rows, kept))
        return Responses(scores[kept], self.items, tops, rows, source=responses.source), kept


def unchanged(items: Sequence[str]) -> Repair:
    return Repair("original", "original", tuple(items), tuple((at,) for at in range(len(items))))


def merging(responses: Responses, item_sets: ItemSets) -> Repair:
    """Sum each set of items; sets that share an item make one sum."""
    items, taken = responses.items, responses.other_columns
    group_of = np.arange(len(items))
    for item_set in item_sets:
        joined = group_of[list(item_set)]
        group_of[np.isin(group_of, joined)] = joined.min()
    members = tuple(tuple(np.flatnonzero(group_of == at).tolist()) for at in np.unique(group_of))
    names, in_use = [], {name.casefold() for name in (*items, *taken)}
    for group in members:
        name = "+".join(items[member] for member in group)
        while len(group) > 1 and name.casefold() in in_use:
            name += " (sum)"
        in_use.add(name.casefold())
        names.append(name)
    return Repair("merged", "merged", tuple(names), members)


def deletions(
    items: Sequence[str], pairs: Pairs, misfit: Floats, most: int
) -> tuple[list[Repair], int | None]:
    """The ways to break every pair without deleting an item needlessly, and how many there are.

    Returns the `most` that delete the fewest items, and among those the items with the greatest
    `misfit`. Past `MOST_DELETIONS` ways the search keeps only the best so far, and counts None.
    """
    partners: dict[int, set[int]] = {item: set() for pair in pairs for item in pair}
    weight = np.nan_to_num(misfit).tolist()

    def preference(deleted: frozenset[int]) -> tuple[int, float, list[int]]:
        in_order = sorted(deleted)
        return len(deleted), -sum(weight[item] for item in in_order), in_order

    def also_without(deleted: frozenset[int], item: int) -> frozenset[int]:
        more = {*deleted, item}
        for partner in sorted(partners[item] & deleted):
            if partners[partner] <= more:
                more.remove(partner)
        return frozenset(more)

    ways: set[frozenset[int]] = {frozenset()}
    complete = True
    for first, second in sorted(pairs):
        partners[first].add(second)
        partners[second].add(first)
        failing = {deleted for deleted in ways if first not in deleted and second not in deleted}
        ways -= failing
        ways |= {also_without(deleted, item) for deleted in failing for item in (first, second)}
        if len(ways) > MOST_DELETIONS:
            ways, complete = set(sorted(ways, key=preference)[:MOST_DELETIONS]), False
    repairs = []
    for deleted in sorted(sorted(ways, key=preference)[:most], key=sorted):
        kept = [at for at in range(len(items)) if at not in deleted]
        name = "without " + listing((items[at] for at in sorted(deleted)), len(deleted))
        members = tuple((at,) for at in kept)
        repairs.append(Repair(name, "deletion", tuple(items[at] for at in kept), members))
    return repairs, len(ways) if complete else None

"""Turns the items' codes into scores from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from q3dist.arrays import MISSING, Flags, Scores
from q3dist.errors import InputError
from q3dist.formats.columns import Column
from q3dist.formats.tables import Table
from q3dist.limits import MAX_THRESHOLDS
from q3dist.responses.checks import check_categories

Declared = Mapping[int, tuple[int, int]]

_ROWS_AT_ONCE = 4_096  # transposing by blocks stays in the cache


@dataclass(frozen=True)
class Item:
    """A column with its range of codes and its direction."""

    name: str
    column: Column
    low: int
    high: int
    is_reversed: bool

    def score_of_cells(self) -> Scores:
        """The score of each distinct cell."""
        numbers = self.column.numbers
        scores = self.high - numbers if self.is_reversed else numbers - self.low
        valid = (numbers >= self.low) & (numbers <= self.high)
        return np.where(valid, scores, MISSING).astype(np.int8)

    def unused_codes(self) -> list[int]:
        """The codes in the range that nobody chose."""
        return sorted(set(range(self.low, self.high + 1)) - set(map(int, self.column.codes)))


def define_items(
    table: Table, kept: Sequence[int], declared: Declared, reverse: set[int]
) -> list[Item]:
    """Unless declared, an item runs from the lowest code of all items to its own highest."""
    lowest = min((table.columns[i].codes[0] for i in kept if i not in declared), default=0)
    items = []
    for position in kept:
        name, column = table.names[position], table.columns[position]
        low, high = declared.get(position, (int(lowest), int(column.codes[-1])))
        check_categories(name, high - low + 1)
        items.append(Item(name, column, low, high, position in reverse))
    if (thresholds := sum(item.high - item.low for item in items)) > MAX_THRESHOLDS:
        raise InputError(
            f"The items have {thresholds:,} thresholds; the limit is {MAX_THRESHOLDS:,}."
        )
    return items


def score(items: Sequence[Item]) -> tuple[Scores, Flags]:
    """The scores of the rows with any answer, and which rows those are."""
    by_item = np.empty((len(items), len(items[0].column.index)), dtype=np.int8)
    for item, scores in zip(items, by_item, strict=True):
        np.take(item.score_of_cells(), item.column.index, out=scores, mode="clip")
    answered: Flags = by_item.max(axis=0) > MISSING
    by_person = np.empty(by_item.shape[::-1], dtype=np.int8)
    for start in range(0, len(by_person), _ROWS_AT_ONCE):
        by_person[start : start + _ROWS_AT_ONCE] = by_item[:, start : start + _ROWS_AT_ONCE].T
    return (by_person if answered.all() else by_person[answered]), answered

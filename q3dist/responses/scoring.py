"""Turns the items' codes into scores from 0."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from q3dist.arrays import MISSING, Flags, Scores
from q3dist.errors import InputError, Place, Setting
from q3dist.formats.columns import Column
from q3dist.limits import MAX_THRESHOLDS
from q3dist.responses.checks import check_categories
from q3dist.responses.choosing import Choice
from q3dist.wording import code_range

_ROWS_AT_ONCE = 4_096  # transposing by blocks stays in the cache


@dataclass(frozen=True)
class Item:
    """A column with its range of codes and its direction.

    `new_scores` holds the score of each category, after any reversal, if it is rescored.
    """

    name: str
    column: Column
    low: int
    high: int
    is_reversed: bool
    new_scores: tuple[int, ...] = ()

    @property
    def max_score(self) -> int:
        return max(self.new_scores, default=self.high - self.low)

    def score_of_cells(self) -> Scores:
        """The score of each distinct cell."""
        numbers = self.column.numbers
        scores = self.high - numbers if self.is_reversed else numbers - self.low
        valid = (numbers >= self.low) & (numbers <= self.high)
        found = np.where(valid, scores, MISSING).astype(np.int8)
        return np.array([*self.new_scores, MISSING], np.int8)[found] if self.new_scores else found

    def used_scores(self) -> set[int]:
        return set(self.score_of_cells()[self.column.counts > 0].tolist()) - {MISSING}

    def unused_codes(self) -> list[int]:
        """The codes in the range that nobody chose. A rescored item's are its new ones."""
        unused = set(range(self.max_score + 1)) - self.used_scores()
        return sorted(self.low + (self.max_score - x if self.is_reversed else x) for x in unused)


def define_items(
    choice: Choice, reverse: Collection[int], rescore: Mapping[int, tuple[int, ...]]
) -> list[Item]:
    """Unless declared, an item runs from the lowest code of its like to its own highest."""
    columns, lowest = choice.table.columns, dict[str, int]()
    for column in (columns[i] for i in choice.kept if i not in choice.declared):
        lowest[column.coding] = min(int(column.codes[0]), lowest.get(column.coding, 2**62))
    items = []
    for position in choice.kept:
        name, column = choice.name(position), columns[position]
        low, high = choice.declared.get(position) or (lowest[column.coding], int(column.codes[-1]))
        if column.coding == "labels" and position in rescore:
            low = 0
        if column.coding == "labels" and position in reverse:
            high = len(column.value_labels) - 1
        if position in rescore:
            items.append(
                _rescored(Item(name, column, low, high, position in reverse), rescore[position])
            )
        else:
            check_categories(name, high - low + 1)
            items.append(Item(name, column, low, high, position in reverse))
    for scores in set(rescore.values()):
        used = [
            len(x.column.codes)
            for i, x in zip(choice.kept, items, strict=True)
            if rescore.get(i) == scores
        ]
        if len(used) > 3 and max(used) < len(scores) and not choice.declared:
            raise InputError(
                Setting("rescore"),
                f" has {len(scores)} scores, but no item has more than {max(used)} codes. If one "
                "is unused, declare ",
                Setting("codes"),
                ".",
            )
    if (thresholds := sum(item.max_score for item in items)) > MAX_THRESHOLDS:
        raise InputError(
            f"The items have {thresholds:,} thresholds; the limit is {MAX_THRESHOLDS:,}."
        )
    return items


def _rescored(item: Item, scores: tuple[int, ...]) -> Item:
    """The scores are for the codes from the lowest up; or, if they are fewer, for those in use."""
    column, low = item.column, item.low
    if len(scores) <= item.high - low and len(scores) == len(column.codes):
        ranks = low + np.searchsorted(column.codes, column.numbers)
        column = Column(
            column.cells,
            np.where(np.isin(column.numbers, column.codes), ranks, np.nan),
            column.index,
            column.label,
        )
    new = Item(item.name, column, low, low + len(scores) - 1, item.is_reversed, scores)
    if column.codes[-1] > new.high:
        fault = (
            f"has {len(scores)} scores, but {item.name} has the codes {code_range(low, item.high)}."
        )
    elif len(new.used_scores()) < 2:
        fault = f"gives everybody the same score on {item.name}."
    else:
        return new
    by_item = ' To rescore some items only, name them, as in "q1:q4=0,1,1,2".'
    raise InputError(Setting("rescore"), f" {fault}{by_item}", place=Place(column=item.name))


def score(items: Sequence[Item], wrong: Sequence[Flags] | None) -> tuple[Scores, Flags]:
    """The scores of the rows with any answer, and which rows those are.

    `wrong` marks, for each item, the cells without an answer that are scored 0.
    """
    by_item = np.empty((len(items), len(items[0].column.index)), dtype=np.int8)
    for item, scores in zip(items, by_item, strict=True):
        np.take(item.score_of_cells(), item.column.index, out=scores, mode="clip")
    answered: Flags = by_item.max(axis=0) > MISSING
    for item, scores, cells in zip(items, by_item, wrong or (), strict=False):
        scores[cells[item.column.index]] = 0
    by_person = np.empty(by_item.shape[::-1], dtype=np.int8)
    for start in range(0, len(by_person), _ROWS_AT_ONCE):
        by_person[start : start + _ROWS_AT_ONCE] = by_item[:, start : start + _ROWS_AT_ONCE].T
    return (by_person if answered.all() else by_person[answered]), answered

"""Reads a Q3 matrix that another program exported: square, triangular, or a list of pairs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_number
from q3dist.formats.matrix.cells import correlation, filled
from q3dist.formats.matrix.largest import Pair, is_table_23_99, read_largest
from q3dist.formats.matrix.pairs import read_pair_list
from q3dist.formats.matrix.square import read_table
from q3dist.formats.small_table import SUMMARY_LABEL, Row, SmallTable, TableSource, to_rows

_TITLE_LINES = 30


@dataclass(frozen=True, eq=False)
class Q3Matrix:
    """Item names, and their symmetric matrix with NaN on its diagonal.

    Attributes
    ----------
    is_whole
        False for a list of the largest correlations, which lacks pairs and maybe items.
    shows
        The options of `Q3Method` that the file itself states.
    """

    items: tuple[str, ...]
    q3: Floats
    is_whole: bool = True
    shows: dict[str, Any] = field(default_factory=dict)

    @property
    def largest(self) -> float:
        return min(float(np.nanmax(self.q3)), 1)

    @property
    def mean(self) -> float | None:
        upper = np.tri(len(self.items), k=-1, dtype=bool).T
        return float(self.q3[upper].clip(-1, 1).mean()) if self.is_whole else None

    def largest_pairs(self, most: int | None = None, above: float = -2) -> list[Pair]:
        """Both names and the Q3 of the pairs over `above`, strongest first."""
        firsts, seconds = np.nonzero(np.triu(self.q3 > above))
        values = self.q3[firsts, seconds].clip(-1, 1)
        order = np.argsort(-values, kind="stable")[:most]
        return [(self.items[firsts[x]], self.items[seconds[x]], float(values[x])) for x in order]


def read_matrix(source: TableSource, sheet: str | int | None = None) -> Q3Matrix:
    """Read every pair's Q3. Titles, summaries and notes around the table are skipped."""
    table = SmallTable(source, sheet)
    if is_table_23_99(table.lines(head=True)[:_TITLE_LINES]):
        return _of_largest(*read_largest(table.lines()))
    rows = table.rows(sections=("Q3.matr", "q3.matrix"))
    if all(sum(correlation(cell) is not None for cell in row.cells) < 2 for row in rows):
        # Pasted text: a title or labels with commas can hide that spaces part the numbers.
        rows = to_rows([(at, cells if any(cells[1:]) else cells[0].split()) for at, cells in rows])
    rows = _without_summaries(rows)
    numbers = (to_number(cell.rstrip("* ")) or 0 for row in rows for cell in row.cells)
    if len(rows) > limits.MIN_ITEMS and not any(number % 1 > 0 for number in numbers):
        raise InputError(
            "The table has no fractions, so it is no Q3 matrix. Give responses to `q3dist analyze`."
        )
    items, q3 = read_pair_list(rows) or read_table(rows)

    np.fill_diagonal(q3, np.nan)
    gaps = np.argwhere(np.triu(np.isnan(q3), 1))
    if len(gaps):
        first, second = (items[at] for at in gaps[0])
        raise InputError(
            f"The matrix lacks {len(gaps):,} of its pairs, such as {first} with {second}. The mean "
            "Q3 needs every pair; if some were never answered together, use `q3dist analyze`."
        )
    return Q3Matrix(tuple(items), q3)


def _without_summaries(rows: list[Row]) -> list[Row]:
    """Less mirt's quartiles under their headings, and the means that users add at the foot."""
    heads = [at for at, row in enumerate(rows) if {"Min.", "Median"} <= set(row.cells[:9])]
    rows = [row for at, row in enumerate(rows) if at not in heads and at - 1 not in heads]
    named = set(rows[0].cells + rows[1].cells) if len(rows) > 1 else set()
    while rows and (cells := filled(rows[-1])) and SUMMARY_LABEL.fullmatch(cells[0]):
        if len(cells) > 2 and (cells[0] in named or correlation(cells[-1]) == 1):
            break  # an item of that name
        rows = rows[:-1]
    if any({"MADaQ3", "SGDDM"} & set(row.cells[:9]) for row in rows[:_TITLE_LINES]):
        raise InputError(
            "This is TAM's summary, which has no matrix. Save $Q3.matr, or give the max and M of "
            "its row Q3 as ",
            Setting("largest"),
            " and ",
            Setting("mean"),
            ".",
        )
    return rows


def _of_largest(pairs: list[Pair], residuals: str | None) -> Q3Matrix:
    items = list(dict.fromkeys(name for pair in pairs for name in pair[:2]))
    q3 = np.full((len(items), len(items)), np.nan)
    for first, second, value in pairs:
        at = items.index(first), items.index(second)
        q3[at] = q3[at[::-1]] = value
    shows = {"program": "winsteps"} | ({"residuals": residuals} if residuals else {})
    return Q3Matrix(tuple(items), q3, False, shows)

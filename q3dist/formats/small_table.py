"""A small table as rows of text, and its header: a matrix, estimates, or a map of testlets."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from q3dist.errors import InputError
from q3dist.formats.cells import to_text
from q3dist.formats.delimited import Delimited
from q3dist.formats.files import open_file
from q3dist.formats.small_table_printouts import Numbered, is_printout, split_printout, tidied
from q3dist.formats.sources import HEAD_ROWS, Source, Upload, check_shape

TableSource: TypeAlias = Source | Any  # also a DataFrame, an array or lists

SUMMARY_LABEL = re.compile(r"(total|sum|mean|average|avg|s\.?d\.?|min|max)( Q3| corr\w*)?:?", re.I)
_MAX_CELLS = 10_000_000  # each becomes a string
_UNIT = re.compile(r"\W*|[(\[].*[)\]]|logits", re.I)
_SPOILT_NUMBER = re.compile(r"^#\w|^[+-]?inf(inity)?$|\d[.,]\d", re.I)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


def is_file(source: TableSource) -> bool:
    return isinstance(source, str | PathLike | Upload)


class SmallTable:
    """A file of any format, a DataFrame, whose first row is its header, an array or lists."""

    def __init__(self, source: TableSource, sheet: str | int | None = None) -> None:
        self._file = open_file(source, sheet) if is_file(source) else None
        self._source = source

    def lines(self, *, head: bool = False) -> list[str]:
        """A file's text, or its start. Tabs part the cells of a workbook."""
        if isinstance(self._file, Delimited):
            return self._file.start().splitlines() if head else self._file.lines()
        rows = islice(self._file.rows() if self._file else (), HEAD_ROWS if head else None)
        return ["\t".join(map(to_text, row)) for row in rows]

    def rows(self, sections: Sequence[str] = ()) -> list[Row]:
        """The rows that hold anything. `sections` name the part of a list printed by R."""
        if self._file is None:
            return to_rows(list(enumerate(_rows_in_memory(self._source), 1)))
        is_printed = isinstance(self._file, Delimited) and is_printout(self.lines(head=True))
        rows, width = [], 0
        for number, row in enumerate(
            split_printout(self.lines()) if is_printed else self._file.rows(), 1
        ):
            width = max(width, len(row))
            check_shape(self._file.name, number, width, _MAX_CELLS)
            if any(cells := _as_text(row)):
                rows.append((number, cells))
        return to_rows(tidied(rows, sections))


def _as_text(row: list[Any]) -> list[str]:
    """A long run of plain numbers needs no cleaning, which would take most of the time."""
    with suppress(TypeError):
        if len(row) > 50 and not "".join(row[2:]).encode().translate(None, b"0123456789.-+eENA"):
            return [*map(to_text, row[:2]), *row[2:]]
    return list(map(to_text, row))


def read_small_table(source: TableSource, sections: Sequence[str] = ()) -> list[Row]:
    return SmallTable(source).rows(sections)


def to_rows(table: list[Numbered]) -> list[Row]:
    """The rows that hold anything, padded to one length."""
    width = max((len(cells) for _, cells in table), default=0)
    return [Row(at, cells + [""] * (width - len(cells))) for at, cells in table if any(cells)]


def _rows_in_memory(table: Any) -> list[list[str]]:
    if hasattr(table, "itertuples"):
        is_named = table.index.dtype.kind != "i" or list(table.index) == list(table.columns)
        table = [[""] * is_named + list(table.columns), *table.itertuples(index=is_named)]
    if not isinstance(table, Iterable) or isinstance(table, dict):
        raise InputError(f"A table must be a file, a DataFrame or a list, not {table!r}.")
    return [[to_text(cell) for cell in np.array(row, object).ravel()] for row in table]


def split_header(
    rows: Sequence[Row], is_data: Callable[[Row], bool]
) -> tuple[list[str], list[Row]]:
    """Each column's heading, "" if it has none, and the rows from the first of data on.

    The header is the row above the data, or above a row of units. A title is none, since it
    leaves columns unnamed.
    """
    start = next((at for at, row in enumerate(rows) if is_data(row)), len(rows))
    columns = range(len(rows[0].cells) if rows else 0)
    used = [at for at in columns if any(row.cells[at] for row in rows[start:])]
    above = start
    while above and used:
        above -= 1
        header = rows[above].cells
        if len(used) > 2 and all(header[at] for at in used[:-1]) and not header[used[-1]]:
            # R writes no heading over its row names, which leaves the header one cell short.
            names = {row.cells[used[0]] for row in rows[start:]}
            if len(names) == len(rows) - start and not any(map(_SPOILT_NUMBER.search, names)):
                header = ["", *header[:-1]]
        elif not all(header[at] for at in used[1:]):
            break
        if any(map(_SPOILT_NUMBER.search, header)):
            start = above  # the first row of data, after all
        elif not (above and len(used) > 1 and all(_UNIT.fullmatch(header[at]) for at in used[1:])):
            return header, list(rows[start:])
    return [""] * len(columns), list(rows[start:])

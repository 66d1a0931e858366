"""A small table as rows of text, and its header: a matrix, estimates, or a map of testlets."""

import re
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from q3dist.errors import InputError
from q3dist.formats.cells import to_text
from q3dist.formats.files import read_rows
from q3dist.formats.sources import Source, Upload

TableSource: TypeAlias = Source | Any  # also a DataFrame, an array or lists

_SPOILT_NUMBER = re.compile(r"^#\w|^[+-]?inf(inity)?$|\d[.,]\d", re.I)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


def is_file(source: TableSource) -> bool:
    return isinstance(source, str | PathLike | Upload)


def read_small_table(source: TableSource, sheet: str | int | None = None) -> list[Row]:
    """The rows that hold anything, all of one length. A DataFrame's first row is its header."""
    table = read_rows(source, sheet) if is_file(source) else _rows_in_memory(source)
    return [Row(number, cells) for number, cells in enumerate(table, 1) if any(cells)]


def _rows_in_memory(table: Any) -> list[list[str]]:
    if hasattr(table, "itertuples"):
        is_named = table.index.dtype.kind != "i" or list(table.index) == list(table.columns)
        table = [[""] * is_named + list(table.columns), *table.itertuples(index=is_named)]
    if not isinstance(table, Iterable) or isinstance(table, dict):
        raise InputError(f"A table must be a file, a DataFrame or a list, not {table!r}.")
    rows = [[to_text(cell) for cell in np.array(row, object).ravel()] for row in table]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def split_header(
    rows: Sequence[Row], is_data: Callable[[Row], bool]
) -> tuple[list[str], list[Row]]:
    """Each column's heading, "" if it has none, and the rows from the first of data on.

    The header is the row above the data, unless it is a title, which leaves columns unnamed.
    """
    start = next((at for at, row in enumerate(rows) if is_data(row)), len(rows))
    columns = range(len(rows[0].cells) if rows else 0)
    used = [at for at in columns if any(row.cells[at] for row in rows[start:])]
    while start and used:
        header = rows[start - 1].cells
        if header[used[0]] and not header[used[-1]] and all(header[at] for at in used[1:-1]):
            # R writes no heading over its row names.
            header = ["", *header[:-1]] if len(used) > 2 else header
        if not all(header[at] for at in used[1:]):
            break
        if not any(map(_SPOILT_NUMBER.search, header)):
            return header, list(rows[start:])
        start -= 1  # the first row of data, after all
    return [""] * len(columns), list(rows[start:])

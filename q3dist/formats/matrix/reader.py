"""Reads a Q3 matrix that another program exported: square, triangular, or a list of pairs."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.cells import to_number, to_text
from q3dist.formats.files import read_rows
from q3dist.formats.matrix.cells import Row, correlation
from q3dist.formats.matrix.pairs import read_pair_list
from q3dist.formats.matrix.square import read_table
from q3dist.formats.sources import Source, Upload

MatrixSource: TypeAlias = Source | Any  # also a DataFrame or an array


@dataclass(frozen=True, eq=False)
class Q3Matrix:
    """Item names, and their symmetric matrix with NaN on its diagonal."""

    items: tuple[str, ...]
    q3: Floats


def read_matrix(source: MatrixSource, sheet: str | int | None = None) -> Q3Matrix:
    """Read every pair's Q3. Titles and notes around the table are skipped."""
    if isinstance(source, str | PathLike | Upload):
        table = read_rows(source, sheet)
    else:
        table = _rows_of_array(source)
    if all(sum(correlation(cell) is not None for cell in cells) < 2 for cells in table):
        # Pasted text: a title or labels with commas can hide that spaces part the numbers.
        table = [cells if any(cells[1:]) else cells[0].split() for cells in table]
    rows = [Row(number, cells) for number, cells in enumerate(table, 1) if any(cells)]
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


def _rows_of_array(source: Any) -> list[list[str]]:
    values = np.asarray(source, dtype=object)
    if values.ndim != 2:
        raise InputError("A Q3 matrix must be a file, a DataFrame or a two-dimensional array.")
    rows = [[to_text(cell) for cell in row] for row in values.tolist()]
    if not hasattr(source, "columns"):
        return rows
    header = [to_text(name) for name in source.columns]
    if source.index.dtype.kind == "i" and header != [to_text(name) for name in source.index]:
        return [header, *rows]
    labelled = ([to_text(name), *row] for name, row in zip(source.index, rows, strict=True))
    return [["", *header], *labelled]

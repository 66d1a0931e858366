"""Reads a Q3 matrix that another program exported: square, triangular, or a list of pairs."""

from dataclasses import dataclass

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.cells import to_number
from q3dist.formats.matrix.cells import correlation
from q3dist.formats.matrix.pairs import read_pair_list
from q3dist.formats.matrix.square import read_table
from q3dist.formats.small_table import Row, TableSource, read_small_table

MatrixSource = TableSource


@dataclass(frozen=True, eq=False)
class Q3Matrix:
    """Item names, and their symmetric matrix with NaN on its diagonal."""

    items: tuple[str, ...]
    q3: Floats


def read_matrix(source: TableSource, sheet: str | int | None = None) -> Q3Matrix:
    """Read every pair's Q3. Titles and notes around the table are skipped."""
    rows = read_small_table(source, sheet)
    if all(sum(correlation(cell) is not None for cell in row.cells) < 2 for row in rows):
        # Pasted text: a title or labels with commas can hide that spaces part the numbers.
        split = [cells if any(cells[1:]) else cells[0].split() for _, cells in rows]
        width = max(map(len, split), default=0)
        rows = [
            Row(row.number, (x + [""] * width)[:width]) for row, x in zip(rows, split, strict=True)
        ]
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

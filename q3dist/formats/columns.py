"""A column of any source, held as its distinct cells and each row's choice among them.

An item has a handful of distinct cells however many rows it has, so each is parsed and judged once.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice, zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints
from q3dist.formats.cells import to_number, to_text

TEXT = math.inf  # in `Column.numbers`, marks a cell that is neither a number nor missing
_CELLS_AT_ONCE = 100_000
_SAMPLE_ROWS = 2_000

Cell = str | int | float | None


@dataclass(frozen=True, eq=False)
class Column:
    """Row r holds `cells[index[r]]`, whose value is `numbers[index[r]]` (NaN if missing)."""

    cells: Sequence[Any] | NDArray[Any]
    numbers: Floats
    index: NDArray[np.integer[Any]]

    @classmethod
    def of_cells(cls, cells: Sequence[Any], index: NDArray[np.integer[Any]]) -> Self:
        """Parse the distinct cells."""
        if set(map(type, cells)) == {str} and all(map(str.isdecimal, cells)):  # IDs, at speed
            return cls(cells, np.fromiter(map(float, cells), np.float64, len(cells)), index)
        numbers = [TEXT if number is None else number for number in map(to_number, cells)]
        return cls(cells, np.array(numbers, dtype=np.float64), index)

    @classmethod
    def of_numbers(cls, values: NDArray[Any]) -> Self:
        """From a numeric or Boolean array, with NaN for missing."""
        values = np.ascontiguousarray(values)
        cells = np.unique(values)
        index = np.searchsorted(cells, values).astype(np.min_scalar_type(len(cells)))
        numbers = cells.astype(np.float64)
        return cls(cells, np.where(np.isinf(numbers), TEXT, numbers), index)

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that hold each cell."""
        return np.bincount(self.index, minlength=len(self.numbers))

    @cached_property
    def codes(self) -> Floats:
        """The distinct numbers in use, in rising order."""
        return np.unique(self.numbers[np.isfinite(self.numbers) & (self.counts > 0)])

    @cached_property
    def n_filled(self) -> int:
        """The number of rows that are not missing."""
        return self.count(~np.isnan(self.numbers))

    @cached_property
    def n_text(self) -> int:
        """The number of rows that hold text."""
        return self.count(self.numbers == TEXT)

    def count(self, cells: Flags) -> int:
        """The number of rows that hold one of the marked cells."""
        return int(self.counts[cells].sum())

    def first_row(self, cells: Flags) -> int:
        """The first row that holds one of the marked cells."""
        return int(cells[self.index].argmax())

    def text(self, row: int) -> str:
        """One row's cell, as written."""
        return to_text(self.cells[self.index[row]])

    def values(self, rows: slice | Ints = slice(None)) -> Floats:
        """The rows' numbers."""
        return self.numbers.take(self.index[rows])

    def labels(self) -> list[Cell]:
        """Every row's cell as a plain value: an int, a float, text, or None if missing."""
        labels = np.full(len(self.numbers), None, dtype=object)
        is_exact = np.abs(self.numbers) < 2**53  # a longer ID would lose digits
        is_whole = is_exact & (self.numbers == np.round(self.numbers))
        labels[is_exact & ~is_whole] = self.numbers[is_exact & ~is_whole]
        labels[is_whole] = self.numbers[is_whole].astype(np.int64)
        rest = np.flatnonzero(~is_exact & ~np.isnan(self.numbers))
        labels[rest] = [to_text(self.cells[position]) for position in rest.tolist()]
        return list(labels[self.index].tolist())

    def take(self, rows: slice | Ints) -> Self:
        """The column of these rows alone."""
        return replace(self, index=self.index[rows])


def sample_rows(columns: Sequence[Column]) -> Floats:
    """(rows, columns): the numbers in evenly spaced rows, enough to tell how columns relate."""
    rows = slice(None, None, 1 + len(columns[0].index) // _SAMPLE_ROWS)
    return np.column_stack([column.values(rows) for column in columns])


def columns_of_rows(rows: Iterable[Sequence[Any]], width: int) -> list[Column]:
    """Turn rows into columns, a few at a time. Short rows are padded; `width` is a first guess."""
    known: list[defaultdict[Any, int]] = []
    parts: list[list[NDArray[np.int32]]] = []
    done, remaining = 0, iter(rows)
    while batch := list(islice(remaining, max(200, _CELLS_AT_ONCE // max(width, 1)))):
        columns = list(zip_longest(*batch, fillvalue=""))
        columns += [("",) * len(batch)] * (max(width, len(known)) - len(columns))
        for position, cells in enumerate(columns):
            if position == len(known):
                known.append(defaultdict(count(1).__next__, {"": 0}))
                parts.append([np.zeros(done, np.int32)])
            look_up = known[position].__getitem__
            parts[position].append(np.fromiter(map(look_up, cells), np.int32, len(batch)))
        done += len(batch)
    return [
        Column.of_cells(list(cells), np.concatenate(part).astype(np.min_scalar_type(len(cells))))
        for cells, part in zip(known, parts, strict=True)
    ]

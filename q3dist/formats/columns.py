"""A column of any source, held as its distinct cells and each row's choice among them.

An item has a handful of distinct cells however many rows it has, so each is parsed and judged once.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice, zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints
from q3dist.formats.cells import R_MISSING, to_number, to_text, to_word

TEXT = math.inf  # in `Column.numbers`, marks a cell that is neither a number nor missing
FEW_VALUES = 13  # 0-10, and two codes for no answer
_CELLS_AT_ONCE = 100_000
_SAMPLE_ROWS = 2_000
_NAME = re.compile(r"[A-Za-z_ ]*[A-Za-z_]\d")  # such as P0017, which is surely text
_PLAIN = re.compile(r"[\w .@-]*", re.ASCII)

Cell = str | int | float | None


@dataclass(frozen=True, eq=False)
class Column:
    """Row r holds `cells[index[r]]`, whose value is `numbers[index[r]]` (NaN if missing).

    `label` is the question's wording, and `value_labels` say what the codes stand for. `coding`
    says how the numbers came from the cells, if not by reading them: "key", "labels" or "points".
    """

    cells: Sequence[Any] | NDArray[Any]
    numbers: Floats
    index: NDArray[np.integer[Any]]
    label: str = ""
    value_labels: Mapping[float, str] = field(default_factory=dict)
    coding: str = ""

    @classmethod
    def of_cells(cls, cells: Sequence[Any], index: NDArray[np.integer[Any]]) -> Self:
        """Parse the distinct cells."""
        kinds = set(map(type, cells)) if len(cells) > 1_000 else set()  # IDs, at speed
        if kinds == {int} or (kinds == {str} and all(map(str.isdecimal, cells))):
            numbers = np.fromiter(map(float, cells), np.float64, len(cells))
            return cls(cells, np.where(numbers == R_MISSING, np.nan, numbers), index)
        if kinds == {str} and all(map(_NAME.match, cells)):
            return cls(cells, np.full(len(cells), TEXT), index)
        parsed = [TEXT if number is None else number for number in map(to_number, cells)]
        return cls(cells, np.array(parsed, dtype=np.float64), index)

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> Self:
        """From every row's cell."""
        known: defaultdict[Any, int] = defaultdict(count().__next__)
        index = np.fromiter(map(known.__getitem__, values), np.int32, len(values))
        return cls.of_cells(list(known), index.astype(np.min_scalar_type(len(known))))

    @classmethod
    def of_numbers(cls, values: NDArray[Any]) -> Self:
        """From a numeric or Boolean array, with NaN for missing."""
        values = np.ascontiguousarray(values)
        cells = np.unique(values)
        index = np.searchsorted(cells, values).astype(np.min_scalar_type(len(cells)))
        numbers = cells.astype(np.float64)
        numbers[numbers == R_MISSING] = np.nan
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

    @cached_property
    def n_distinct(self) -> int:
        """The number of different cells in use that are not missing."""
        return int(np.count_nonzero(self.counts[~np.isnan(self.numbers)]))

    @property
    def is_few_valued(self) -> bool:
        """Whether it has as few different values as answers have, however they are spelt."""
        return self.n_distinct <= 4 * FEW_VALUES and 0 < len(self.word_counts) <= FEW_VALUES

    @property
    def all_differ(self) -> bool:
        """Whether no two filled rows hold the same."""
        return self.n_distinct == self.n_filled

    @property
    def has_fractions(self) -> bool:
        return bool((self.codes != np.round(self.codes)).any())

    @cached_property
    def words(self) -> list[str]:
        """Each cell as `to_word` gives it, and "" where it is missing or no row holds it."""
        is_used = (self.counts > 0) & ~np.isnan(self.numbers)
        return [to_word(x) if used else "" for x, used in zip(self.cells, is_used, strict=True)]

    @cached_property
    def word_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for word, n_rows in zip(self.words, self.counts.tolist(), strict=True):
            counts[word] += n_rows
        del counts[""]
        return counts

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
        texts = [self.cells[position] for position in rest.tolist()]
        is_plain = set(map(type, texts)) == {str} and _PLAIN.fullmatch("".join(texts))
        labels[rest] = list(map(str.strip if is_plain else to_text, texts))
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

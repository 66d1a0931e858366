"""CSV and its relatives, with any common separator."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice, zip_longest
from typing import Any

import chardet

from q3dist.errors import InputError, Place
from q3dist.formats.cells import to_number
from q3dist.formats.columns import Column
from q3dist.formats.formula_marks import unmarked
from q3dist.formats.separators import SEPARATORS, find_separator
from q3dist.formats.sources import HEAD_ROWS, Upload, check_shape
from q3dist.limits import MAX_PERSONS

# One line of names says too little: offered more encodings, chardet garbles most Western files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
_LEADING_ZERO = re.compile(r"0\d")
_PANDAS_FROM_BYTES = 2_000_000  # below this, importing pandas costs more than it saves
_WIDE, _AT_ONCE_BYTES = 100, 50_000_000  # in pieces, a wide file has very many categoricals to join


class Delimited:
    """The rows of a text file."""

    def __init__(self, upload: Upload, max_rows: int = MAX_PERSONS) -> None:
        self.name, self._max_rows = upload.name, max_rows
        size = len(upload.content)  # the only accent may be in the last row
        found = chardet.detect(upload.content, max_bytes=size, include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise InputError(f"{self.name} is not a CSV, Excel, SPSS or Stata file.")
        self._utf8 = upload.content.decode(encoding, errors="backslashreplace").encode()
        self._line_end = b"\n" if b"\n" in self._utf8[:1_000_000] else b"\r"
        self._n_lines = self._utf8.count(self._line_end)
        check_shape(self.name, self._n_lines - 1, 1, max_rows=max_rows)
        self._has_marks = b"'" in self._utf8

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._utf8), encoding="utf-8", newline="")

    def start(self) -> str:
        return self._utf8[:100_000].decode(errors="ignore").replace("\r", "\n")

    def head(self) -> list[str]:
        """The first lines, without their ends."""
        return [line.rstrip("\r\n") for line in islice(self._lines(), HEAD_ROWS)]

    def lines(self) -> list[str]:
        """Every line, without its end."""
        text = self._utf8.decode().replace("\r\n", "\n").replace("\r", "\n")
        return text.rstrip("\n\x1a").split("\n")

    @cached_property
    def separator(self) -> str:
        """The character between the cells."""
        return find_separator(list(islice(filter(str.strip, self._lines()), HEAD_ROWS)))

    def rows(self) -> Iterator[list[str]]:
        """Every row, as long as it was written. A blank line is an empty row."""
        lines = map(str.strip, self._lines()) if self.separator == " " else self._lines()
        reader = csv.reader(self._checked(lines), delimiter=self.separator, skipinitialspace=True)
        number = line = 0
        try:
            for number, row in enumerate(reader, start=1):
                if reader.line_num > line + 1:
                    self._check_quotes(row, number)
                line = reader.line_num
                row = list(map(unmarked, row)) if self._has_marks else row
                yield [] if number == 1 and row and row[0].lower().startswith("sep=") else row
        except csv.Error as error:
            raise self._open_quote(number + 1) from error

    def _checked(self, lines: Iterator[str]) -> Iterator[str]:
        """Refuse a line that makes the table too large, before it is split."""
        longest = 0
        for line in lines:
            if (width := line.count(self.separator) + 1) > longest:
                longest = width
                check_shape(self.name, self._n_lines - 1, width, max_rows=self._max_rows)
            yield line

    def _check_quotes(self, row: list[str], number: int) -> None:
        """A stray quotation mark makes one cell of the rows that follow it."""
        for cell in row:
            for line in cell.splitlines()[1:]:
                parts = line.split(self.separator)
                if 2 * sum(to_number(part) is not None for part in parts) > len(parts) > 2:
                    raise self._open_quote(number)

    def _open_quote(self, number: int) -> InputError:
        fault = f'has a quotation mark (") in row {number} that is never closed. Remove it.'
        return InputError(f"{self.name} {fault}", place=Place(number))

    def large_columns(self, start: int, sample: list[list[str]], width: int) -> list[Column] | None:
        """The columns from row `start` on, by pandas, if the file is large and rectangular.

        `sample` holds some of the rows. Given None, the caller reads `rows`, which names any fault.
        """
        if len(self._utf8) < _PANDAS_FROM_BYTES or self.separator not in SEPARATORS:
            return None
        import pandas as pd

        offset = sum(
            len(line.encode()) for line in islice(self._lines(), self._lines_before(start))
        )
        kinds = list(map(_kind, zip_longest(*sample, fillvalue="")))

        def parsed(kinds: list[str]) -> "pd.DataFrame | None":
            body = io.BytesIO(self._utf8)
            body.seek(offset)
            try:
                return pd.read_csv(
                    body,
                    sep=self.separator,
                    header=None,
                    dtype=dict(enumerate(kinds)),
                    na_filter=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=len(self._utf8) > _AT_ONCE_BYTES or width < _WIDE,
                )
            except (ValueError, OverflowError):
                return None

        frame = parsed(kinds)
        if frame is None and "int64" in kinds:  # a later ID is no number
            frame = parsed(kinds := [kind.replace("int64", "object") for kind in kinds])
        if (
            frame is None
            or frame.shape[1] != width
            or self._n_lines - self._lines_before(start) > len(frame)
        ):
            return None
        columns = []
        for (_, series), kind in zip(frame.items(), kinds, strict=False):
            index, cells = (
                series.factorize()
                if kind != "category"
                else (series.array.codes, series.array.categories)
            )
            texts: list[Any] = cells.tolist()
            if self._has_marks and isinstance(texts[0], str):
                texts = list(map(unmarked, texts))
            columns.append(Column.of_cells(texts, index))
        return columns if self._is_rectangular(columns, offset) else None

    def _is_rectangular(self, columns: list[Column], offset: int) -> bool:
        """pandas pads a short row without a word, so count the separators."""
        mark, per_row = self.separator, len(columns) - 1
        surplus = self._utf8.count(mark.encode(), offset) - per_row * len(columns[0].index)
        if surplus == 0 and self._utf8.find(b'"', offset) < 0:
            return True
        for column in columns:
            # A mark inside quotes. Categories may have become numbers.
            if isinstance(column.cells[0], str) and mark in "".join(column.cells):
                surplus -= int(column.counts @ [cell.count(mark) for cell in column.cells])
        blank_lines = len(_BLANK_LINE.findall(self._utf8, max(offset - 1, 0))) if surplus else 0
        return surplus == -per_row * blank_lines

    def _lines_before(self, row: int) -> int:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        list(islice(reader, row))
        return reader.line_num


def _kind(cells: Sequence[str]) -> str:
    """Categories are the quickest way to a few codes, but slow for IDs, and turn 007 into 7."""
    if any(map(_LEADING_ZERO.match, cells)):
        return "object"
    n_distinct = len(set(cells))
    is_in_runs = 2 < n_distinct == len(list(groupby(cells)))  # as in long format
    if 2 * n_distinct > len(cells) or is_in_runs:
        return "int64" if all(cell.isdecimal() and len(cell) < 16 for cell in cells) else "object"
    return "category"

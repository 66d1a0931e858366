"""The named columns of numbers in a table of estimates."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError, Place
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import SUMMARY_LABEL, Row, TableSource, is_file, split_header
from q3dist.wording import listing

_LABEL = re.compile(r"|(item|person)?[ ._]*(id|no|nr|number|name)?|pid|entry|row|index|seq", re.I)
_INFINITE = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}


class Columns(NamedTuple):
    """`labels` name the rows, and are empty where the table has no text."""

    names: list[str]
    values: list[Floats]
    labels: list[str]

    def named(self, pattern: str) -> list[int]:
        """The columns whose whole heading matches, in the order of their numbers."""
        found = [at for at, name in enumerate(self.names) if re.fullmatch(pattern, name, re.I)]
        return sorted(found, key=lambda at: list(map(int, re.findall(r"\d+", self.names[at]))))

    def first(self, pattern: str) -> Floats | None:
        found = self.named(pattern)
        return self.values[found[0]] if found else None

    def block(self, pattern: str) -> Floats:
        """The matching columns as (rows, columns)."""
        found = [self.values[at] for at in self.named(pattern)]
        return np.reshape(found, (len(found), len(self.values[0]))).T

    def unclear(self, advice: str) -> InputError:
        names = listing([name or "(no name)" for name in self.names], 10)
        return InputError(f"cannot tell which of these columns to use: {names}. {advice}")


def number_columns(rows: list[Row], source: TableSource) -> Columns:
    """The columns of numbers below any title and header, less those that label the rows."""
    is_frame, has_file = hasattr(source, "itertuples"), is_file(source)

    def is_data(row: Row) -> bool:
        if is_frame:
            return row.number > 1
        is_numeric = any(_is_known(_number(cell)) for cell in row.cells)
        return is_numeric and not (has_file and _is_numbered_header(row.cells, rows))

    names, body = split_header(rows, is_data)
    while body and _is_footnote(body[-1].cells):
        body.pop()
    used = [at for at in range(len(names)) if any(row.cells[at] for row in body)]
    for number, cells in body:
        if SUMMARY_LABEL.fullmatch(label := cells[used[0]]):
            raise InputError(f"row {number} is a {label!r} row. Remove it.", place=Place(number))
    found = Columns([], [], [])
    for at in used:
        numbers = [_number(row.cells[at]) for row in body]
        labels_rows = (
            any(names)
            and len(used) > 1
            and at in (used[0], used[-1])
            and _LABEL.fullmatch(names[at])
        )
        if labels_rows or not any(map(_is_known, numbers)):
            if not found.labels:
                found.labels.extend(row.cells[at] for row in body)
        elif None in numbers:
            number, cells = body[numbers.index(None)]
            place = Place(number, names[at] or None)
            raise InputError(f"{cells[at]!r} in row {number} is not a number.", place=place)
        else:
            found.names.append(names[at])
            found.values.append(np.array(numbers, float))
    if not found.values:
        raise InputError("there are no numbers in it.")
    if has_file and not any(names) and len(found.values) > 1:
        _refuse_ambiguous(found.values[0], np.nan_to_num(found.values[-1]), len(found.values))
    return found


def _number(cell: str) -> float | None:
    number = to_number(cell)
    return _INFINITE.get(cell.lower()) if number is None else number


def _is_known(number: float | None) -> bool:
    return number is not None and not math.isnan(number)


def _is_footnote(cells: list[str]) -> bool:
    texts = [cell for cell in cells if cell]
    return len(texts) == 1 and (texts[0].count(" ") > 1 or not re.search(r"\w", texts[0]))


def counts_up(values: Iterable[float | None]) -> bool:
    listed = list(values)
    return listed in (list(range(len(listed))), list(range(1, len(listed) + 1)))


def _is_numbered_header(cells: list[str], rows: list[Row]) -> bool:
    """Whether a row such as `item,1,2,3` or `0,1,2` names the columns."""
    if len(cells) > 1 and _LABEL.fullmatch(cells[0]):
        return counts_up(to_number(cell) for cell in cells[1:] if cell)
    return (
        len(cells) > 1
        and all(map(str.isdecimal, cells))
        and counts_up(map(to_number, cells))
        and any((to_number(cell) or 0) % 1 > 0 for row in rows for cell in row.cells)
    )


def _refuse_ambiguous(first: Floats, last: Floats, columns: int) -> None:
    if counts_up(first.tolist()):
        raise InputError(
            'the first column counts up, like row numbers. Add a header row, with "id" above row '
            "numbers, or remove the column."
        )
    all_whole = not (np.nan_to_num(first) % 1).any() and not (last % 1).any()
    if columns == 2 and all_whole and last.min() >= 0 and last.max() > 4:
        raise InputError(
            "these could be two columns, or one with decimal commas. Use decimal points."
        )

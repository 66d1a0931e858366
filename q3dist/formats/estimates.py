"""Another program's thresholds and person locations, from files, frames or lists."""

import math
import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import Row, TableSource, is_file, read_small_table, split_header

Estimates: TypeAlias = TableSource
Column: TypeAlias = tuple[str, Floats]

_LABEL = re.compile(r"|(item|person)?[ ._]*(id|no|nr|number|name)?|pid|entry|row|index", re.I)
_LOCATION = re.compile(r"theta|wle|location|locn|measure|ability|logits?|f1", re.I)
_SUMMARY = re.compile(r"(total|sum|mean|average|s\.?d\.?|min|max):?", re.I)
_DIFFICULTY = re.compile(r"b|beta|difficulty|location|locn|measure|threshold|xsi", re.I)


def read_thresholds(thresholds: Estimates) -> list[Floats]:
    """One item a row, with its thresholds from the first on. Shorter rows end in empty cells."""
    columns = _number_columns(thresholds, "thresholds")
    if len({re.sub(r"\d+", "", name).casefold() for name, _ in columns}) > 1:
        numbered = any(re.search(r"\d", name) for name, _ in columns)
        advice = "Keep only the thresholds, as positions on the persons' scale"
        columns = [_the_one(columns, None if numbered else _DIFFICULTY, "thresholds", advice)]
    columns.sort(key=lambda column: [int(digits) for digits in re.findall(r"\d+", column[0])])
    items = []
    for number, row in enumerate(np.column_stack([values for _, values in columns]), start=1):
        known = ~np.isnan(row)
        if not known.any() or not known[: known.sum()].all():
            raise InputError(
                f"thresholds: item {number} has an empty cell where a threshold is due."
            )
        items.append(row[known])
    return items


def read_locations(persons: Estimates) -> Floats:
    """One person a row. Persons without an estimate are left out."""
    columns = _number_columns(persons, "persons")
    if len(columns) > 1:
        columns = [_the_one(columns, _LOCATION, "persons", 'Name the locations\' column "theta"')]
    locations = columns[0][1]
    return locations[~np.isnan(locations)]


def _the_one(
    columns: list[Column], pattern: re.Pattern[str] | None, what: str, advice: str
) -> Column:
    named = [column for column in columns if pattern and pattern.fullmatch(column[0])]
    if len(named) != 1:
        names = ", ".join(name or "(no name)" for name, _ in columns[:10])
        raise InputError(f"{what}: cannot tell which of these columns to use: {names}. {advice}.")
    return named[0]


def _number_columns(table: Estimates, what: str) -> list[Column]:
    """The named columns of numbers below any title and header, less those that label the rows."""
    rows = read_small_table(table)

    def is_data(row: Row) -> bool:
        if hasattr(table, "itertuples"):
            return row.number > 1
        is_numeric = any(_is_known(to_number(cell)) for cell in row.cells)
        return is_numeric and not (is_file(table) and _is_numbered_header(row, rows))

    names, body = split_header(rows, is_data)
    filled = [at for at in range(len(names)) if any(row.cells[at] for row in body)]
    for number, row in body:
        if _SUMMARY.fullmatch(row[filled[0]]):
            raise InputError(f"{what}: row {number} is a {row[filled[0]]!r} row. Remove it.")
    columns: list[Column] = []
    for at in filled:
        cells = [to_number(row.cells[at]) for row in body]
        labels_rows = any(names) and at == filled[0] != filled[-1] and _LABEL.fullmatch(names[at])
        if labels_rows or not any(map(_is_known, cells)):
            continue
        if None in cells:
            number, row = body[cells.index(None)]
            raise InputError(f"{what}: {row[at]!r} in row {number} is not a number.")
        columns.append((names[at], np.array(cells, float)))
    if not columns:
        raise InputError(f"{what}: there are no numbers in it.")
    if is_file(table) and not any(names) and len(columns) > 1:
        _refuse_ambiguous(columns, what)
    return columns


def _is_known(number: float | None) -> bool:
    return number is not None and not math.isnan(number)


def _counts(values: Iterable[float | None]) -> bool:
    listed = list(values)
    return listed in (list(range(len(listed))), list(range(1, len(listed) + 1)))


def _is_numbered_header(row: Row, rows: list[Row]) -> bool:
    """Whether a row such as `item,1,2,3` or `0,1,2` names the columns."""
    cells = row.cells
    if len(cells) > 1 and _LABEL.fullmatch(cells[0]):
        return _counts(to_number(cell) for cell in cells[1:] if cell)
    has_decimals = any((to_number(cell) or 0) % 1 > 0 for row in rows for cell in row.cells)
    whole = len(cells) > 1 and all(cell.isdecimal() for cell in cells)
    return whole and has_decimals and _counts(map(to_number, cells))


def _refuse_ambiguous(columns: list[Column], what: str) -> None:
    first, last = columns[0][1], np.nan_to_num(columns[-1][1])
    if _counts(first.tolist()):
        raise InputError(
            f"{what}: the first column counts up, like row numbers. Add a header row, with "
            '"id" above row numbers, or remove the column.'
        )
    all_whole = not (np.nan_to_num(first) % 1).any() and not (last % 1).any()
    if len(columns) == 2 and all_whole and last.min() >= 0 and last.max() > 4:
        raise InputError(
            f"{what}: these could be two columns, or one with decimal commas. Use decimal points."
        )

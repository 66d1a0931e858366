"""A Q3 matrix written as a list of pairs."""

from itertools import combinations

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError, Place
from q3dist.formats.matrix.cells import (
    ROUNDING,
    check_item_count,
    correlation,
    filled,
    is_blank,
    is_name,
)
from q3dist.formats.small_table import Row, split_header

_VALUE_HEADINGS = ("q3", "correlation", "cor", "corr", "r", "value")
_MAX_LIST_COLUMNS = 20


def read_pair_list(rows: list[Row]) -> tuple[list[str], Floats] | None:
    """None unless two columns name items from one set."""
    if any(len(row.cells) > len(rows) / 2 and len(filled(row)) > _MAX_LIST_COLUMNS for row in rows):
        return None
    body = [
        row
        for row in rows
        if len(filled(row)) >= 3 and any(correlation(cell) is not None for cell in row.cells)
    ]
    if (
        body
        and filled(body[0])[-1].isdecimal()
        and not {cell for row in body[1:] for cell in row.cells} & set(filled(body[0])[:-1])
    ):
        body = body[1:]  # a header, whose last column is called 0 or 1
    columns = list(zip(*(row.cells for row in body), strict=False))
    naming = {at: set(cells) for at, cells in enumerate(columns) if all(map(is_name, set(cells)))}
    candidates = [
        (len(naming[a] | naming[b]), all(map(str.isdecimal, naming[a])), a, b)
        for a, b in combinations(naming, 2)
        if naming[a] & naming[b]
        and min(len(naming[a]), len(naming[b])) > 1
        and columns[a] != columns[b]
        and naming[a] | naming[b] != {"0", "1"}
    ]
    if not candidates or min(candidates)[0] > len(body):
        return None
    count, _, a, b = min(candidates)
    check_item_count(count)
    at = _value_column(columns, set(naming), split_header(rows, body[0].__eq__)[0])

    items = list(dict.fromkeys(columns[a] + columns[b]))
    position = {name: index for index, name in enumerate(items)}
    q3 = np.full((count, count), np.nan)
    for row in rows:
        names = row.cells[a : a + 1] + row.cells[b : b + 1]
        # A pair without a usable value may be the only trace of an item.
        if len(names) == 2 and all(names) and (names[0] in position) != (names[1] in position):
            raise InputError(f"Row {row.number} has no correlation for {' with '.join(names)}.")
        if (
            len(row.cells) <= max(at, b)
            or not set(names) <= position.keys()
            or is_blank(row.cells[at])
        ):
            continue
        if (value := correlation(row.cells[at])) is None:
            message = f"Row {row.number}: {row.cells[at]!r} is not a correlation."
            raise InputError(message, place=Place(row.number))
        first, second = position[names[0]], position[names[1]]
        if abs(q3[first, second] - value) > ROUNDING:
            raise InputError(
                f"Row {row.number} gives {' with '.join(names)} a second, other value."
            )
        q3[first, second] = q3[second, first] = value
    return items, q3


def _value_column(columns: list[tuple[str, ...]], naming: set[int], header: list[str]) -> int:
    numeric = [
        at
        for at, cells in enumerate(columns)
        if at not in naming and any(correlation(cell) is not None for cell in cells)
    ]
    if len(numeric) == 1:
        return numeric[0]
    for wanted in _VALUE_HEADINGS:
        for at in numeric:
            if header[at].lower() == wanted:
                return at
    raise InputError("The list of pairs needs one column of correlations, or one headed Q3.")

"""What the cells of an exported Q3 matrix can be."""

import math
import re
from contextlib import suppress
from itertools import takewhile

import numpy as np

from q3dist import limits
from q3dist.errors import whole_number
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import Row

ROUNDING = 0.0051  # between two printings of one correlation
_DASHES = re.compile(r"[-\u2010-\u2015\u2212]+")


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell and (cell[-1].isdigit() or not is_blank(cell))]


def _number(cell: str) -> float | None:
    try:
        return float(cell) if cell[-1].isdigit() else to_number(cell.rstrip("* "))
    except ValueError:
        return to_number(cell)


def correlation(cell: str) -> float | None:
    number = _number(cell) if cell and not cell.isalpha() else None
    return number if number is not None and abs(number) <= 1 + 1e-6 else None


def last_correlations(cells: list[str]) -> list[float]:
    """The run of correlations with which the cells end."""
    values: list[float] = []
    with suppress(ValueError):  # plain numbers, which most are, need no call of their own
        values.extend(map(float, reversed(cells)))
    if not np.abs(np.fromiter(values, float)).max(initial=0) <= 1:
        values = list(takewhile(lambda value: abs(value) <= 1, values))
    for cell in reversed(cells[: len(cells) - len(values)]):
        if (value := correlation(cell)) is None:
            break
        values.append(value)
    return values[::-1]


def is_blank(cell: str) -> bool:
    number = to_number(cell) if cell else math.nan
    return bool(_DASHES.fullmatch(cell)) if number is None else math.isnan(number)


def is_name(cell: str) -> bool:
    return cell.isdecimal() or (bool(cell) and _number(cell) is None)


def check_item_count(count: int) -> None:
    whole_number("The number of items in the matrix", count, limits.MIN_ITEMS, limits.MAX_ITEMS)

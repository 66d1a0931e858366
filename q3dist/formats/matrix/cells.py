"""What the cells of an exported Q3 matrix can be."""

import math
import re
from contextlib import suppress
from itertools import takewhile
from string import digits

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import whole_number
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import Row

ROUNDING = 0.0051  # between two printings of one correlation
_DASHES = re.compile(r"[-\u2010-\u2015\u2212]+")


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell and (cell[-1] in digits or not is_blank(cell))]


def _number(cell: str) -> float | None:
    try:
        return float(cell) if cell[-1].isdigit() else to_number(cell.rstrip("* "))
    except ValueError:
        return to_number(cell)


def correlation(cell: str) -> float | None:
    number = _number(cell) if cell and not cell.isalpha() else None
    return number if number is not None and abs(number) <= 1 + 1e-6 else None


def last_correlations(cells: list[str]) -> Floats:
    """The run of correlations with which the cells end."""
    plain: list[float] = []
    with suppress(ValueError):  # plain numbers, which most are, need no call of their own
        plain.extend(map(float, reversed(cells)))
    values = np.fromiter(plain, float, len(plain))
    values = values[np.logical_and.accumulate(np.abs(values) <= 1)]
    others = map(correlation, reversed(cells[: len(cells) - len(values)]))
    return np.append(values, np.fromiter(takewhile(lambda x: x is not None, others), float))[::-1]


def is_blank(cell: str) -> bool:
    number = to_number(cell) if cell else math.nan
    return bool(_DASHES.fullmatch(cell)) if number is None else math.isnan(number)


def is_name(cell: str) -> bool:
    return cell.isdecimal() or (bool(cell) and _number(cell) is None)


def check_item_count(count: int) -> None:
    whole_number("The number of items in the matrix", count, limits.MIN_ITEMS, limits.MAX_ITEMS)

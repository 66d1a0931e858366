"""What the cells of an exported Q3 matrix can be."""

import math
import re

from q3dist import limits
from q3dist.errors import whole_number
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import Row

ROUNDING = 0.0051  # between two printings of one correlation
_DASHES = re.compile(r"[-\u2010-\u2015\u2212]+")


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if not is_blank(cell)]


def correlation(cell: str) -> float | None:
    number = to_number(cell.rstrip("* ")) if cell and not cell.isalpha() else None
    return number if number is not None and abs(number) <= 1 + 1e-6 else None


def is_blank(cell: str) -> bool:
    number = to_number(cell) if cell else math.nan
    return bool(_DASHES.fullmatch(cell)) if number is None else math.isnan(number)


def is_name(cell: str) -> bool:
    return cell.isdecimal() or (bool(cell) and to_number(cell.rstrip("* ")) is None)


def check_item_count(count: int) -> None:
    whole_number("The number of items in the matrix", count, limits.MIN_ITEMS, limits.MAX_ITEMS)

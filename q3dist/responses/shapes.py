"""Recognizes tables that do not have one person a row and one item a column."""

import re

from q3dist.errors import Doubt, InputError, Place, Setting
from q3dist.formats.columns import FEW_VALUES
from q3dist.formats.long import find_long
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.selection import as_terms

_ITEM_NAME = re.compile(
    r"(q|i|items?|questions?|variables?|statement)[\W_]*\d*[a-z]?", re.IGNORECASE
)
_FREQUENCY = re.compile(r"freq(uency|s)?|counts?|n", re.IGNORECASE)
_FEW_ROWS = 50


def check_long(table: Table) -> None:
    if not (positions := find_long(table)):
        return
    person, *_, item, response = (table.names[position] for position in positions)
    raise Doubt(
        f"{table.source} is in long format, with one response a row: {person} looks like the "
        f"person, {item} like the item and {response} like the answer.",
        fix=[Setting("long", as_terms(table.names, positions))],
    )


def check_frequencies(table: Table) -> None:
    """Leaving such a column out would count each response pattern once."""
    name, codes = table.names[-1], table.columns[-1].codes
    if _FREQUENCY.fullmatch(name) and len(codes) > 3 and codes[-1] > FEW_VALUES:
        raise InputError(
            f"{table.source} seems to have one response pattern a row, with its count in "
            f"{name}. Repeat each row so many times. If the rows are persons, "
            "choose the items with the option ",
            Setting("items"),
            ".",
            place=Place(column=name),
        )


def check_transposed(table: Table) -> None:
    """By a first column of items' names, or by far more columns than there could be items."""
    n_rows, first = len(table.row_labels), table.columns[0]
    if len(table.columns) <= max(n_rows, 20):
        return
    labels = [
        first.text(row) if first.n_text else str(table.row_labels[row]) for row in range(n_rows)
    ]
    has_items = all(map(_ITEM_NAME.fullmatch, labels)) or table.names[0].lower() in (
        "item",
        "items",
    )
    has_persons = sum(naming.is_person(re.sub(r"\d+", "", x)) for x in table.names) > n_rows
    if has_items or has_persons or (n_rows <= _FEW_ROWS and len(table.columns) > 4 * n_rows + 1):
        raise InputError(
            f"{table.source} has {n_rows:,} rows and {len(table.columns):,} columns, and looks "
            "transposed: persons go in rows, and items in columns. Turn it round (in Excel: copy, "
            "then Paste Special, Transpose). If the columns are the items, "
            "choose them with the option ",
            Setting("items"),
            ".",
        )

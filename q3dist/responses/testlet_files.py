"""Reads a two-column file of items and their testlets."""

import math
import re

from q3dist.errors import InputError
from q3dist.formats.cells import to_number, to_text
from q3dist.formats.small_table import Row, read_small_table, split_header
from q3dist.formats.sources import Source, load
from q3dist.responses.selection import Names
from q3dist.wording import excerpt, listing

_ITEM_HEADING = re.compile(r"(items?|variables?|questions?|columns?)?[ _.]?(name|id)?", re.I)
_TESTLET_HEADING = re.compile(r"testlet|cluster|group|block|passage|bundle|unit|scale", re.I)


def read_testlet_file(source: Source, names: Names) -> dict[str, list[int]]:
    """Each testlet's positions among `names`. The columns may come in either order."""
    upload = load(source)
    table = read_small_table(upload)
    rows = dict(table)
    width = len(next(iter(rows.values()), []))
    hits = [
        {number for number, row in rows.items() if row[column] and names.named(row[column])}
        for column in range(width)
    ]
    if not any(hits):
        raise InputError(
            f"{upload.name} names none of the items ({listing(names.names)}). It needs one row an "
            "item: the item's name and its testlet."
        )
    # Testlets may be named after items, but then their names repeat.
    item = max(range(width), key=lambda column: len({rows[n][column] for n in hits[column]}))
    first, last = min(hits[item]), max(hits[item])
    testlet = _testlet_column(upload.name, table, hits[item], item)
    groups: dict[str, list[int]] = {}
    labels: dict[str, str] = {}
    header = _header_row(rows, first, item, testlet, {rows[n][testlet] for n in hits[item]})
    for number, row in rows.items():
        is_pair = bool(row[item] and row[testlet])
        if number <= header or (not first <= number <= last and not is_pair):
            continue
        label = _label(row[testlet])
        if len(found := names.named(row[item])) != 1 and label:
            raise InputError(
                f"{upload.name}, row {number}: {excerpt(row[item])} is not one of the items "
                f"({listing(names.names)})."
            )
        if label:
            groups.setdefault(labels.setdefault(label.casefold(), label), []).extend(found)
    return groups


def _label(cell: str) -> str:
    """A testlet's name: "" for NA, and 1 for 1.0."""
    number = to_number(cell)
    if number is not None and math.isnan(number):
        return ""
    return to_text(number) if re.fullmatch(r"\d+[.,]0+", cell) else " ".join(cell.split())


def _testlet_column(name: str, rows: list[Row], body: set[int], item: int) -> int:
    """The one other column in use, apart from a row index; or the one headed "testlet"."""
    cells = list(zip(*(row.cells for row in rows if row.number in body), strict=True))
    used = [column for column, values in enumerate(cells) if column != item and any(values)]
    above = [row for row in rows if row.number < min(body) or row.number in body]
    header, _ = split_header(above, lambda row: row.number in body)
    headed = [column for column in used if _TESTLET_HEADING.search(header[column])]
    repeating = [column for column in used if len(set(cells[column])) < len(body)]
    for candidates in (used, headed, repeating):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"{name} must have two columns, item and testlet, but has {len(used) + 1}.")


def _header_row(
    rows: dict[int, list[str]], first: int, item: int, testlet: int, labels: set[str]
) -> int:
    """The number of the header row, or 0. A misspelt first item must not pass for a header."""
    pairs = [n for n, row in rows.items() if n < first and row[item] and row[testlet]]
    for number in reversed(pairs):
        row = rows[number]
        if _ITEM_HEADING.fullmatch(row[item]):
            return number
        if row[testlet] not in labels and not any(map(str.isdigit, row[item] + row[testlet])):
            return number
    return 0

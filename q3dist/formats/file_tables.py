"""A file as named columns, with titles and footnotes set aside."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from q3dist.errors import InputError, Message, Place, Setting
from q3dist.formats.cells import to_text
from q3dist.formats.columns import TEXT, columns_of_rows
from q3dist.formats.delimited import Delimited
from q3dist.formats.files import OpenFile
from q3dist.formats.header import Layout, find_layout
from q3dist.formats.sources import HEAD_ROWS
from q3dist.formats.tables import Table, numbered_names
from q3dist.wording import counted, listing, row_numbers

_SUMMARY_LABEL = re.compile(r"(totals?|sum|means?|average|sd|count):?", re.IGNORECASE)
_FOOT_ROWS = 20


def table_of_file(file: OpenFile, header: bool | None) -> Table:
    """Rows are labelled as in the file. `header` says whether there is one, if known."""
    if variables := getattr(file, "variables", None):
        columns = columns_of_rows(islice(file.rows(), 1, None), len(variables))
        cases = len(columns[0].index) if columns else 0
        return Table(file.name, list(variables), columns, range(1, cases + 1))
    as_text = lru_cache(maxsize=1_000, typed=True)(to_text)
    filled = (
        (position, cells)
        for position, row in enumerate(file.rows())
        if any(cells := list(map(as_text, row)))
    )
    head = dict(islice(filled, HEAD_ROWS))
    if not head:
        raise InputError(f"{file.name} is empty.")
    positions, rows = list(head), list(head.values())
    layout = find_layout(rows, header)
    start = positions[layout.start - 1] + 1 if layout.start else 0
    if layout.start >= len(rows):
        raise InputError(f"{file.name} has no rows of data.")
    names = [] if layout.header is None else [" ".join(x.split()) for x in rows[layout.header]]
    table = Table(file.name, names, [], (), has_header=layout.header is not None)
    _describe_layout(table, layout, positions)
    if others := getattr(file, "other_sheets", None):
        first = f"The first sheet, {getattr(file, 'sheet_name', '')}, was read. Use "
        table.warnings.append(Message(first, Setting("sheet"), f" for another: {listing(others)}."))
    if isinstance(file, Delimited):
        _read_delimited(table, file, rows[layout.start :], start)
    else:
        table.columns = columns_of_rows(islice(file.rows(), start, None), len(names))
    table.row_labels = range(start + 1, start + 1 + len(table.columns[0].index))
    _drop_foot(table)
    if table.has_header:
        table.names += [""] * (len(table.columns) - len(table.names))
    else:
        _name_headless(table)
    return table


def _name_headless(table: Table) -> None:
    """Empty columns at the edges are margins; one between others keeps its number."""
    used = [position for position, column in enumerate(table.columns) if column.n_filled] or [0]
    table.columns = table.columns[used[0] : used[-1] + 1]
    table.names = numbered_names(len(table.columns))


def _describe_layout(table: Table, layout: Layout, positions: list[int]) -> None:
    if skipped := [positions[row] + 1 for row in range(layout.start) if row != layout.header]:
        table.notes.append(f"Skipped as titles or labels: {row_numbers(skipped)}.")
    if layout.header is None:
        table.notes.append("There is no header, so the columns are named V1, V2 and so on.")
    if layout.doubtful:
        doubt = "was read as a person, but its numbers count up like item names. Use "
        either = Setting("header", True), " or ", Setting("header", False), " to say which it is."
        table.warnings.append(Message(f"Row {positions[layout.start] + 1} {doubt}", *either))


def _read_delimited(table: Table, file: Delimited, first_rows: list[list[str]], start: int) -> None:
    """Read the columns, and check that every row lines up with the header."""
    lengths = [len(row) for row in first_rows]
    usual = max(set(lengths), key=lambda length: (lengths.count(length), length))
    if table.has_header and usual == len(table.names) + 1 and _has_row_names(first_rows, usual):
        table.names.insert(0, "")
    width = len(table.names) if table.has_header else usual
    if usual == width and (columns := file.large_columns(start, first_rows[-50:], width)):
        table.columns = columns
        return
    short: list[int] = []

    def aligned(rows: Iterable[list[str]]) -> Iterator[list[str]]:
        for number, row in enumerate(rows, start=start + 1):
            if len(row) != width and sum(map(bool, map(to_text, row))) > 1:
                if any(map(to_text, row[width:])):
                    raise InputError(
                        f"{file.name} has {len(row)} cells in row {number}, but "
                        f"{'the header has' if table.has_header else 'most rows have'} {width}. "
                        f"Look for an extra {file.separator!r} in that row, or a missing name.",
                        place=Place(number),
                    )
                if len(row) < min(width, usual) or any(table.names[len(row) :]):
                    short.append(number)
            yield row

    table.columns = columns_of_rows(aligned(islice(file.rows(), start, None)), width)
    if short:
        table.warnings.append(
            f"{counted(len(short), 'row')} ended early ({row_numbers(short)}). The last cells "
            "were read as missing: check that no cell was lost further left."
        )


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table gives the row names no cell in the header."""
    full = [row for row in rows if len(row) == width]
    return len({row[0] for row in full}) == len(full) and any(row[-1] for row in full)


def _drop_foot(table: Table) -> None:
    """Set aside footnotes, and rows labelled as totals or means, below the data."""
    end = n_rows = len(table.row_labels)
    for row in range(n_rows - 1, max(n_rows - _FOOT_ROWS, 0), -1):
        values = np.array([column.numbers[column.index[row]] for column in table.columns])
        filled = np.flatnonzero(~np.isnan(values))
        if not len(filled):
            continue
        column = table.columns[filled[0]]
        label = column.text(row)
        is_note = (values[filled] == TEXT).all() and len(filled) <= 2 and " " in label
        is_summary = _SUMMARY_LABEL.fullmatch(label) and column.counts[column.index[row]] == 1
        if not (is_note or is_summary):
            break
        what = f"labelled {label}" if is_summary else "text without answers"
        table.notes.append(f"Skipped row {table.row_labels[row]}, which is {what}.")
        end = row
    if end < n_rows:
        table.columns = [column.take(slice(end)) for column in table.columns]
        table.row_labels = table.row_labels[:end]

"""A file as named columns, with titles and footnotes set aside."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, zip_longest

import numpy as np

from q3dist.errors import Doubt, InputError, Message, Place, Setting
from q3dist.formats.cells import to_number, to_text
from q3dist.formats.columns import Column, columns_of_rows
from q3dist.formats.control_file import is_control_file
from q3dist.formats.delimited import Delimited
from q3dist.formats.files import OpenFile
from q3dist.formats.fixed_width import (
    Positions,
    aligned_columns,
    suggest_positions,
    table_of_fields,
)
from q3dist.formats.header import Layout, find_layout
from q3dist.formats.margins import without_margins
from q3dist.formats.separators import SEPARATORS
from q3dist.formats.sources import HEAD_ROWS, Source
from q3dist.formats.tables import Table, numbered_names
from q3dist.formats.winsteps import table_of_control_file
from q3dist.wording import counted, row_numbers


def table_of_file(
    file: OpenFile, source: Source, header: bool | None, positions: Positions | None
) -> Table:
    """Rows are labelled as in the file. `header` says whether there is one, if known."""
    if isinstance(file, Delimited):
        if positions is not None:
            return table_of_fields(file.name, file.lines(), positions)
        if is_control_file(file.start()):
            return table_of_control_file(file, source)
        if file.separator not in SEPARATORS and (found := suggest_positions(file.head())):
            raise Doubt(
                f"{file.name} has its answers side by side, with nothing between them.",
                fix=[Setting("positions", found)],
                otherwise="Check these positions against the file's description.",
            )
    elif positions is not None:
        raise InputError(Setting("positions"), f" is for text files, and {file.name} is not one.")
    elif hasattr(file, "variables"):
        columns = file.columns()  # type: ignore[union-attr]
        cases = len(columns[0].index) if columns else 0
        return Table(file.name, list(map(to_text, file.variables)), columns, range(1, cases + 1))
    return _table_of_rows(file, header)


def _table_of_rows(file: OpenFile, header: bool | None) -> Table:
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
    layout = find_layout(_with_answers_as_codes(rows), header)
    start = positions[layout.start - 1] + 1 if layout.start else 0
    if layout.start >= len(rows):
        raise InputError(f"{file.name} has no rows of data.")
    names, wording = _names_and_wording(rows, layout)
    table = Table(file.name, names, [], (), has_header=layout.header is not None)
    _describe_layout(table, layout, positions)
    if isinstance(file, Delimited):
        _read_delimited(table, file, rows[layout.start :], start)
    else:
        table.columns = columns_of_rows(islice(file.rows(), start, None), len(names))
    table.row_labels = range(start + 1, start + 1 + len(table.columns[0].index))
    for position, label in enumerate(wording[: len(table.columns)]):
        table.columns[position] = replace(table.columns[position], label=label)
    table = without_margins(table)
    if table.has_header:
        table.names += [""] * (len(table.columns) - len(table.names))
    else:
        _name_headless(table)
    return table


def _with_answers_as_codes(rows: list[list[str]]) -> list[list[str]]:
    """Text that comes back, down its column and in others, is an answer just as a number is."""
    texts = {cell for cell in set().union(*rows) if to_number(cell) is None}
    columns = [Counter(filter(texts.__contains__, x)) for x in zip_longest(*rows, fillvalue="")]
    holders = Counter(text for counts in columns for text, n in counts.items() if n > 2)
    answers = {text for text, n_columns in holders.items() if n_columns > 1}
    # Each item may have options of its own. Then such columns are most of the table.
    own = [x for x in columns if len(x) < 12 and 2 * x.total() > len(rows) > 20]
    if 2 * len(own) > len(columns):
        answers |= set(holders)
    return [["1" if cell in answers else cell for cell in row] for row in rows] if answers else rows


def _names_and_wording(rows: list[list[str]], layout: Layout) -> tuple[list[str], list[str]]:
    """A survey tool may put the questions in a row beside the names, or some names there."""
    if layout.header is None:
        return [], []
    names = [" ".join(cell.split()) for cell in rows[layout.header]]
    near = [at for at in range(max(layout.header - 1, 0), layout.start) if at != layout.header]
    others = [[" ".join(cell.split()) for cell in rows[at]] for at in near]
    others = [x for x in others if sum(map(bool, x)) > 1 and not any(c[:2] == '{"' for c in x)]
    other = max(others, key=lambda row: len(set(row)), default=[])[: len(names)]
    is_wording = 2 * len(set(other)) > len(names)
    for position, cell in enumerate(other):
        if cell and names[position] in ("", "Response", "Open-Ended Response"):  # SurveyMonkey
            names[position] = cell
    return names, other if is_wording else []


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
    if usual == width and (columns := file.large_columns(start, first_rows, width)):
        table.columns = columns
        return
    if file.separator == " ":
        rows = enumerate(islice(file.rows(), start, None), start=start + 1)
        uneven = next((number for number, row in rows if row and len(row) != width), None)
        if uneven and (columns := _columns_with_blanks(table, file, start, uneven)):
            table.columns = columns
            table.notes.append("A blank among the aligned columns is read as no answer.")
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


def _columns_with_blanks(
    table: Table, file: Delimited, start: int, row: int
) -> list[Column] | None:
    """Where spaces part the cells, a short row has a blank in it, and only its place says whose.

    None means that the rows simply end early.
    """
    lines = file.lines()[start:]
    while lines and not any(map(str.isdigit, lines[-1])):  # a footnote
        lines.pop()
    if len({line.count(" ") for line in lines if line}) == 1:
        columns = columns_of_rows(csv.reader(lines, delimiter=" "), 0)
        columns = [column for column in columns if column.n_filled]
    else:
        columns = aligned_columns(file.name, lines) or []
    if table.has_header and len(columns) == len(table.names) + 1 and columns[0].all_differ:
        table.names.insert(0, "")
    if not columns or (table.has_header and len(columns) != len(table.names)):
        raise InputError(
            f"{file.name} has spaces between its cells, and row {row} has another number of cells "
            "than the others. They do not line up, so it cannot be told which are blank. Write NA "
            "for no answer, save the file as CSV, or give ",
            Setting("positions"),
            ".",
            place=Place(row),
        )
    is_blank = np.array([np.isnan(column.values()) for column in columns])
    return columns if (is_blank[:-1] & ~is_blank[1:]).any() else None

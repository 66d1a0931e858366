"""The one reader behind every command, the Python calls and the web page."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Ints
from q3dist.errors import InputError, Setting
from q3dist.formats.columns import Column
from q3dist.formats.file_tables import table_of_file
from q3dist.formats.files import open_file
from q3dist.formats.sources import Source, Upload, path_of
from q3dist.formats.tables import Table, table_of_array, table_of_frame
from q3dist.options import takes_options
from q3dist.responses import notes
from q3dist.responses.checks import check_cells, check_choice, check_count
from q3dist.responses.choosing import Choice, blank_missing, choose
from q3dist.responses.coherence import check_linked, find_reversed
from q3dist.responses.model import Responses
from q3dist.responses.options import Missing, ReadOptions
from q3dist.responses.scoring import define_items, score
from q3dist.responses.screening import all_differ
from q3dist.responses.selection import Names, Selection

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ColumnReport", "Data", "ReadOptions", "Upload", "inspect_columns", "read_responses"]

Data: TypeAlias = "Source | pd.DataFrame | NDArray[Any] | Sequence[Sequence[Any]] | Responses"


@takes_options()
def read_responses(data: Data, *, options: ReadOptions) -> Responses:
    """Read and validate item responses: one person a row, one item a column.

    The result holds the scores, with notes on what was left out or recoded.

    Parameters
    ----------
    data
        A path or `Upload` (CSV, TSV, Excel, SPSS or Stata), a DataFrame, or an array with NaN for
        missing. A `Responses` is returned as it is.
    **options

    Raises
    ------
    InputError
        If the data cannot be scored, or could be misread. The message gives the fix.
    """
    return read(data, options)


def read(data: Data, options: ReadOptions) -> Responses:
    """`read_responses`, for callers that hold the options as a bundle."""
    if isinstance(data, Responses):
        if given := [name for name, value in vars(options).items() if value is not None]:
            raise InputError(Setting(given[0]), " cannot apply: these responses are already read.")
        return data
    missing_codes = Missing.parse(options.missing)
    table = _read_table(data, options.sheet, options.header)
    as_written = table.columns
    blanked = blank_missing(table, missing_codes)
    choice = choose(table, options)
    check_choice(choice)
    check_cells(choice, missing_codes)
    check_count(choice)

    kept = choice.kept
    to_reverse = _to_reverse(choice, options.reverse)
    scored = define_items(table, kept, choice.declared, to_reverse)
    names = tuple(item.name for item in scored)
    scores, answered = score(scored)
    check_linked(scores, names)

    rows = np.flatnonzero(answered)
    others = sorted(set(range(len(table.names))) - set(kept) - choice.spacers)
    other_columns = {table.names[position]: as_written[position].take(rows) for position in others}
    id_column, identities = _identities(choice, other_columns, rows)
    against = [kept[item] for item in find_reversed(scores).tolist()]
    return Responses(
        scores=scores,
        items=names,
        max_scores=np.array([item.high - item.low for item in scored], dtype=np.int64),
        rows=identities,
        notes=(
            *table.notes,
            *notes.on_columns(choice, others),
            *notes.on_empty_rows(table, np.flatnonzero(~answered)),
            *notes.on_missing(missing_codes, sum(blanked[position] for position in choice.listed)),
            *notes.on_recoding(scored),
        ),
        warnings=(
            *table.warnings,
            *notes.on_unusual_items(choice),
            *notes.on_direction(table, against, to_reverse),
        ),
        source=table.source,
        lowest_codes=tuple(item.low for item in scored),
        reversed_items=tuple(item.name for item in scored if item.is_reversed),
        unused_codes={x.name: tuple(unused) for x in scored if (unused := x.unused_codes())},
        listed_items=tuple(table.names[position] for position in choice.listed),
        left_out={table.names[position]: choice.findings[position].reason for position in others},
        n_empty_rows=len(answered) - len(rows),
        id_column=id_column,
        other_columns=other_columns,
        path=path_of(data).resolve() if isinstance(data, str | PathLike) else None,
    )


@dataclass(frozen=True)
class ColumnReport:
    """How one column would be read.

    `needs_decision` marks a column that stops `read_responses` until `items` is given. `reason`
    is a phrase that follows the name: why it is not an item, or what is unusual about it.
    """

    name: str
    is_item: bool
    needs_decision: bool
    reason: str


def inspect_columns(data: Data, reading: ReadOptions) -> tuple[ColumnReport, ...]:
    """List the columns, each with whether it looks like an item and why not.

    No column's content is an error here; a file that
    cannot be read as a table, or a malformed option, still raises `InputError`.
    """
    table = _read_table(data, reading.sheet, reading.header)
    blank_missing(table, Missing.parse(reading.missing))
    choice = choose(table, reading)
    return tuple(
        ColumnReport(table.names[i], found.role == "item", found.role == "undecided", found.reason)
        for i, found in enumerate(choice.findings)
        if i not in choice.spacers
    )


def _read_table(data: Any, sheet: str | int | None, header: object) -> Table:
    if header not in (None, True, False):
        raise InputError(Setting("header"), f" must be True, False or None, not {header!r}.")
    if isinstance(data, str | PathLike | Upload):
        table = table_of_file(open_file(data, sheet), None if header is None else bool(header))
    elif sheet is not None:
        raise InputError(Setting("sheet"), " is for workbooks, not for data in memory.")
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        table = table_of_frame(data)
    else:
        table = table_of_array(data)
    if not table.columns or not len(table.row_labels):
        raise InputError(f"{table.source} has no rows of data.")
    return table


def _to_reverse(choice: Choice, reverse: Selection | None) -> set[int]:
    if reverse is None:
        return set()
    positions = set(Names(choice.table.names).select(reverse, "reverse")) - choice.spacers
    if strangers := sorted(positions - set(choice.listed)):
        raise InputError(Setting("reverse"), f" takes items, but {choice.describe(strangers[0])}.")
    return positions


def _identities(
    choice: Choice, others: dict[str, Column], rows: Ints
) -> tuple[str | None, Sequence[object]]:
    """The ID column that tells all persons apart, or else the rows' own labels."""
    table = choice.table
    ids = [position for position, finding in enumerate(choice.findings) if finding.role == "id"]
    for position in sorted(ids, key=lambda i: "row index" in choice.findings[i].reason):
        column = others[table.names[position]]
        if column.n_filled == len(rows) and all_differ(column):
            return table.names[position], column.labels()
    if len(rows) == len(table.row_labels):
        return None, table.row_labels
    return None, [table.row_labels[row] for row in rows.tolist()]

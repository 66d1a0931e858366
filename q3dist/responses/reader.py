"""The one reader behind every command, the Python calls and the web page."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from q3dist.errors import Doubt, InputError, Message, Setting, sentences
from q3dist.formats.cells import to_text
from q3dist.formats.file_tables import table_of_file
from q3dist.formats.files import OpenFile, open_file
from q3dist.formats.long import widen
from q3dist.formats.sources import MAX_LONG_ROWS, Source, Upload, load
from q3dist.formats.tables import Table, table_of_array, table_of_frame
from q3dist.limits import MAX_PERSONS
from q3dist.options import takes_options
from q3dist.responses.choosing import Choice, spacers
from q3dist.responses.interpreting import Aside, decode, to_responses
from q3dist.responses.model import Responses
from q3dist.responses.options import ReadOptions
from q3dist.responses.screening import Finding
from q3dist.responses.selection import Names
from q3dist.wording import listing

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "ColumnReport",
    "Data",
    "Preview",
    "ReadOptions",
    "Upload",
    "preview",
    "read",
    "read_responses",
]

Data: TypeAlias = "Source | pd.DataFrame | NDArray[Any] | Sequence[Sequence[Any]] | Responses"

_MOST_DOUBTS = 8


@takes_options()
def read_responses(data: Data, *, options: ReadOptions) -> Responses:
    """Read and validate item responses: one person a row, one item a column.

    The result holds the scores, with notes on what was left out or recoded.

    Parameters
    ----------
    data
        A path or `Upload` (CSV or other text, Excel, SPSS, Stata or a Winsteps control file), a
        DataFrame, or an array with NaN for missing. A `Responses` is returned as it is.
    **options

    Raises
    ------
    InputError
        If the data cannot be scored, or could be misread. The message lists every doubt, and
        `suggested` holds the options that settle them.
    """
    return read(data, options)


def read(data: Data, options: ReadOptions, aside: Aside | None = None) -> Responses:
    """`read_responses`, for callers that hold the options as a bundle.

    `aside` gives, by option, the columns that are not items: {"group": "sex"}.
    """
    if isinstance(data, Responses):
        if given := [name for name, value in vars(options).items() if value is not None]:
            raise InputError(Setting(given[0]), " cannot apply: these responses are already read.")
        return data
    return _Reading(data, aside or {}).responses(options)


@dataclass(frozen=True)
class ColumnReport:
    """How one column would be read.

    `needs_decision` marks a column that stops `read_responses` until `items` is given. `reason`
    is a phrase that follows the name: why it is not an item, or what is unusual about it. `key`
    selects this very column in any option, and `examples` are a few of its values.
    """

    name: str
    is_item: bool
    needs_decision: bool
    reason: str
    key: str
    label: str
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Preview:
    """A file as these options read it: its responses, or the error that stops them."""

    sheets: tuple[str, ...]
    sheet: str | None
    columns: tuple[ColumnReport, ...]
    responses: Responses | None
    error: InputError | None


def preview(data: Data, options: ReadOptions, aside: Aside | None = None) -> Preview:
    """Read the data once, for a form. Bad input is returned as `error`, never raised."""
    reading, responses, error = _Reading(data, aside or {}), None, None
    try:
        responses = reading.responses(options)
    except InputError as raised:
        error = raised
    if reading.file is None and options.sheet is not None:
        with suppress(InputError):  # for the names of the sheets
            reading.file = open_file(data)  # type: ignore[arg-type]
    choice, columns = reading.choice, []
    listed = set(choice.listed if choice else ())
    if (table := choice.table if choice else reading.table) is not None:
        for position in sorted(set(range(len(table.names))) - spacers(table)):
            column = table.columns[position]
            found = choice.findings[position] if choice else Finding("other")
            used = np.flatnonzero(column.counts)[:50].tolist()
            examples = sorted({to_text(column.cells[at])[:40] for at in used} - {""})[:8]
            columns.append(
                ColumnReport(
                    name=table.names[position] or f"column {position + 1}",
                    is_item=position in listed,
                    needs_decision=found.role == "undecided",
                    reason=found.reason,
                    key=f"#{position + 1}",
                    label=column.label,
                    examples=tuple(examples),
                )
            )
    sheets = tuple(getattr(reading.file, "sheets", ()))
    return Preview(
        sheets, getattr(reading.file, "sheet_name", None), tuple(columns), responses, error
    )


@dataclass
class _Reading:
    """Tries its own advice on the data, so that one stop names every doubt and one cure.

    `file`, `table` and `choice` are the first ones met, which are those of the user's options.
    """

    data: Any
    aside: Aside
    file: "OpenFile | None" = None
    table: Table | None = None
    choice: Choice | None = None
    _upload: Upload | None = None
    _tables: dict[str, Table] = field(default_factory=dict)

    def responses(self, options: ReadOptions) -> Responses:
        responses, doubts = self._follow_advice(options)
        others: dict[str, int] = getattr(self.file, "other_sheets", {})
        sheet = getattr(self.file, "sheet_name", "")
        if responses is not None and not doubts:
            if not others:
                return responses
            first = Message(f"The first sheet, {sheet}, was read. Use ", Setting("sheet"))
            warning = Message(first, f" for another: {listing(others)}.")
            return replace(responses, warnings=(warning, *responses.warnings))
        longer = [name for name, rows in others.items() if rows > getattr(self.file, "n_rows", 0)]
        for name in sorted(longer, key=lambda name: -others[name])[:3] if responses is None else ():
            found, more = self._follow_advice(replace(options, sheet=name))
            if found is not None or any(error.settings for error in more[:1]):
                fault = f"The responses seem to be on the sheet {name}, not on the first, {sheet}."
                raise _one_stop([Doubt(fault, fix=[Setting("sheet", name)]), *more])
        raise _one_stop(doubts)

    def _follow_advice(self, options: ReadOptions) -> tuple[Responses | None, list[InputError]]:
        doubts: list[InputError] = []
        while len(doubts) < _MOST_DOUBTS:
            try:
                table = self._table(options)
                decoded = decode(table, self.data, options, self.aside)
                if self.choice is None and table is self.table:
                    self.choice = decoded.choice
                return to_responses(decoded, self.data, options), doubts
            except InputError as error:
                if any(str(error) == str(earlier) for earlier in doubts):
                    break
                doubts.append(error)
                if not error.suggested:
                    break
                options = replace(options, **{x.name: x.value for x in error.suggested})  # type: ignore[arg-type]
        return None, doubts

    def _table(self, options: ReadOptions) -> Table:
        layout = repr((options.sheet, options.header, options.positions))
        is_first = not self._tables and self._upload is None
        if layout not in self._tables:
            self._tables[layout] = self._read_table(options)
        table = self._tables[layout]
        if is_first:
            self.table = table
        if options.long is not None:
            positions = Names(table.names).select(options.long, "long")
            if len(set(positions)) != len(positions) or len(positions) < 3:
                raise InputError(
                    Setting("long"), " takes three columns: the person, the item and the response."
                )
            if (layout := f"{layout} {positions}") not in self._tables:
                self._tables[layout] = widen(table, positions)
            table = self._tables[layout]
        if is_first:
            self.table = table
        return table

    def _read_table(self, options: ReadOptions) -> Table:
        data, max_rows = self.data, MAX_PERSONS if options.long is None else MAX_LONG_ROWS
        if options.header not in (None, True, False):
            raise InputError(
                Setting("header"), f" must be True, False or None, not {options.header!r}."
            )
        if isinstance(data, str | PathLike | Upload):
            self._upload = self._upload or load(data)
            file = open_file(self._upload, options.sheet, max_rows)
            self.file = self.file or file
            header = None if options.header is None else bool(options.header)
            table = table_of_file(file, data, header, options.positions)
        elif given := [
            name for name in ("sheet", "positions") if getattr(options, name) is not None
        ]:
            raise InputError(Setting(given[0]), " is for files, not for data in memory.")
        elif hasattr(data, "iloc") and hasattr(data, "columns"):
            table = table_of_frame(data, max_rows)
        else:
            table = table_of_array(data)
        if not table.columns or not len(table.row_labels):
            raise InputError(f"{table.source} has no rows of data.")
        return table


def _one_stop(errors: Sequence[InputError]) -> InputError:
    """Every doubt, the options that settle them, and any fault that is left."""
    if not errors[0].suggested:
        return errors[0]
    doubts = [error for error in errors if isinstance(error, Doubt) and error.suggested]
    suggested = {setting.name: setting for doubt in doubts for setting in doubt.suggested}
    stop = InputError(
        sentences(
            *(doubt.message for doubt in doubts),
            Message("To go on, add ", *suggested.values(), "."),
            *dict.fromkeys(doubt.otherwise for doubt in doubts),
            *(Message("This would still be left: ", x) for x in errors if x not in doubts),
        ),
        place=next((error.place for error in errors if error.place), None),
    )
    stop.suggested = tuple(suggested.values())
    return stop

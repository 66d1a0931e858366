"""Tables as an Excel workbook, in which text stays text and numbers stay numbers."""

import io
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from q3dist.errors import InputError

Columns = Mapping[str, tuple[str, str]]

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_WHOLE_NUMBERS = 10**15  # longer ones, such as IDs, would lose digits
_P_VALUE = re.compile(r"p_.*|.*_p_value")
_WIDEST = 70


def workbook_bytes(
    tables: Mapping[str, pd.DataFrame], columns: Columns | None = None, scratch: Path | None = None
) -> bytes:
    """A sheet for each table.

    Parameters
    ----------
    columns
        Headings and meanings, for a result's tables. With them, numbers are also shown rounded,
        and a last sheet explains each column. Without them, the tables are data and stay as is.
    scratch
        A folder in which rows can wait, to save memory. Without one, nothing touches the disk.
    """
    for name, table in tables.items():
        _check_size(name, table)
    content = io.BytesIO()
    where = {"constant_memory": True, "tmpdir": str(scratch)} if scratch else {"in_memory": True}
    workbook, explained = Workbook(content, where), []
    try:
        for name, table in tables.items():
            if columns is None:
                _write_sheet(workbook, name, table, None)
                continue
            described = [describe(name, str(column), columns) for column in table.columns]
            _write_sheet(workbook, name, table, [heading for heading, _ in described])
            explained += _key_rows(name, list(map(str, table.columns)), described)
        if explained:
            key = pd.DataFrame(explained, columns=["Sheet", "Heading", "Name in CSV", "Meaning"])
            _write_sheet(workbook, "columns", key, list(key.columns))
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk
    finally:
        for sheet in workbook.worksheets():  # or Windows could not remove the scratch folder
            _close_quietly(sheet.row_data_fh)
    return content.getvalue()


def describe(table: str, column: str, columns: Columns) -> tuple[str, str]:
    """A column's heading and meaning. The table's own entries go first, and exact names."""
    for name in (f"{table}.{column}", column):
        if name in columns:
            return columns[name]
        for key, (heading, meaning) in columns.items():
            if "*" in key and key.startswith(f"{table}.") == (name != column):
                start, end = key.split("*")
                if name.startswith(start) and name[len(start) :].endswith(end):
                    return heading.replace("*", name[len(start) :].removesuffix(end)), meaning
    return column, ""


def _key_rows(table: str, names: list[str], described: list[tuple[str, str]]) -> list[list[str]]:
    """Columns that only the user's names tell apart, as in the Q3 matrix, share a row."""
    rows: list[list[str]] = []
    for name, (heading, meaning) in zip(names, described, strict=True):
        if rows and heading == name and rows[-1][3] == meaning:
            rows[-1][1:3] = "Each further column", "The same"
        else:
            rows.append([table, heading, name, meaning])
    return rows


def _close_quietly(file: Any) -> None:
    with suppress(OSError):  # on a full disk, closing fails as writing did
        if file:
            file.close()


def _check_size(name: str, table: pd.DataFrame) -> None:
    rows, columns = table.shape
    if rows >= EXCEL_ROWS or columns > EXCEL_COLUMNS:
        raise InputError(
            f"The table {name!r} has {rows:,} rows and {columns:,} columns, but an Excel sheet "
            f"holds {EXCEL_ROWS - 1:,} and {EXCEL_COLUMNS:,}. Save it as CSV."
        )


def _look(name: str, column: "pd.Series[Any]") -> dict[str, object]:
    if column.dtype.kind == "f":
        return {"num_format": "[<0.0001]0.0E+00;0.0000" if _P_VALUE.fullmatch(name) else "0.000"}
    return {"text_wrap": True, "align": "left"} if column.dtype.kind == "O" else {}


def _write_sheet(workbook: Any, name: str, table: pd.DataFrame, headings: list[str] | None) -> None:
    sheet = workbook.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    for at, (label, column) in enumerate(table.items()):
        heading, is_text = headings[at] if headings else str(label), column.dtype.kind == "O"
        width = max(len(str(text)) for text in [heading, *column.head(200 * is_text)]) + 3
        look = workbook.add_format({"valign": "top", **_look(str(label), column)})
        sheet.set_column(
            at,
            at,
            min(max(width, 9), _WIDEST),
            look if headings and column.dtype.kind != "b" else None,
        )
        bold = {"bold": True, "bottom": 1, "align": "left" if is_text else "right"}
        _write_text(sheet, 0, at, heading, workbook.add_format(bold))
    absent = table.isna().to_numpy()
    for row, cells in enumerate(table.itertuples(index=False, name=None), start=1):
        longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
        if headings and longest > _WIDEST:  # not every program fits a row to its wrapped text
            sheet.set_row(row, min(15 * math.ceil(longest / (_WIDEST - 5)), 400))
        for at, (cell, is_absent) in enumerate(zip(cells, absent[row - 1].tolist(), strict=True)):
            if is_absent:
                continue
            if isinstance(cell, np.generic):
                cell = cell.item()
            if isinstance(cell, bool):
                sheet.write_boolean(row, at, cell)
            elif _fits_a_number_cell(cell):
                sheet.write_number(row, at, cell)
            else:
                _write_text(sheet, row, at, str(cell))


def _fits_a_number_cell(cell: object) -> bool:
    if isinstance(cell, int):
        return abs(cell) < _EXCEL_WHOLE_NUMBERS
    return isinstance(cell, float) and math.isfinite(cell)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if len(text) > EXCEL_CHARACTERS:
        raise InputError(
            f"Row {row + 1}, column {column + 1} of the table {sheet.name!r} has more than the "
            f"{EXCEL_CHARACTERS:,} characters that an Excel cell holds. Save it as CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)

"""Tables as CSV or Excel files."""

import io
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from q3dist.errors import InputError
from q3dist.formats.formula_marks import marked
from q3dist.report.saving import PathLike, check_file, write_files

if TYPE_CHECKING:
    from pandas import DataFrame

    from q3dist.report.workbook import Columns

_OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".tsv", ".txt", ".json", ".sav", ".dta", ".html"}


def check_tables_path(
    path: PathLike,
    names: Collection[str],
    inputs: Collection[PathLike] = (),
    *,
    overwrite: bool = False,
) -> list[Path]:
    """The files that `write_tables` would write, if it may and can."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx" or (suffix == ".csv" and len(names) == 1):
        return [check_file(path, [suffix], inputs, overwrite=overwrite)]
    if suffix == ".csv":
        raise InputError(
            f"{path} can hold one table, and there are {len(names)}. Name an .xlsx file, or a "
            "folder for CSV files."
        )
    if suffix in _OTHER_FORMATS:
        choice = "a .csv or .xlsx file" if len(names) == 1 else "an .xlsx file or a folder"
        raise InputError(f"Cannot write {suffix} files: name {choice}, not {path}.")
    files = (Path(path, f"{name}.csv") for name in names)
    return [check_file(file, [".csv"], inputs, overwrite=overwrite) for file in files]


def write_tables(
    path: PathLike,
    tables: Mapping[str, "DataFrame"],
    inputs: Collection[PathLike] = (),
    *,
    overwrite: bool = False,
    columns: "Columns | None" = None,
) -> list[Path]:
    """Save tables, without their index, and return the files written.

    Parameters
    ----------
    path
        An .xlsx file, with a sheet for each table; a .csv file for a single table; or a folder,
        with NAME.csv for each. If writing fails, earlier files stay as they were.
    tables
        By name. In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
    columns
        Headings and meanings for a workbook.

    Raises
    ------
    InputError
        If the path may not or cannot be written, or a table is beyond Excel's limits.
    """

    def write_workbook(draft: Path) -> None:
        from q3dist.report.workbook import workbook_bytes

        draft.write_bytes(workbook_bytes(tables, columns, scratch=draft.parent))

    targets = check_tables_path(path, tables, inputs, overwrite=overwrite)
    if targets[0].suffix.lower() == ".xlsx":
        return write_files({targets[0]: write_workbook}, overwrite=overwrite)
    writers = (partial(_write_csv, table) for table in tables.values())
    return write_files(dict(zip(targets, writers, strict=True)), overwrite=overwrite)


def csv_bytes(table: "DataFrame") -> bytes:
    """A table as `write_tables` saves it."""
    _write_csv(table, content := io.BytesIO())
    return content.getvalue()


def _write_csv(table: "DataFrame", target: Path | BinaryIO) -> None:
    safe = table.set_axis(range(table.shape[1]), axis="columns")  # names may repeat
    for at, kind in enumerate(safe.dtypes):
        if kind.kind == "O":
            safe[at] = safe[at].astype(object)
            safe.iloc[:, at] = [marked(x) if isinstance(x, str) else x for x in safe[at].tolist()]
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    header = [marked(str(name)) for name in table.columns]
    safe.to_csv(target, header=header, index=False, encoding="utf-8-sig", lineterminator="\r\n")

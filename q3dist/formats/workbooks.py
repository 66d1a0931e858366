"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from q3dist.errors import InputError, Setting
from q3dist.formats.sources import Upload, check_shape
from q3dist.wording import listing

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_SHEET_CELLS = 50_000_000  # calamine holds a sheet's whole rectangle, at 32 bytes a cell
_FILLED_CELL = re.compile(rb"""\br=["']([A-Z]{1,3})\d+["'][^>/]*>""")
_ROW = re.compile(rb"""row r=["'](\d{1,12})""")


class Workbook:
    """The rows of one sheet: the one asked for, or else the first that shows any cells."""

    def __init__(self, upload: Upload, sheet: str | int | None) -> None:
        self.name = upload.name
        try:
            if upload.content.startswith(b"PK"):
                _check_archive(upload)
            book = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
            sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            if sheet is not None:
                names = [_find_sheet(sheet, [each.name for each in sheets], upload.name)]
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            filled = (each for each in loaded if each.end is not None)
            chosen = next(filled, None)
            self.other_sheets = {each.name: each.height for each in filled}  # with their rows
            self.sheets = [each.name for each in sheets]
        except PasswordError as error:
            raise InputError(f"{self.name} has a password. Save a copy without it.") from error
        except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, OSError) as error:
            raise InputError(f"{self.name} is not a workbook that can be read: {error}") from error
        if chosen is None or chosen.end is None:
            raise InputError(f"{self.name} is empty{f' in sheet {sheet!r}' * (sheet is not None)}.")
        check_shape(self.name, chosen.end[0], chosen.end[1] + 1, MAX_SHEET_CELLS)
        self._sheet = chosen
        self.sheet_name, self.n_rows = chosen.name, chosen.height

    def rows(self) -> Iterator[list[Any]]:
        """Every row from the sheet's first. An error such as #DIV/0! is text, not a blank."""
        for row in self._sheet.iter_rows(preserve_errors=True):
            if CellError in set(map(type, row)):
                yield [cell.value if isinstance(cell, CellError) else cell for cell in row]
            else:
                yield row


def _find_sheet(sheet: str | int, names: list[str], file_name: str) -> str:
    wanted = str(sheet).strip().casefold()
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    known = by_number | {name.strip().casefold(): name for name in names}
    if wanted not in known:
        raise InputError(
            f"{file_name} has no sheet {sheet!r}. Give ",
            Setting("sheet"),
            f" a number from 1, or one of its sheets: {listing(names, 20)}.",
        )
    return known[wanted]


def _check_archive(upload: Upload) -> None:
    """A small archive can unpack to any size, and one far cell spans a huge rectangle."""
    with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
        folders = {name.partition("/")[0].lower() for name in archive.namelist()}
        if not folders & {"xl", "content.xml"}:
            kind = "a Word document" if "word" in folders else "a zip archive"
            raise InputError(f"{upload.name} is {kind}. Take the table out, as CSV or xlsx.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise InputError(f"{upload.name} unpacks to more than the limit of {limit:,} MB.")
        for member in archive.infolist():
            if member.filename.endswith(".xml"):
                with archive.open(member) as xml:
                    check_shape(upload.name, *_extent(xml), MAX_SHEET_CELLS)


def _extent(xml: IO[bytes]) -> tuple[int, int]:
    """The last row and column of a sheet that hold anything."""
    last_row, letters, tail = 0, {b""}, b""
    while block := xml.read(1 << 22):
        block, tail = tail + block, block[-200:]
        if found := set(_FILLED_CELL.findall(block)):
            letters |= found
            filled = block[: max(block.rfind(b"v>"), block.rfind(b"is>"))]
            last_row = max([last_row, *map(int, _ROW.findall(filled))])
    last = max(letters, key=lambda column: (len(column), column))
    return last_row, sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))

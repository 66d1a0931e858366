"""A file of any supported format as rows of cells."""

import re
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeAlias

from q3dist.errors import InputError, Setting
from q3dist.formats.delimited import Delimited
from q3dist.formats.sources import Source, load
from q3dist.limits import MAX_PERSONS

if TYPE_CHECKING:
    from q3dist.formats.statistical import Dataset
    from q3dist.formats.workbooks import Workbook

OpenFile: TypeAlias = "Delimited | Workbook | Dataset"

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DOCUMENTS = dict.fromkeys((".doc", ".docx", ".odt", ".rtf", ".pages"), "a text document")
_DOCUMENTS |= {".docx": "a Word document", ".pptx": "a presentation", ".numbers": "a Numbers file"}
_SPSS = (b"$FL2", b"$FL3")
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")


def open_file(
    source: Source, sheet: str | int | None = None, max_rows: int = MAX_PERSONS
) -> OpenFile:
    """Open a file by what it holds, whatever its name. Each format's library loads on demand."""
    upload = load(source)
    suffix = PurePath(upload.name).suffix.lower()
    if suffix in _DOCUMENTS or upload.content.startswith(b"%PDF"):
        raise InputError(
            f"{upload.name} is {_DOCUMENTS.get(suffix, 'a PDF file')}, which q3dist cannot read. "
            "Copy its table into a spreadsheet, and save that as CSV or xlsx."
        )
    if upload.content.startswith(_WORKBOOK):
        from q3dist.formats.workbooks import Workbook

        return Workbook(upload, sheet)
    if sheet is not None:
        raise InputError(Setting("sheet"), f" is for workbooks, and {upload.name} is not one.")
    if upload.content.startswith(_SPSS) or _STATA.match(upload.content):
        from q3dist.formats.statistical import Dataset

        return Dataset(upload, "SPSS" if upload.content.startswith(_SPSS) else "Stata")
    if suffix in (".xlsx", ".sav", ".dta"):
        raise InputError(f"{upload.name} is damaged, or is not really a {suffix} file.")
    return Delimited(upload, max_rows)

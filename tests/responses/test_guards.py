"""Damaged and oversized files are refused, with the place or the limit."""

import io
import zipfile

import numpy as np
import pytest
import xlsxwriter

from q3dist import InputError, read_responses
from q3dist.formats import workbooks
from q3dist.formats.sources import Upload


@pytest.fixture(scope="module", params=[100, 200_000], ids=["small", "read by pandas"])
def with_row(request, scale):
    """Reads a clean file in which the last row but ten is replaced; gives that row's number too."""
    frame = scale(np.random.default_rng(0), request.param, [3] * 6)
    lines = frame.to_csv(index=False).splitlines()

    def read(row):
        text = "\n".join([*lines[:-11], row, *lines[-10:], ""])
        return read_responses(Upload("data.csv", text.encode()))

    return read, len(lines) - 10


def test_a_row_that_is_too_long(with_row):
    read, number = with_row
    with pytest.raises(InputError, match=f"7 cells in row {number}, but the header has 6"):
        read("0,1,2,3,0,1,2")


def test_a_row_that_ends_early(with_row):
    read, number = with_row
    found = read("0,1,2,3")
    assert f"ended early (row {number})" in found.warnings[0]
    assert found.scores[number - 2].tolist() == [0, 1, 2, 3, -1, -1]


@pytest.mark.parametrize("row", ['0,"1,2,3,0,1', '0,"1,2,3,0,1\n0,1,2,3,0,1\n0,1",2,3,0,1'])
def test_a_stray_quotation_mark(with_row, row):
    read, number = with_row
    with pytest.raises(InputError, match=f"quotation mark .* in row {number} "):
        read(row)


def workbook(*far_cells):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["a", "b", "c"], [0, 1, 0], [1, 0, 1], [1, 1, 0]]):
            sheet.write_row(row, 0, cells)
        for cell in far_cells:
            sheet.write(cell, 1)
    return content


@pytest.fixture
def unopened(monkeypatch):
    """The refusal must come before calamine allocates the sheet."""
    monkeypatch.setattr(workbooks, "CalamineWorkbook", None)


def test_one_far_cell_spans_too_large_a_sheet(unopened):
    with pytest.raises(InputError, match="cells; the limit is 50,000,000"):
        read_responses(Upload("data.xlsx", workbook("XFD1048576").getvalue()))


def test_a_workbook_that_unpacks_beyond_the_limit(unopened, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2_000_000)
    with zipfile.ZipFile(content := workbook(), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 3_000_000)
    with pytest.raises(InputError, match="unpacks to more than the limit of 2 MB"):
        read_responses(Upload("data.xlsx", content.getvalue()))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", workbook().getvalue()[:500], "not a workbook that can be read"),
        ("a.sav", b"$FL2" + bytes(50), "cannot be read as SPSS"),
        ("a.dta", b"a,b,c\n0,1,0\n", "not really a .dta file"),
        ("a.csv", b"0," * 30_000 + b"\n", "columns; the limit"),
        ("a.csv", b"\n" * 5_000_002, "rows; the limit"),
    ],
    ids=["cut workbook", "cut SPSS file", "misnamed", "too wide", "too long"],
)
def test_unreadable_files(name, content, message):
    with pytest.raises(InputError, match=message):
        read_responses(Upload(name, content))

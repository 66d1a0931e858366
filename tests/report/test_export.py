import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from q3dist import InputError, read_responses
from q3dist.report import export, workbook
from q3dist.report.export import check_tables_path, write_tables
from q3dist.report.files import workbook_file

TEXTS = ["=1+1", "+A1", "-x", "@SUM(A1)", "{=1}", "007", "-9", "Größe 题目", "<r>a&b</r>", "x;=1"]


def sheet_rows(path, name):
    return (
        pd.read_excel(path, name, header=None, engine="calamine", dtype=object, na_filter=False)
        .to_numpy()
        .tolist()
    )


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    numbers = -np.arange(len(TEXTS)) / 4
    path = tmp_path / "out.XLSX"
    write_tables(path, {"first": pd.DataFrame({"=name": TEXTS, "q3": numbers})})
    assert sheet_rows(path, "first") == [
        ["=name", "q3"],
        *map(list, zip(TEXTS, numbers, strict=True)),
    ]
    with zipfile.ZipFile(path) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_a_workbook_holds_gaps_flags_infinity_and_long_ids(tmp_path):
    table = pd.DataFrame(
        {
            "id": [2**60, 5],
            "score": pd.array([None, 2], dtype="Int8"),
            "limit": [np.inf, np.nan],
            "flag": [True, False],
        }
    )
    write_tables(tmp_path / "out.xlsx", {"t": table})
    assert sheet_rows(tmp_path / "out.xlsx", "t")[1:] == [
        [str(2**60), "", "inf", True],
        [5, 2, "", False],
    ]


def test_csv_defuses_formulas_but_not_numbers(tmp_path):
    path = tmp_path / "out.csv"
    table = pd.DataFrame({"=name": TEXTS, "q3": -0.5, "mixed": [-1, None, "=2", 2.5, 3] * 2})
    write_tables(path, {"only": table})
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    names, numbers, mixed = zip(*csv_rows(path), strict=True)
    assert names == ("'=name", "'=1+1", "'+A1", "'-x", "'@SUM(A1)", *TEXTS[4:-1], "x;'=1")
    assert set(numbers[1:]) == {"-0.5"}
    assert mixed[1:6] == ("-1", "", "'=2", "2.5", "3")
    assert table["=name"].tolist() == TEXTS


def test_a_folder_gets_a_file_for_each_table_even_with_repeated_names(tmp_path):
    tables = {"a": pd.DataFrame([["x", 1]], columns=["item", "item"]), "b": pd.DataFrame({"n": []})}
    first, second = write_tables(tmp_path / "new" / "tables", tables)
    assert csv_rows(first) == [["item", "item"], ["x", "1"]]
    assert (second.name, csv_rows(second)) == ("b.csv", [["n"]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"n": np.zeros(workbook.EXCEL_ROWS)}), "1,048,576 rows"),
        (pd.DataFrame(np.zeros((1, workbook.EXCEL_COLUMNS + 1))), "16,385 columns"),
        (pd.DataFrame({"text": ["ok", "x" * 40_000]}), "Row 3, column 1"),
    ],
)
def test_beyond_excels_limits_the_old_file_stays(tmp_path, table, message):
    path = tmp_path / "out.xlsx"
    path.write_text("earlier")
    with pytest.raises(InputError, match=message):
        write_tables(path, {"t": table}, overwrite=True)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_replaces_no_file_of_a_folder(tmp_path, monkeypatch):
    def write_until_full(table, path):
        if path.name == "b.csv":
            raise OSError(28, "No space left on device")
        path.write_text("new")

    (tmp_path / "a.csv").write_text("earlier")
    monkeypatch.setattr(export, "_write_csv", write_until_full)
    with pytest.raises(InputError, match=r"b\.csv: No space left"):
        write_tables(tmp_path, {"a": pd.DataFrame(), "b": pd.DataFrame()}, overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "earlier")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.csv", "can hold one table"),
        ("out.xls", "Cannot write .xls files"),
        ("pairs.csv/tables", "is a file, not a folder"),
        (".", "is an input"),
        ("x" * 300 + ".xlsx", "Cannot write"),
    ],
)
def test_bad_paths_are_refused(tmp_path, name, message):
    source = tmp_path / "pairs.csv"
    source.touch()
    with pytest.raises(InputError, match=message):
        check_tables_path(tmp_path / name, ["items", "pairs"], [source])


def test_every_column_of_a_workbook_is_explained(result, tmp_path):
    (path,) = result.save_tables(tmp_path / "tables.xlsx")
    _, *key = sheet_rows(path, "columns")
    assert [row for row in key if not row[3]] == []
    for name, table in result.tables().items():
        own = [row for row in key if row[0] == name]
        named = [row[1:3] for row in own if row[1] != "Each further column"]
        both = [list(each) for each in zip(sheet_rows(path, name)[0], table.columns, strict=True)]
        assert named[0] == both[0]
        assert named == both or name in ("q3", "information")


def test_a_workbook_has_readable_headings_and_shows_rounded_numbers(analysis, tmp_path):
    (path,) = analysis.save_tables(tmp_path / "tables.xlsx")
    assert {"Item 1", "Adjusted p"} <= set(sheet_rows(path, "pairs")[0])
    assert sheet_rows(path, "q3")[0][1:4] == list(analysis.items[:3])
    with zipfile.ZipFile(path) as archive:
        assert b'formatCode="0.000"' in archive.read("xl/styles.xml")


def test_a_workbook_in_memory_needs_no_disk(analysis, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.mkstemp", lambda **_: pytest.fail("It used the disk."))
    pairs = sheet_rows(io.BytesIO(workbook_file(analysis)), "pairs")
    assert len(pairs) == 1 + len(analysis.pairs)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_q3dists_own_files_read_back_unchanged(simulate, tmp_path, name):
    items = ["-neg", "=1+1", "'-quoted", "@home", "a;-b"]
    ids = [f"{start}P{number}" for number in range(20) for start in ("-", "'-", "+")]
    data = simulate(len(ids), items)
    data.insert(0, "id", ids)
    write_tables(tmp_path / name, {"data": data})
    read = read_responses(tmp_path / name)
    assert (list(read.items), list(read.rows)) == (items, ids)

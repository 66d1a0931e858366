"""Matrices and tables as mirt, TAM, Winsteps and RUMM print or save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import q3dist
from q3dist import InputError
from q3dist.formats.estimates.items import read_items
from q3dist.formats.matrix.reader import read_matrix
from q3dist.formats.sources import Upload
from q3dist.null.own_tables import Parameters

R = Path(__file__).parent / "printouts"
TABLE_23_99 = """\
TABLE 23.99 A simulated test                 ZOU123WS.TXT
     LARGEST STANDARDIZED RESIDUAL CORRELATIONS
     USED TO IDENTIFY DEPENDENT ITEM
-------------------------------------------------
|CORREL-| ENTRY             | ENTRY             |
|  ATION|NUMBER ITEM        |NUMBER ITEM        |
|-------+-------------------+-------------------|
|   .61 |     3 2 walks, far|    10 7 stairs    |
|   .05 |     1 Sit         |     3 2 walks, far|
|-------+-------------------+-------------------|
|  -.67 |     8 Run         |    10 7 stairs    |
"""


def each(pattern):
    return pytest.mark.parametrize("file", sorted(R.glob(pattern)), ids=lambda path: path.name)


def upload(text):
    return Upload("file.txt", text.replace("\n", "\r\n").encode())


@each("q3_*")
def test_r_s_printouts_of_q3(file):
    saved = pd.read_csv(R / f"q3_{file.stem.split('_')[1]}.csv", index_col=0)
    matrix = read_matrix(file)
    read = pd.DataFrame(matrix.q3, matrix.items, matrix.items).loc[saved.index, saved.columns]
    assert np.nanmax(np.abs(read - saved)) < 6e-4
    assert len(matrix.items) == 9


@pytest.mark.parametrize(
    "change",
    [
        lambda text: '> residuals(fit, type = "Q3")\n' + text + "> ",
        lambda text: "".join(f"## {line}\n" for line in text.splitlines()),
        lambda text: text.replace("item_", "item "),
    ],
)
def test_a_printout_from_a_console_or_a_notebook(change):
    text = (R / "q3_mirt.txt").read_text("utf-8")
    plain, changed = read_matrix(upload(text)), read_matrix(upload(change(text)))
    assert np.array_equal(plain.q3, changed.q3, equal_nan=True)


def test_a_wrapped_matrix_without_names():
    text = "  [,1] [,2]\n[1,] 1.0 -0.1\n[2,] -0.1 1.0\n[3,] 0.2 -0.3\n"
    text += "  [,3]\n[1,] 0.2\n[2,] -0.3\n[3,] 1.0\n"
    assert read_matrix(upload(text)).largest_pairs(2) == [("1", "3", 0.2), ("1", "2", -0.1)]


def test_tam_s_summary_is_no_matrix():
    with pytest.raises(InputError, match="max and M"):
        read_matrix(R / "tam_summary.txt")


@pytest.mark.parametrize("foot", [[], [[], ["Average", -0.2]], [["Mean", -0.2], ["Max", 0.31]]])
def test_a_rumm_triangle_saved_from_excel(tmp_path, foot):
    names = [f"I000{number}" for number in range(1, 5)]
    values = [[1], [-0.21, 1], [0.31, -0.42, 1], [-0.3, -0.25, -0.33, 1]]
    rows = [["Item", *names], *([name, *row] for name, row in zip(names, values, strict=True))]
    with xlsxwriter.Workbook(tmp_path / "rumm.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["Residual correlation matrix"], *rows, *foot]):
            sheet.write_row(at, 0, row)
    matrix = read_matrix(tmp_path / "rumm.xlsx")
    assert (matrix.largest_pairs(1), matrix.mean) == (
        [("I0001", "I0003", 0.31)],
        pytest.approx(-0.2),
    )


def test_icorfile_as_a_list_without_its_extreme_item():
    text = "; ITEM CORRELATIONS\nItem Item Correlation\n1 2 -.04\n1 4 .25\n2 4 -.20\n"
    assert read_matrix(upload(text)).largest_pairs(1) == [("1", "4", 0.25)]


@pytest.mark.parametrize("bar", ["|", "\u2502", "\t", "  "])
def test_table_23_99_with_any_box(bar):
    matrix = read_matrix(upload(TABLE_23_99.replace("|", bar)))
    assert matrix.largest_pairs(1) == [("3 2 walks, far", "10 7 stairs", 0.61)]
    assert (matrix.mean, matrix.shows["residuals"]) == (None, "standardized")


def test_table_23_99_tests_q3_max_only_and_says_why():
    study = {"n": 300, "categories": 2, "targeting": 0, "replicates": 999}
    judged = q3dist.judge_matrix(upload(TABLE_23_99), items=10, **study)
    assert (judged.statistic, judged.q3_star, judged.verdict) == ("q3_max", None, "dependence")
    assert (judged.q3_max.method.program, len(judged.pairs)) == ("winsteps", 1)
    assert "mean" in judged.warnings[-1]
    assert type(judged).from_dict(judged.to_dict()) == judged
    for keywords, message in (
        ({}, "items is needed"),
        ({"items": 10, "statistic": "q3_star"}, "only the largest"),
        ({"items": 10, "residuals": "raw"}, "what this table shows"),
    ):
        with pytest.raises(InputError, match=message):
            q3dist.judge_matrix(upload(TABLE_23_99), **study, **keywords)
    with pytest.raises(InputError, match="no positive correlation"):
        read_matrix(upload(TABLE_23_99.replace("  .", " -.")))


@each("items_*")
def test_every_parametrization_gives_mirt_s_thresholds(file):
    saved = pd.read_csv(R / "items_mirt_thresholds.csv")[["b", "b1", "b2", "b3"]]
    expected = [row.dropna().to_numpy() for _, row in saved.iterrows()]
    read = read_items(file).thresholds
    assert list(map(len, read)) == list(map(len, expected))
    assert np.concatenate(read) == pytest.approx(np.concatenate(expected), abs=0.003)


@pytest.mark.parametrize(("name", "model"), [("PCM2", "partial_credit"), ("RSM", "rating_scale")])
def test_tam_s_xsi_of_locations_and_steps(name, model):
    read = read_items(R / f"{name}_xsi.txt")
    assert read.thresholds == pytest.approx(pd.read_csv(R / f"{name}_thresholds.csv").values, 1e-4)
    assert read.model == model


@each("persons_*")
def test_the_scores_are_read_or_recovered(file):
    tables = Parameters.read(R / "items_mirt_intercepts.txt", file, "conditional")
    assert tables.scores.tolist() == pd.read_csv(R / "mixed.csv").sum(axis=1).tolist()
    assert tables.summary()["missing"] == 0


def test_winsteps_s_text_files_with_status_codes_groups_and_an_unused_category():
    ifile = upload(
        "; ITEM  A test, simulated\n;ENTRY MEASURE ST COUNT SCORE MODLSE G M R NAME\n"
        "  1  -1.00  1  50.0 70.0 .2 A R . Sit, then stand\n"
        "; 2  -6.00 -1 50.0 100.0 1.8 A R . Easy\n"
        "  3    .50  2  50.0 40.0 .2 A R . Walk\n; 4    .00 -3  .0  .0  .0 0 R . Deleted\n"
        "  5    .25  1  50.0 45.0 .2 0 R . Run\n"
    )
    sfile = upload(
        "; STRUCTURE MEASURE ANCHOR FILE\n; ITEM CATEGORY Rasch-Andrich threshold\n"
        "  1 0 .00\n  1 1 -.75\n  1 2 .75\n  5 0 .00\n  5 1 40.00\n  5 2 -40.00\n"
    )
    for files in ([ifile, sfile], [sfile, ifile]):
        read = np.array(read_items(files).thresholds)
        assert read.tolist() == [[-1.75, -0.25], [-0.25, 1.25], [7.25, -6.75]]
    with pytest.raises(InputError, match="SFILE"):
        read_items(ifile)
    shared = read_items([ifile, upload("0 .00\n1 -.5\n2 .5\n")])
    assert (shared.thresholds[2].tolist(), shared.model) == ([-0.25, 0.75], "rating_scale")


def test_winsteps_s_own_files(shared):
    def read(*names):
        *items, persons = (shared("programs", "winsteps", name) for name in names)
        return Parameters.read(items, persons, "conditional")

    lsat = pd.read_csv(shared("programs", "winsteps", "lsat.csv")).iloc[:, -5:]
    assert sorted(read("lsat_ifile.txt", "lsat_pfile.txt").scores) == sorted(lsat.sum(axis=1))
    knox = read("knox_ifile.csv", "knox_pfile.csv")
    assert (len(knox.thresholds), knox.scores.min(), knox.scores.max()) == (14, 0, 11)

    science = read(*(f"science_pcm_{kind}file.csv" for kind in "isp"))
    data = pd.read_csv(shared("programs", "winsteps", "science.csv"))
    assert science.scores.tolist() == (data - data.min()).sum(axis=1).tolist()
    assert science.fitted_model == "partial_credit"
    for name in ("table23_99_current.txt", "table23_99_old.txt"):
        assert read_matrix(shared("programs", "winsteps", "layouts", name)).largest in (1, 0.71)

import io
import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from q3dist import InputError, read_responses
from q3dist.responses.model import ReadingSummary
from q3dist.responses.options import ReadOptions
from q3dist.responses.reader import Upload, preview
from q3dist.responses.testlets import resolve_pairs, resolve_testlets


def simulated(rows=200, items=6):
    rng = np.random.default_rng(0)
    latent = 1.5 * rng.normal(size=(rows, 1)) + rng.logistic(size=(rows, items))
    names = [f"q{item + 1}" for item in range(items)]
    return pd.DataFrame(np.digitize(latent, [-1, 0, 1]), columns=names)


CLEAN = simulated()
TEXT = CLEAN.to_csv(index=False)
ROW = np.arange(200)


def read(frame, **options):
    return read_responses(Upload("data.csv", frame.to_csv(index=False).encode()), **options)


def with_cell(value):
    frame = CLEAN.astype(object)
    frame.loc[3, "q2"] = value
    return frame


def test_reference_sets_match_r(reference_set):
    data = reference_set
    found = read_responses(data.path)
    scores = (pd.read_csv(data.path) - data.expected["lowest_code"]).fillna(-1)
    assert np.array_equal(found.scores, scores)
    assert found.max_scores.tolist() == data.expected["max_scores"]
    assert not found.warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.to_csv(),
        CLEAN.to_csv(index_label=False, sep=" "),
        CLEAN.to_csv(index=False, header=False, sep="\t"),
        (CLEAN + 1.0).to_csv(index=False, sep=";", decimal=","),
        (CLEAN + 0.0).to_csv(index=False, header=False, sep=";", decimal=","),
        CLEAN.set_axis(range(1, 7), axis=1).to_csv(index=False),
        "Café survey, spring\n\n" + TEXT + "\nSource: our study\n",
        TEXT.replace(",", " , ").replace("\n", ",,\r\n"),
        TEXT.replace("\n", "\r"),
    ],
    ids=range(9),
)
def test_resavings_give_the_same_scores(text, encoding):
    assert np.array_equal(read_responses(Upload("a.csv", text.encode(encoding))).scores, CLEAN)


def test_excel_spss_and_stata(tmp_path):
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        CLEAN[:50].to_excel(writer, sheet_name="pilot")
        CLEAN.to_excel(writer, sheet_name="main", startrow=2, startcol=1, index=False)
    upload = Upload("a.xlsx", book.getvalue())
    assert np.array_equal(read_responses(upload, sheet="Main").scores, CLEAN)
    assert "Use sheet" in read_responses(upload).warnings[0]
    pyreadstat.write_dta(CLEAN, tmp_path / "a.dta")
    assert np.array_equal(read_responses(tmp_path / "a.dta").scores, CLEAN)
    coded = with_cell(9).astype(float)
    pyreadstat.write_sav(coded, tmp_path / "a.sav", missing_ranges={"q2": [9]})
    assert np.array_equal(read_responses(tmp_path / "a.sav").scores, coded.replace(9, -1))


@pytest.mark.parametrize("cell", ["", "NA", "."])
def test_missing_cells(cell):
    assert np.array_equal(read(with_cell(cell)).scores, with_cell(-1))


@pytest.mark.parametrize("code", [9, 99, -9, -1])
def test_undeclared_missing_codes(code):
    with pytest.raises(InputError, match=f"missing=.{code}"):
        read(with_cell(code))
    assert np.array_equal(read(with_cell(code), missing=code).scores, with_cell(-1))


@pytest.mark.parametrize(
    "column",
    [{"years": 18 + ROW % 40}, {"x7": CLEAN.sum(axis=1)}, {"k": 1 + ROW % 2}, {"sex": ROW % 2}],
)
def test_other_columns_need_a_decision(column):
    frame = CLEAN.assign(**column)
    with pytest.raises(InputError, match=f"{next(iter(column))} .*items='q1:q6'"):
        read(frame)
    assert preview(frame, ReadOptions()).columns[-1].needs_decision
    assert np.array_equal(read(frame, items="q1:q6").scores, CLEAN)


def test_what_is_left_out_is_named_and_rows_keep_their_identity():
    frame = CLEAN.assign(q3=1, id=ROW + 500, note="a remark").astype(object)
    frame.loc[1, CLEAN.columns] = None
    found = read(frame)
    assert set(found.left_out) == {"q3", "id", "note"}
    assert (found.n_empty_rows, list(found.rows[:2])) == (1, [500, 502])
    assert found.column("note") == ["a remark"] * 199
    assert resolve_testlets(3, found) == {"T1": (0, 1), "T2": (2, 3, 4)}
    record = json.loads(json.dumps(found.summary().to_dict()))
    assert ReadingSummary.from_dict(record) == found.summary()


def test_mixed_and_unused_categories_keep_their_scores():
    frame = (CLEAN // 2).assign(q1=CLEAN.q1.replace(1, 2), q2=CLEAN.q2.clip(lower=1))
    found = read(frame)
    assert np.array_equal(found.scores, frame)
    assert found.unused_codes == {"q1": (1,), "q2": (0,)}
    assert read(CLEAN, codes="0:4").max_scores.tolist() == [4] * 6


def test_reverse_keyed_item():
    frame = CLEAN.assign(q4=3 - CLEAN.q4) + 1
    assert "reverse='q4'" in read(frame).warnings[0]
    fixed = read(frame, reverse="q4")
    assert np.array_equal(fixed.scores, CLEAN) and not fixed.warnings
    assert np.array_equal(fixed.original_codes(), frame)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_cell("two"), "row 5, column q2"),
        (with_cell(2.5), "row 5, column q2"),
        (CLEAN.rename(columns={"q5": "q1"}), "duplicate name q1 .* 1, 5"),
        (CLEAN[["q1", "q2"]], "At least 3 items"),
        (CLEAN.mask((ROW[:, None] < 100) == (np.arange(6) < 3)), r"\[q1, q2, q3\], \[q4, q5, q6\]"),
    ],
)
def test_errors_name_the_place(frame, message):
    with pytest.raises(InputError, match=message):
        read(frame)


def test_large_file():
    large = simulated(40_000, 36)  # large enough for pandas to read it
    assert np.array_equal(read(large).scores, large)


def test_oversized_input_is_refused_before_allocating():
    with pytest.raises(InputError, match="limit"):
        read_responses(np.broadcast_to(0, (10**7, 100)))


@pytest.mark.parametrize(
    "spec",
    [
        "A=q1:q2;B=q[34]",
        {"A": ["q1", "Q2"], "B": "q3,q4"},
        Upload("map.csv", b"item,testlet\nq1,A\nq2,A\nq3,B\nq4,B\nq5,\n"),
        Upload("map.csv", b"A;q1\nA;q2\nB;q3\nB;q4\n"),
    ],
)
def test_testlet_specs(spec):
    assert resolve_testlets(spec, list(CLEAN)) == {"A": (0, 1), "B": (2, 3)}


@pytest.mark.parametrize(
    ("spec", "message"),
    [("A=q1,z9", "z9"), ("A=q1:q3;B=q3:q4", "q3 is in two")],
)
def test_bad_testlets_are_named(spec, message):
    with pytest.raises(InputError, match=message):
        resolve_testlets(spec, list(CLEAN))


def test_pairs():
    for spec in ("q1+q2,q4+q3", [("q1", "q2"), ("q4", "q3")]):
        assert resolve_pairs(spec, list(CLEAN)) == [(0, 1), (2, 3)]

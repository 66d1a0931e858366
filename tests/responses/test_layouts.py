"""Tables that are not one header over one person a row."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from q3dist import InputError, read_responses
from q3dist.errors import Place
from q3dist.formats.formula_marks import marked
from q3dist.formats.sources import Upload
from q3dist.responses.options import ReadOptions
from q3dist.responses.reader import preview, read

N = 120
ROW = np.arange(N)
WORDS = ["Never", "Sometimes", "Often", "Always"]


def text(content, name="data.csv"):
    return Upload(name, content.encode())


def saved(frame, **how):
    return text(frame.to_csv(**{"index": False} | how))


def assert_scores(found, frame):
    assert np.array_equal(found.scores, frame.astype(float).fillna(-1))


@pytest.fixture(scope="module")
def clean(scale):
    return scale(np.random.default_rng(0), N, [3] * 12)


@pytest.fixture(scope="module")
def gappy(clean):
    return clean.mask(np.random.default_rng(1).random(clean.shape) < 0.08)


def melted(frame, **more):
    wide = frame.assign(pid=[f"P{row:03}" for row in ROW], **more)
    return wide.melt(["pid", *more], var_name="frage", value_name="antwort").dropna()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda long: long,
        lambda long: long.sort_values("pid", kind="stable")[["antwort", "frage", "pid"]],
        lambda long: long.sample(frac=1, random_state=0),
        lambda long: long.assign(frage=long.frage.str[1:], pid=long.pid.str[1:].astype(int)),
        lambda long: long.assign(
            rt=np.arange(len(long)) * 37 % 1000 / 100, part=long.frage.str.len()
        ),
        lambda long: long.assign(antwort=long.antwort.astype(int).map(WORDS.__getitem__)),
    ],
    ids=["by item", "by person", "shuffled", "numbers", "times", "words"],
)
def test_long_format(gappy, follow, arrange):
    found = follow(saved(arrange(melted(gappy, sex=ROW % 2))))
    assert np.array_equal(found.scores[np.argsort(found.rows)], gappy.fillna(-1))


def test_long_format_keeps_what_describes_the_person(clean):
    long = melted(clean, sex=ROW % 2)
    found = read(long, ReadOptions(long=["pid", "frage", "antwort"]), {"group": "sex"})
    assert found.column("sex") == list(ROW % 2) and found.items == tuple(clean)


def test_long_format_with_waves_or_repeats(clean, follow):
    waves = pd.concat([melted(clean, wave=1), melted(clean[::-1].reset_index(drop=True), wave=2)])
    for options in ({}, {"long": "pid,frage,antwort"}):
        found = follow(saved(waves), **options)
        assert_scores(found, pd.concat([clean, clean[::-1]]))
        assert found.repeated_ids == {"pid": N}
    twice = pd.concat([melted(clean), melted(clean)[:1]])
    with pytest.raises(InputError, match="same person and item in rows 2 and 1442"):
        read_responses(saved(twice), long="pid,frage,antwort")


def test_stacked_waves_are_not_long(clean):
    frame = clean.assign(id=ROW // 4, wave=ROW % 4, school_id=ROW // 8)
    found = read(frame, ReadOptions(), {"group": "wave", "person": None})
    assert_scores(found, clean)
    assert found.repeated_ids == {"id": 90}


def lines_of(frame, form, blank, between=""):
    cells = frame.map(lambda x: blank if np.isnan(x) else format(int(x), form))
    return [between.join(row) for row in cells.to_numpy()]


@pytest.mark.parametrize(
    ("line", "form", "blank", "add"),
    [
        ("{0:04} {1}", "d", " ", 0),
        ("{0:04}{1}", "d", ".", 0),
        ("{1}", "d", "9", 1),
        ("Anna Berg {0:<4}F  {1}", "d", " ", 0),
        ("P{0:03} {1}", "02d", "  ", 7),
    ],
)
def test_fixed_width(gappy, follow, line, form, blank, add):
    lines = [
        line.format(row, x).rstrip() for row, x in enumerate(lines_of(gappy + add, form, blank))
    ]
    assert_scores(follow(text("\r\n".join(lines) + "\r\n", "data.dat")), gappy)


def test_fixed_width_with_a_title_a_group_and_letters(clean):
    answers = clean.map("ABCD".__getitem__).sum(axis=1)
    data = text(
        "Maths test of the spring\n" + "".join(f"{i:03}{i % 2}{x}\n" for i, x in answers.items())
    )
    found = read_responses(data, positions="id=1-3,sex=4,5-16", key="D" * 12)
    assert_scores(found, clean == 3)
    assert found.column("sex") == list(ROW % 2)
    with pytest.raises(InputError, match="reaches 40, but no line"):
        read_responses(data, positions="5-40")


@pytest.mark.parametrize(
    ("form", "blank"), [("d", " "), ("8d", " " * 8), ("<3d", "   "), ("d", "")]
)
@pytest.mark.parametrize("header", ["", " ".join(f"q{n}" for n in range(1, 13)) + "\n"])
def test_blanks_among_spaces_move_no_answer(gappy, form, blank, header):
    lines = [line.rstrip() if blank else line for line in lines_of(gappy, form, blank, " ")]
    assert_scores(read_responses(text(header + "\n".join(lines), "data.prn")), gappy)


def test_blanks_that_cannot_be_placed(gappy):
    lines = [f"{row} {line}".rstrip() for row, line in enumerate(lines_of(gappy, "d", " ", " "))]
    with pytest.raises(InputError, match="do not line up"):
        read_responses(text("\n".join(lines)))


@pytest.mark.parametrize(
    "summary",
    [
        lambda x: x.mean().round(2).to_frame("Gesamtdurchschnitt").T,
        lambda x: x.sum().to_frame("Summe").T,
        lambda x: x.mean().round(1).to_frame("").T,
        lambda x: x.agg(["mean", "std", "min", "max"]),
    ],
    ids=range(4),
)
def test_summary_rows_in_any_language(clean, summary):
    frame = pd.concat([clean.set_axis([f"P{row}" for row in ROW]), summary(clean)])
    found = read_responses(saved(frame, index=True, index_label="name"))
    assert_scores(found, clean)
    assert f"Skipped row {N + 2}" in found.notes[0]


def test_a_last_person_without_answers_is_no_summary(clean, follow):
    frame = pd.concat([clean, pd.DataFrame(99, index=[N], columns=clean.columns)])
    assert follow(saved(frame)).n_empty_rows == 1


def test_canvas_points_possible(clean):
    top = pd.DataFrame(3, index=["    Points Possible"], columns=clean.columns)
    frame = pd.concat([top, clean.set_axis([f"Pupil, No. {row}" for row in ROW])])
    assert_scores(read_responses(saved(frame, index=True, index_label="Student")), clean)


@pytest.mark.parametrize("in_words", [False, True])
def test_qualtrics_three_header_rows(clean, follow, in_words):
    answers = clean.map(WORDS.__getitem__) if in_words else clean + 1
    about = {
        "StartDate": "2024-03-01 10:00",
        "Status": 0,
        "Progress": 100 - 10 * (ROW % 9 == 0),
        "Duration (in seconds)": 60 + ROW * 7 % 50,
        "Finished": ROW % 9 > 0,
        "ResponseId": [f"R_{row}x" for row in ROW],
    }
    frame = pd.DataFrame(about).join(answers).assign(q13=np.where(ROW % 3, "", "Fine, thank you"))
    wording = [x if x in about else f"How often does {x} happen?" for x in frame]
    frame.columns = pd.MultiIndex.from_arrays(
        [frame.columns, wording, [f'{{"ImportId":"{x}"}}' for x in frame]]
    )
    found = follow(saved(frame))
    assert_scores(found, clean)
    assert found.item_labels["q2"] == "How often does q2 happen?"


def test_surveymonkey_two_header_rows(clean, follow):
    frame = pd.DataFrame({"a": 9000 + ROW, "b": 1 + ROW % 2}).join(clean + 1)
    statements = [f"I like doing {x} things" for x in "abcdefghijkl"]
    frame.columns = pd.MultiIndex.from_arrays(
        [
            ["Respondent ID", "What is your gender?", "Do you agree?", *[""] * 11],
            ["", "Response", *statements],
        ]
    )
    found = follow(saved(frame))
    assert_scores(found, clean)
    assert (found.items, found.id_column) == (tuple(statements), "Respondent ID")


def test_google_forms(clean, follow):
    frame = clean.map(WORDS.__getitem__).rename(columns=lambda x: f"How often? [{x}]")
    frame.insert(0, "Timestamp", [f"3/1/2024 10:{row // 60}:{row % 60}" for row in ROW])
    frame.insert(1, "Do you agree to take part?", "Yes")
    assert_scores(follow(saved(frame.assign(Age=18 + ROW % 40))), clean)


@pytest.mark.parametrize("header", [True, False])
def test_a_transposed_file(clean, header):
    with pytest.raises(InputError, match="transposed"):
        read_responses(saved(clean.T, index=header, header=header))


def workbook(**sheets):
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return Upload("study.xlsx", book.getvalue())


@pytest.mark.parametrize(
    "first",
    [
        pd.DataFrame({"Our study": []}),
        pd.DataFrame({"name": list("abcde"), "min": 0, "max": [3, 3, 4, 1, 1]}),
    ],
    ids=["cover", "codebook"],
)
def test_data_on_another_sheet(clean, follow, first):
    book = workbook(Info=first, Data=clean.assign(age=18 + ROW % 50))
    assert_scores(follow(book), clean)
    shown = preview(book, ReadOptions())
    assert (shown.sheets, shown.sheet, shown.responses) == (("Info", "Data"), "Info", None)


@pytest.mark.parametrize("name", ["report.docx", "report.xlsx"])
def test_a_word_document_is_not_called_a_workbook(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    with pytest.raises(InputError, match="is a Word document"):
        read_responses(Upload(name, content.getvalue()))


def test_a_preview_tells_columns_of_one_name_apart(clean):
    data = saved(clean.iloc[:, :5], header=["3a", "1a", "1a", "2a", "5a"])
    shown = preview(data, ReadOptions())
    assert "duplicate" in str(shown.error) and shown.columns[2].examples == ("0", "1", "2", "3")
    keys = [shown.columns[at].key for at in (0, 2, 3)]
    assert_scores(preview(data, ReadOptions(items=keys)).responses, clean.iloc[:, [0, 2, 3]])


def test_stata_variable_labels(clean, tmp_path):
    pyreadstat.write_dta(clean, tmp_path / "a.dta", column_labels={"q3": "Poor sleep"})
    assert read_responses(tmp_path / "a.dta").summary().item_labels == {"q3": "Poor sleep"}


def test_the_integer_na_of_r(gappy):
    coded = gappy.fillna(-(2**31)).astype(np.int32)
    assert_scores(read_responses(coded), gappy)
    assert_scores(read_responses(coded.to_numpy()), gappy)


def test_text_that_was_kept_from_being_a_formula_reads_back(clean):
    names, ids = (
        [f"{sign}q{n}" for n, sign in enumerate(["-", "=", "'-", "@"] * 3)],
        [f"-P{row}" for row in ROW],
    )
    frame = clean.set_axis(map(marked, names), axis=1).assign(id=list(map(marked, ids)))
    found = read_responses(saved(frame))
    assert (list(found.items), list(found.rows)) == (names, ids)


def test_a_stop_survives_pickling(clean):
    with pytest.raises(InputError) as stop:
        read_responses(saved(clean.replace({"q2": {3: 99}})))
    copy = pickle.loads(pickle.dumps(stop.value))
    assert (str(copy), copy.suggested) == (str(stop.value), stop.value.suggested)
    assert copy.place == Place(int((clean.q2 == 3).argmax()) + 2, "q2")

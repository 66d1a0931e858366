"""Answers that are not yet scores: options with a key, words, points, and codes to rescore."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from q3dist import InputError, read_responses
from q3dist.formats.sources import Upload

N = 240
ROW = np.arange(N)
KEY = "BADCCABDAC"


def saved(frame, beside=(), **how):
    return Upload("data.csv", frame.to_csv(**{"index": False} | how).encode(), beside)


def assert_scores(found, frame):
    assert np.array_equal(found.scores, frame.astype(float).fillna(-1))
    assert not found.warnings


@pytest.fixture(scope="module")
def right(scale):
    return scale(np.random.default_rng(0), N, [1] * 10, mean=0.4)


@pytest.fixture(scope="module")
def letters(right):
    wrong = np.random.default_rng(1).integers(1, 4, right.shape)
    chosen = (["ABCD".index(answer) for answer in KEY] + wrong * (1 - right)) % 4
    return chosen.map("ABCD".__getitem__)


@pytest.fixture(scope="module")
def likert(scale):
    return scale(np.random.default_rng(2), N, [4] * 8)


def key_file(text):
    return Upload("key.csv", text.encode())


NAMES = [f"q{number}" for number in range(1, 11)]
PAIRS = list(zip(NAMES, KEY, strict=True))


@pytest.mark.parametrize(
    "key",
    [
        KEY,
        KEY.lower(),
        "BADCC ABDAC",
        " ".join(KEY),
        ", ".join(KEY),
        list(KEY),
        dict(reversed(PAIRS)),
        pd.Series(list(KEY)),
        key_file(KEY + "\n"),
        key_file("\n".join(KEY)),
        key_file("key\n" + "\n".join(KEY)),
        key_file(";".join(NAMES) + "\n" + ";".join(KEY)),
        key_file("item,topic,key\n" + "".join(f"{q},sums,{x}\n" for q, x in reversed(PAIRS))),
        key_file("".join(f"{n},{x}\n" for n, x in enumerate(KEY, start=1))),
    ],
    ids=range(14),
)
def test_keys_in_every_form(letters, right, key):
    frame = letters.assign(id=ROW + 100, sex=np.where(ROW % 2, "M", "F"))
    assert_scores(read_responses(saved(frame), key=key), right)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("label", "place"), [("KEY", 0), ("Answer key", N), ("Lösung", 0)])
def test_key_rows(letters, right, label, place, header):
    frame = letters.set_axis([f"S{row}" for row in ROW])
    row = pd.DataFrame([list(KEY)], index=[label], columns=NAMES)
    frame = pd.concat([frame[:place], row, frame[place:]]).rename_axis("student")
    assert_scores(read_responses(saved(frame, index=True, header=header)), right)
    assert_scores(read_responses(frame), right)


def test_any_row_can_be_the_key(letters, right):
    frame = pd.concat([pd.DataFrame([list(KEY)], columns=NAMES), letters])
    assert_scores(read_responses(saved(frame), key="row 2"), right)


def test_options_in_full_and_two_right_answers(letters, right):
    frame = letters.apply(lambda column: "option " + column + f" of {column.name}")
    key = [f"option {answer} of {name}" for name, answer in PAIRS]
    assert_scores(read_responses(saved(frame), key=key), right)
    found = read_responses(letters, key="B|C" + KEY[1:])
    assert np.array_equal(found.scores[:, 0], letters.q1.isin(["B", "C"]))


def test_a_keyed_test_with_open_questions(letters, right):
    points = right.iloc[:, :2].sum(axis=1).to_numpy()[::-1] % 2 + right.q5 * right.q6
    found = read_responses(letters.assign(q11=points), key=KEY)
    assert np.array_equal(found.scores, right.assign(q11=points))


def test_blanks_and_marks_that_are_no_option(letters, right, follow):
    holes = np.random.default_rng(3).random(right.shape)
    frame = letters.mask(holes < 0.05).mask(holes > 0.97, "*")
    assert_scores(follow(frame, key=KEY), right.mask((holes < 0.05) | (holes > 0.97)))
    assert_scores(
        read_responses(frame, key=KEY, blanks="wrong"),
        right.mask((holes < 0.05) | (holes > 0.97), 0),
    )
    found = read_responses(frame, key=KEY, blanks="wrong", missing="*")
    assert_scores(found, right.mask(holes < 0.05, 0).mask(holes > 0.97))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (None, "letters A, B, C, D .* key"),
        (KEY[1:], "9 answers, .* 10 columns"),
        ("2143312413", "answers there are a, b"),
    ],
)
def test_a_missing_or_wrong_key(letters, key, message):
    with pytest.raises(InputError, match=message):
        read_responses(saved(letters), key=key)


def test_an_upload_never_opens_a_key_by_its_path(letters, right, tmp_path):
    (path := tmp_path / "key.txt").write_text(KEY, encoding="utf-8")
    with pytest.raises(InputError, match="Upload that file as well"):
        read_responses(saved(letters), key=str(path))
    beside = (Upload("Key.txt", KEY.encode()),)
    assert_scores(read_responses(saved(letters, beside), key=str(path)), right)
    assert read_responses(letters, key=str(path)).further_paths == (path.resolve(),)


SCALES = [
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    ["None", "Mild", "Moderate", "Severe", "Very severe"],
    ["trifft gar nicht zu", "trifft eher nicht zu", "teils, teils", "trifft eher zu", "trifft zu"],
    ["Muy en desacuerdo", "En desacuerdo", "Neutral", "De acuerdo", "Muy de acuerdo"],
    ["Not at all", "1-2 days", "3-4 days", "5-6 days", "Every day"],
    ["Strongly disagree", "2", "3", "4", "Strongly agree"],
]


@pytest.mark.parametrize("labels", SCALES, ids=lambda labels: labels[0])
def test_the_labels_order_is_found(likert, follow, labels):
    holes = np.random.default_rng(4).random(likert.shape) < 0.03
    words = likert.assign(q3=4 - likert.q3).map(labels.__getitem__).mask(holes, "Don't know")
    frame = words.assign(age=18 + ROW * 7 % 50, sex=np.where(ROW % 2, "man", "woman"))
    assert_scores(follow(saved(frame, sep=";"), reverse="q3"), likert.mask(holes))


def test_labels_in_any_case_and_two_scales(likert, right, follow):
    words = likert.map(SCALES[0].__getitem__)
    messy = words.mask(ROW[:, None] % 2 == np.zeros(8), words.map(lambda x: f" {x.upper()}"))
    assert_scores(read_responses(saved(messy, header=False), labels=SCALES[0]), likert)
    yes_no = (likert.iloc[:, :4] > 1).astype(int).add_prefix("b")
    both = words.join(yes_no.map(["No", "Yes"].__getitem__))
    assert np.array_equal(follow(saved(both)).scores, likert.join(yes_no))


def test_an_answer_outside_the_labels_is_never_called_missing(likert):
    with pytest.raises(InputError, match="'Always' is not one of the labels") as stop:
        read_responses(likert.map(SCALES[0].__getitem__), labels=SCALES[0][:4])
    assert not stop.value.suggested


@pytest.mark.parametrize(
    "form", ["{1} ({0})", "{0} - {1}", "{0}={1}", "({0}) {1}", "{0}. {1}", "{1} [{0}]", "{0} {1}"]
)
def test_labels_that_carry_their_code(likert, form):
    frame = likert.map(lambda x: form.format(x + 1, SCALES[0][x]))
    assert_scores(read_responses(saved(frame)), likert)
    ends = frame.where(likert.isin([0, 4]), likert + 1)
    assert_scores(read_responses(saved(ends)), likert)


def test_a_code_that_is_labelled_as_no_answer(likert, follow, tmp_path):
    holes = np.random.default_rng(5).random(likert.shape) < 0.004
    labels = dict(enumerate([*SCALES[0], "Not applicable"]))
    coded = likert.mask(holes, 5)
    assert_scores(follow(coded.map(lambda x: f"{labels[x]} ({x})")), likert.mask(holes))
    pyreadstat.write_sav(
        coded,
        tmp_path / "a.sav",
        column_labels={"q1": "I sleep well"},
        variable_value_labels=dict.fromkeys(coded, labels),
    )
    found = follow(tmp_path / "a.sav")
    assert_scores(found, likert.mask(holes))
    assert found.item_labels == {"q1": "I sleep well"}


@pytest.mark.parametrize(
    "weights",
    [[5] * 10, [1] * 9 + [2], [0.5, 1.25, 2, 2.5, 10, 1, 1, 9, 3, 100], [0.5] * 10],
    ids=str,
)
def test_right_wrong_items_worth_points(right, weights):
    assert_scores(read_responses(saved(right * weights, sep=";", decimal=",")), right)


def test_points_with_a_total_and_a_missing_code(right, follow):
    points = right * [1, 2, 3, 5, 5, 2, 1, 4, 2, 2]
    holes = np.random.default_rng(6).random(right.shape) < 0.04
    frame = points.mask(holes, 99).assign(total=points.mask(holes).sum(axis=1))
    assert_scores(follow(saved(frame)), right.mask(holes))


@pytest.mark.parametrize("step", [0.25, 2, 25, 100 / 3])
def test_partial_credit_in_points(likert, step):
    assert_scores(read_responses(saved((likert * step).round(2))), likert)


def test_one_gap_among_full_scales_is_kept_with_advice(likert):
    frame = likert.assign(q2=4 * (likert.q2 > 1))
    found = read_responses(frame)
    assert np.array_equal(found.scores, frame)
    (setting,) = found.warnings[0].settings
    assert_scores(read_responses(frame, rescore=setting.value), frame.assign(q2=frame.q2 // 4))


@pytest.mark.parametrize("rescore", ["0,1,1,2,2", "01122", [0, 1, 1, 2, 2], {"q*": "0 1 1 2 2"}])
def test_rescoring_follows_reversal(likert, rescore):
    found = read_responses(likert.assign(q2=4 - likert.q2) + 1, rescore=rescore, reverse="q2")
    assert_scores(found, (likert + 1) // 2)
    assert found.max_scores.tolist() == [2] * 8
    assert "Rescored all items as 0,1,1,2,2." in found.notes


def test_rescoring_some_items(likert):
    found = read_responses(likert, rescore="q1:q2=0,0,1,1,1;q8=0,1,NA,2,3")
    expected = likert.assign(
        q1=likert.q1 > 1, q2=likert.q2 > 1, q8=likert.q8.map({0: 0, 1: 1, 3: 2, 4: 3})
    )
    assert_scores(found, expected)


@pytest.mark.parametrize(
    ("rescore", "message"),
    [
        ("0,1,1,2", "q1 has the codes 0-4"),
        ("0,1,1,2,2,3", "no item has more than 5"),
        ("0,1,1,3,3", "skip none"),
        ("z=0,1", "no column matches"),
    ],
)
def test_bad_rescoring(likert, rescore, message):
    with pytest.raises(InputError, match=message):
        read_responses(likert, rescore=rescore)


def test_numbered_options_that_the_key_forgot(letters):
    with pytest.raises(InputError, match="no answer for q10"):
        read_responses(letters.map("_ABCD".index), key={q: "_ABCD".index(x) for q, x in PAIRS[:9]})

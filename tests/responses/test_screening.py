"""Clean items pass, and what stands beside them in real files does not."""

import datetime
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from q3dist import InputError, read_responses
from q3dist.formats.sources import Upload

N = 200
ROW = np.arange(N)
SCALES = [(0, 1), (0, 3), (0, 4), (1, 5), (1, 7), (0, 10)]


def saved(frame, header=True):
    return Upload("data.csv", frame.to_csv(index=False, header=header).encode())


def in_words(frame):
    letters = str.maketrans("0123456789", "abcdefghij")
    return frame.rename(columns=lambda name: name.translate(letters))


def messages(data):
    try:
        return " ".join(read_responses(data).warnings)
    except InputError as error:
        return str(error)


@pytest.fixture(params=SCALES, ids=str)
def items(request, scale):
    low, high = request.param
    return scale(np.random.default_rng(1), N, [high - low] * 8) + low


def test_clean_data_are_seldom_stopped_and_never_misread(scale):
    rng, outcomes = np.random.default_rng(0), Counter()
    forms = [
        np.asarray,
        in_words,
        saved,
        lambda frame: saved(in_words(frame)),
        lambda frame: saved(frame, header=False),
    ]
    for turn in range(500):
        size, top = rng.choice([5, 10, 20]), rng.choice([1, 2, 3, 4, 6, 10, 0])
        tops = [top] * size if top else rng.choice([1, 1, 2, 3], size)
        frame = scale(rng, rng.choice([20, 50, 300]), tops, mean=rng.choice([0, 0, 1, -2, 3]))
        frame += rng.integers(2)
        varying = frame.loc[:, frame.nunique() > 1]
        if varying.shape[1] < 3:
            continue
        try:
            found = read_responses(forms[turn % len(forms)](frame))
        except InputError:
            outcomes["stopped"] += 1
            continue
        assert np.array_equal(found.scores, varying - varying.min().min())
        outcomes["doubted" if found.warnings else "read"] += 1
    assert outcomes["stopped"] <= 2 and outcomes["doubted"] <= 10, outcomes


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "values",
    [
        lambda items: 18 + ROW * 7 % 60,
        lambda items: 14 + ROW % 2,
        lambda items: items.sum(axis=1),
        lambda items: items.iloc[:, 2:6].sum(axis=1),
        lambda items: items.mean(axis=1),
        lambda items: 0.5 + ROW % 7 / 5,
        lambda items: 20240301 + ROW % 28,
        lambda items: 1 + ROW // 2,
    ],
    ids=["age", "school age", "total", "subtotal", "mean", "weight", "date", "household"],
)
def test_other_numbers_stop_whatever_their_name(items, values, header):
    frame = items.copy()
    frame.insert(4, "q99", values(items))
    with pytest.raises(InputError, match="q99 " if header else "V5 ") as error:
        read_responses(saved(frame, header))
    advice = re.search(r"items='(\S+)'", str(error.value))[1]
    found = read_responses(saved(frame, header), items=advice)
    assert np.array_equal(found.original_codes(), items)


@pytest.mark.parametrize("share", [0.25, 0.5, 0.8])
@pytest.mark.parametrize("low", [0, 1])
def test_sex_is_never_quietly_scored(items, low, share):
    sex = low + (np.random.default_rng(2).random(N) < share)
    for name in ("sex", "k"):
        assert re.search(f"{name} .*items='q1:q8", messages(items.assign(**{name: sex})))
    if (low, low + 1) != (items.min().min(), items.max().max()):
        assert re.search("V9 .*items='V1:V8", messages(saved(items.assign(k=sex), header=False)))


@pytest.mark.parametrize("place", [0, 3, 8])
@pytest.mark.parametrize("header", [True, False])
def test_shuffled_numeric_ids_in_any_place(items, place, header):
    ids, frame = np.random.default_rng(3).permutation(N) + 1, items.copy()
    frame.insert(place, "key", ids)
    found = read_responses(saved(frame, header))
    assert np.array_equal(found.original_codes(), items)
    assert list(found.rows) == ids.tolist()


@pytest.mark.parametrize("code", [99, -9, -99, 999])
def test_missing_codes_on_every_scale(items, code):
    holes = np.random.default_rng(4).random(items.shape) < 0.05
    with pytest.raises(InputError, match=f"missing='{code}\\b"):
        read_responses(saved(items.mask(holes, code)))


@pytest.mark.parametrize(("top", "code"), [(5, 7), (5, 8), (5, 9), (7, 9)])
def test_one_missing_code_just_above_a_likert_scale(scale, top, code):
    frame = scale(np.random.default_rng(5), N, [top - 1] * 6) + 1
    frame.loc[7, "q3"] = code
    with pytest.raises(InputError, match=f"row 9, column q3.*missing='{code}"):
        read_responses(saved(frame))


def test_merged_items_may_have_gaps_but_not_missing_codes(scale):
    frame = scale(np.random.default_rng(6), 40, [3] * 5)
    merged = frame.assign(q1=4 * frame.q1).rename(columns={"q1": "a+b+c+d"})
    found = read_responses(saved(merged))
    assert np.array_equal(found.scores, merged) and not found.warnings
    merged.iloc[0, 0] = 99
    assert "missing='99" in messages(merged)
    frame.iloc[0, 0] = 9
    assert "missing='9" in messages(frame.rename(columns={"q1": "1+2+3"}))  # a sum to work out


def test_an_item_may_be_named_after_a_person(scale):
    frame = in_words(scale(np.random.default_rng(7), N, [3] * 5))
    assert read_responses(frame.rename(columns={"qb": "child"})).items[0] == "child"
    assert read_responses(frame.assign(child=ROW)).id_column == "child"


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labelled_files_with_dates(scale, tmp_path, write):
    frame = scale(np.random.default_rng(8), N, [4] * 5) + 1
    days = [datetime.date(2024, 3, 1 + row % 28) for row in range(N)]
    labels = {name: {1: "never", 5: "always"} for name in frame}
    write(pd.DataFrame({"seen": days, **frame}), tmp_path / "data", variable_value_labels=labels)
    found = read_responses(tmp_path / "data")
    assert np.array_equal(found.original_codes(), frame)
    assert found.column("seen")[0] == "2024-03-01"


@pytest.mark.parametrize(
    "name", ["rater", "source", "Geschlecht", "cov_site", "q_wave", "mood9_rater"]
)
def test_a_column_with_the_items_codes_is_not_advised(scale, follow, name):
    frame = (scale(np.random.default_rng(9), N, [3] * 8) + 1).add_prefix("mood9_")
    other = np.random.default_rng(10).integers(1, 5, N)
    assert follow(saved(frame.assign(**{name: other}, age=18 + ROW % 50))).items == tuple(frame)


def test_few_items_among_many_background_columns(scale, follow):
    rng = np.random.default_rng(11)
    frame = scale(rng, N, [4] * 4) + 1
    tops = {
        "sexe": 2,
        "région": 6,
        "diplôme": 5,
        "fumeur": 2,
        "statut": 3,
        "enfants": 4,
        "ville": 8,
    }
    others = {name: rng.integers(1, top + 1, N) for name, top in tops.items()}
    assert follow(saved(frame.assign(**others))).items == tuple(frame)


def test_choosing_items_keeps_the_warning(scale):
    frame = scale(np.random.default_rng(12), N, [1] * 8)
    frame.insert(3, "is_female", ROW % 2)
    (warning,) = read_responses(frame.assign(age=18 + ROW % 50), items="q1:q8").warnings
    assert "is_female" in warning and warning.settings[0].value == "q1:q3,q4:q8"


def test_items_named_like_ids(scale):
    frame = scale(np.random.default_rng(13), N, [3] * 5)
    frame.columns = ["social_id", "ethnic_id", "belonging", "pride", "roots"]
    found = read_responses(frame.assign(person_id=ROW))
    assert (found.items, found.warnings) == (tuple(frame), ())


def test_items_with_value_labels_of_their_own(scale, tmp_path):
    frame = scale(np.random.default_rng(14), N, [3] * 8)
    labels = {
        name: {code: f"{letter} is {'abcd'[code]}" for code in range(4)}
        for name, letter in zip(frame, "aaabcdef", strict=True)
    }
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert read_responses(tmp_path / "a.sav").items == tuple(frame)


@pytest.mark.parametrize("code", [0, 6])
@pytest.mark.parametrize("spread", ["scattered", "dropouts", "whole rows"])
def test_a_missing_code_next_to_the_scale(scale, follow, code, spread):
    rng = np.random.default_rng(15)
    frame = scale(rng, N, [4] * 10)
    holes = {
        "scattered": rng.random(frame.shape) < 0.03,
        "dropouts": (ROW[:, None] % 12 == 0) & (np.arange(10) > 3),
        "whole rows": (ROW[:, None] % 25 == 0) & (np.arange(10) >= 0),
    }[spread]
    found = follow(saved((frame.assign(q2=4 - frame.q2) + 1).mask(holes, code)), reverse="q2")
    assert np.array_equal(found.scores, frame.mask(holes, -1)[~holes.all(axis=1)])


def test_two_missing_codes_may_be_parted_by_a_space(items):
    frame = items.copy()
    frame.iloc[0, :2] = [-9, 99]
    assert (read_responses(frame, missing="-9 99").scores == -1).sum() == 2


@pytest.mark.parametrize("names", ["Q3_{}", "Q{}"])
def test_background_questions_numbered_like_the_items(scale, follow, names):
    rng = np.random.default_rng(16)
    items = (scale(rng, N, [4] * 8) + 1).set_axis(map(names.format, range(4, 12)), axis=1)
    about = pd.DataFrame({f"Q{n}": rng.integers(1, top + 1, N) for n, top in enumerate([2, 5, 5])})
    assert follow(saved(about.join(items))).items == tuple(items)


def test_checkboxes_beside_a_scale(scale, follow):
    rng = np.random.default_rng(17)
    items = scale(rng, N, [3] * 9)
    boxes = pd.get_dummies(rng.integers(1, 5, N), dtype=int).add_prefix("race___")
    assert follow(saved(boxes.join(items))).items == tuple(items)


def test_patterns_with_their_counts(scale):
    patterns = scale(np.random.default_rng(18), N, [1] * 4).value_counts().reset_index(name="Freq")
    with pytest.raises(InputError, match="one response pattern a row") as stop:
        read_responses(patterns)
    assert not stop.value.suggested

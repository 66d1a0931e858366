"""Simulated files in the layouts of real exports. Each folder's clean.csv has the right scores."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from q3dist import InputError, read_responses
from q3dist.errors import Setting
from q3dist.formats.sources import Upload

INPUTS = Path(__file__).parent / "inputs"


def assert_as_clean(found, path, has_names=True):
    clean = pd.read_csv((INPUTS / path).with_name("clean.csv"))
    assert np.array_equal(found.scores, clean.fillna(-1))
    assert not has_names or found.items == tuple(clean)
    assert not found.warnings


@pytest.mark.parametrize(
    ("path", "note"),
    [
        ("weighted_points/input.csv", "Q2, Q3, Q5, Q6, Q8, Q10 in steps of 1"),
        ("redcap_complete/input.csv", "mood9_complete"),
        ("key_row_numbers/input.csv", "Row 2 is the key"),
        ("blank_for_missing/input.prn", "A blank among the aligned columns"),
        ("moodle_grades/input.csv", "row 202, which is labelled Overall average"),
        ("fixed_width_data/input.con", "as the control file says"),
    ],
)
def test_read_without_options(path, note):
    found = read_responses(INPUTS / path)
    assert_as_clean(found, path)
    assert note in " ".join(found.notes)


@pytest.mark.parametrize(
    ("path", "advice", "known"),
    [
        ("survey_sav_background/input.sav", "--items q0004_0001:q0005_0006", {}),
        ("zero_for_missing/input.tsv", "--items Q1:Q10 --missing 0", {"reverse": "Q3,Q8"}),
        ("qualtrics_repeated_names/input.xlsx", "--items 2:8", {}),
        (
            "text_labels/input.csv",
            '--labels "Strongly disagree,Disagree,Neutral,Agree,Strongly agree"',
            {},
        ),
        ("long_format/input.csv", "--long id,item,resp", {}),
        ("fixed_width_data/input.dat", "--positions id=1-4,9-28", {}),
    ],
)
def test_one_stop_gives_the_options(follow, path, advice, known):
    with pytest.raises(InputError) as stop:
        read_responses(INPUTS / path)
    assert f"add {advice}." in stop.value.worded(Setting.on_command_line)
    assert "--" not in str(stop.value)
    assert_as_clean(follow(INPUTS / path, **known), path, has_names=".dat" not in path)


def test_options_without_their_key_row():
    lines = (INPUTS / "key_row_numbers/input.csv").read_bytes().splitlines(keepends=True)
    unscored = Upload("data.csv", b"".join([lines[0], *lines[2:]]))
    with pytest.raises(InputError, match="looks unscored") as stop:
        read_responses(unscored)
    assert "reverse" not in str(stop.value)
    found = read_responses(unscored, key="214243432324133")
    assert_as_clean(found, "key_row_numbers/input.csv")


def test_the_second_block_has_its_own_wording():
    found = read_responses(
        INPUTS / "qualtrics_repeated_names/input.xlsx", items="9:18", reverse="Q1_2"
    )
    assert found.summary().to_dict()["item_labels"]["Q1_1"] == "Block 2 - statement 8"
    assert found.reversed_items == ("Q1_2",)

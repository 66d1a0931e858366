"""The reader as users meet it: behind `analyze`."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import q3dist


@pytest.fixture
def clean(scale):
    return scale(np.random.default_rng(0), 300, [4] * 6)


@pytest.fixture
def analyze(cli):
    return lambda *arguments: cli("analyze", *arguments, "--replicates", 19, "--json")


def test_every_reading_option_on_the_command_line(clean, analyze, tmp_path):
    messy = (clean + 1).assign(q2=5 - clean.q2, age=18 + clean.index % 50)
    messy.loc[len(messy)] = [9, -9, 9, 9, -9, 9, 30]
    with pd.ExcelWriter(path := tmp_path / "data.xlsx", engine="xlsxwriter") as writer:
        messy[:40].to_excel(writer, sheet_name="pilot")
        messy.to_excel(writer, sheet_name="main", header=False, index=False)
    options = "--sheet main --no-header --items V1:V6 --missing -9,9 --reverse V2 --codes 1:5"
    found = analyze(path, *options.split(), "--testlets", 3).json
    expected = q3dist.analyze(clean, replicates=19)
    assert np.allclose(found["q3"], expected.q3)
    assert np.allclose(found["thresholds"], expected.thresholds)
    reading = found["reading"]
    assert (reading["n_empty_rows"], list(reading["left_out"])) == (1, ["V7"])
    assert reading["reversed_items"] == ["V2"] and len(found["testlets"]) == 2


def test_the_advice_can_be_pasted(clean, analyze, tmp_path):
    messy = clean.assign(q2=4 - clean.q2, age=18 + clean.index % 50).add_prefix("my ")
    messy.loc[len(messy)] = [-9] * 6 + [30]
    messy.to_csv(path := tmp_path / "data.csv", index=False)
    run = analyze(path)
    assert run.code == 2
    options = shlex.split(re.search(r"add (--.*?)\. ", " ".join(run.err.split()))[1])
    assert options == ["--items", "my q1:my q6", "--missing=-9"]
    (warning,) = analyze(path, *options).json["reading"]["warnings"]
    options += shlex.split(re.search(r"use (--.*)\.", warning)[1])
    assert np.allclose(analyze(path, *options).json["q3"], q3dist.analyze(clean, replicates=19).q3)


@pytest.mark.parametrize(
    ("persons", "items", "answered", "standard_error"),
    [(300_000, 36, 36, 0.008), (5_000, 600, 60, 0.18)],
)
def test_large_studies_recover_their_thresholds(
    draw, tmp_path, persons, items, answered, standard_error
):
    rng = np.random.default_rng(0)
    thresholds = rng.permutation(np.linspace(-1.5, 1.5, items))[:, None] + [-0.5, 0.5]
    frame = draw(rng, persons, thresholds).astype("Int8")
    unseen = (np.arange(items) - rng.integers(items, size=(persons, 1))) % items >= answered
    frame.mask(unseen).to_csv(path := tmp_path / "data.csv", index=False)
    result = q3dist.analyze(path, replicates=19)
    errors = np.array(result.thresholds) - thresholds
    assert np.sqrt(np.mean(errors**2)) < 1.2 * standard_error
    assert np.abs(errors).max() < 5 * standard_error
    assert (result.n_persons, result.reading.warnings) == (persons, ())
    apart = np.abs(np.subtract.outer(*[np.arange(items)] * 2))
    assert np.isnan(result.q3[np.minimum(apart, items - apart) >= answered]).all()
    assert np.nanmean(result.q3[apart == 1]) == pytest.approx(-1 / (answered - 1), abs=0.01)

"""The models that are compared, the verdict, and the data that are written."""

import itertools
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_rasch import draw, with_nan

import q3dist
from q3dist.remedies.repairs import deletions
from q3dist.report.remedies.verdict import explanations, headline, notes

QUICK = {"replicates": 199, "workers": 1}


def frame_of(seed=0, *, items=9, persons=600, top=1, copies=(), share=0.5, missing=0.0):
    """In each of `copies`, a share of the persons repeat their first answer as the second."""
    rng = np.random.default_rng(seed)
    thresholds = [at + np.linspace(-0.5, 0.5, top) for at in np.linspace(-0.5, 1.5, items)]
    scores = with_nan(draw(rng, thresholds, rng.normal(0, 1.2, persons)))
    for first, second in copies:
        who = rng.random(persons) < share
        scores[who, second] = scores[who, first]
    scores[rng.random(scores.shape) < missing] = np.nan
    return pd.DataFrame(scores, columns=[f"Q{at + 1}" for at in range(items)], dtype="Int64")


def remedies(data, pairs=None, **options):
    return q3dist.compare_remedies(data, pairs, **QUICK, **options)


def test_two_pairs_give_the_six_models_of_the_paper():
    result = remedies(frame_of(copies=[(1, 2), (6, 7)]))
    assert set(result.pairs) == {("Q2", "Q3"), ("Q7", "Q8")}
    assert [model.name for model in result.models] == [
        "original",
        *(f"without {a}, {b}" for a in ("Q2", "Q3") for b in ("Q7", "Q8")),
        "merged",
    ]
    assert result.models[-1].items == ("Q1", "Q2+Q3", "Q4", "Q5", "Q6", "Q7+Q8", "Q9")
    assert result.recommendation.fits
    assert result.favoured is not result.original
    flags = [model["information"]["overstated"] for model in result.to_dict()["models"]]
    assert flags == [True] + [False] * 5


def test_dependence_that_a_sum_absorbs_exactly_favours_merging():
    frame = frame_of(1, persons=3000)
    # Thinning by a factor that involves no trait gives a log-linear Rasch model.
    frame = frame[(frame.Q2 == frame.Q3) | (np.random.default_rng(1).random(3000) < 0.35)]
    result = remedies(frame)
    assert headline(result) == "The evidence favours merging into Q2+Q3."


def test_without_dependence_the_original_stands_alone():
    result = remedies(frame_of(2))
    assert [model.name for model in result.models] == ["original"]
    assert headline(result).startswith("No dependent pair was found")
    named = remedies(frame_of(2), "Q1+Q2")
    assert len(named.models) == 4
    assert named.favoured is named.original
    assert headline(named).startswith("The named items show no dependence")


def test_it_admits_when_no_model_fits():
    frame = frame_of(copies=[(1, 2)])
    frame["Q5"] = frame.Q5.sample(frac=1, random_state=0).to_numpy()
    result = remedies(frame)
    assert not result.recommendation.fits
    assert result.favoured.merged == {"Q2+Q3": ("Q2", "Q3")}
    assert "still does not fit the Rasch model" in " ".join(explanations(result))
    assert "Q5" in result.favoured.misfitting


def test_a_chain_merges_into_one_item_that_is_missing_with_any_part():
    frame = frame_of(top=2, missing=0.05)
    result = remedies(frame, [("Q1", "Q5"), ("Q5", "Q3")])
    assert [model.name for model in result.models[1:]] == ["without Q1, Q3", "without Q5", "merged"]
    parts = frame[["Q1", "Q3", "Q5"]]
    expected = parts.sum(axis=1, skipna=False)
    assert result.repaired("merged")["Q1+Q3+Q5"].equals(expected)
    assert result.model("merged").lost_answers == parts[expected.isna()].count().sum()
    assert any("merging loses" in note for note in notes(result))


def test_a_duplicate_merges_into_an_item_with_an_unused_sum_and_adds_no_real_information():
    frame = frame_of(3, persons=3000, copies=[(3, 4)], share=1)
    result = remedies(frame, "Q4+Q5")
    merged, deleted = result.model("merged"), result.model("without Q5")
    assert merged.analysis.estimator == "conditional ML"
    assert merged.andersen.df == deleted.andersen.df == 7
    assert merged.failures
    assert result.favoured.kind == "deletion"
    assert result.original.information.mean > deleted.information.mean


def test_information_is_on_one_scale_whichever_items_go():
    frame = frame_of(4, items=12, persons=20_000)
    result = q3dist.compare_remedies(frame, "Q11+Q12", replicates=19, workers=1)
    difficulties = np.concatenate(result.original.analysis.thresholds)
    chances = 1 / (1 + np.exp(difficulties - result.locations[:, None]))
    of_items = chances * (1 - chances)
    assert result.trait.sd == pytest.approx(1.2, abs=0.03)
    for name, theory in [("original", of_items), ("without Q12", of_items[:, :-1])]:
        np.testing.assert_allclose(result.model(name).information.values, theory.sum(1), atol=0.03)
    np.testing.assert_allclose(result.models[-1].information.values, of_items.sum(1), atol=0.03)


@given(st.sets(st.sampled_from(list(itertools.combinations(range(7), 2))), min_size=1))
def test_deletions_are_all_the_minimal_ways_to_break_the_pairs(pairs):
    def breaks(deleted):
        return all(deleted & set(pair) for pair in pairs)

    subsets = (set(each) for size in range(8) for each in itertools.combinations(range(7), size))
    minimal = [s for s in subsets if breaks(s) and not any(breaks(s - {item}) for item in s)]
    repairs, possible = deletions("abcdefg", list(pairs), np.zeros(7), 256)
    found = [set(range(7)) - {item for (item,) in repair.members} for repair in repairs]
    assert sorted(map(sorted, found)) == sorted(map(sorted, minimal))
    assert possible == len(minimal)


def test_deletions_are_bounded_and_start_with_the_worst_items():
    pairs = [(at, at + 1) for at in range(0, 60, 2)]
    repairs, possible = deletions([str(at) for at in range(60)], pairs, np.arange(60) % 2, 1)
    assert possible is None
    assert repairs[0].items == tuple(str(at) for at in range(0, 60, 2))
    result = remedies(frame_of(), "Q1+Q2,Q3+Q4,Q5+Q6", max_deletions=2)
    assert len(result.models) == 4
    assert any(line.startswith("Of 8 ways") for line in notes(result))


def booklets():
    frame = frame_of()
    frame.loc[:299, ["Q1", "Q2", "Q3", "Q4"]] = pd.NA
    frame.loc[300:, ["Q6", "Q7", "Q8", "Q9"]] = pd.NA
    return frame


@pytest.mark.parametrize(
    ("frame", "pairs", "name", "reason"),
    [
        (frame_of(items=3), "Q1+Q2", "merged", "leaves 2 items"),
        (frame_of(top=10), "Q1+Q2,Q2+Q3,Q3+Q4,Q4+Q5,Q5+Q6", "merged", "61 categories"),
        (booklets(), "Q1+Q9", "merged", "Nobody answered all"),
        (booklets(), "Q4+Q5", "without Q5", "unlinked groups"),
        (frame_of().assign(Q2=lambda frame: 1 - frame.Q1), "Q1+Q2", "merged", "does not vary"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_skipped_with_the_reason(frame, pairs, name, reason):
    result = remedies(frame, pairs)
    assert reason in result.skipped[name]
    assert any(reason in line for line in explanations(result))
    with pytest.raises(q3dist.InputError, match=reason):
        result.repaired(name)


@pytest.mark.parametrize("column", ["Q10", "sex"])
def test_a_grouping_column_is_never_an_item(column):
    frame = frame_of()
    labels = pd.Series(np.arange(600) % 2, dtype="Int64").mask(frame.index < 10)
    frame.loc[labels.eq(1).fillna(False) & (frame.index % 3 == 0), "Q1"] = 0
    result = remedies(frame.assign(**{column: labels}), [], group=column.upper())
    test = result.original.andersen_group
    assert result.original.andersen == remedies(frame, []).original.andersen
    assert result.original.failures[-1] == "group"
    assert result.original.items == tuple(frame)
    assert test.groups == {"0": 295, "1": 295}
    assert test.p_value < 0.01
    assert remedies(frame, [], group=labels).original.andersen_group.statistic == test.statistic


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "nowhere"}, "no column matches"),
        ({"group": [0, 1]}, "2 labels"),
        ({"group": range(600)}, "2 to 20 different"),
        ({"max_deletions": -1}, "max_deletions"),
        ({"model": "merged"}, "needs write"),
        ({"write": "out.sav"}, ".csv or .xlsx"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(q3dist.InputError, match=message):
        remedies(frame_of(), **options)


@pytest.fixture
def survey(tmp_path):
    frame = frame_of(top=3, copies=[(1, 2)], missing=0.02) + 1
    frame["Q3"], frame["Q9"] = 5 - frame.Q3, 5 - frame.Q9
    frame.insert(0, "id", [f"{at:04}" for at in range(600)])
    frame["country"] = ["NA", "=1+1", "DK"] * 200
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    return path, frame


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_written_data_read_back_as_the_model_that_was_fitted(survey, suffix, cli):
    path, frame = survey
    out = path.with_name("repaired" + suffix)
    options = ["--reverse", "Q3,Q9", "--replicates", 199, "--pairs", "Q2+Q3", "--model", 4]
    record = cli("remedies", path, *options, "--write", out, "--json").json
    assert record["written"] == {"model": "merged", "path": str(out)}
    again = q3dist.analyze(out, reverse="Q9", **QUICK).to_dict()
    assert again["items"] == record["models"][3]["items"]
    assert again["q3_star"] == record["models"][3]["q3_star"]
    read = (
        pd.read_csv
        if suffix == ".csv"
        else lambda *a, **k: pd.read_excel(*a, **k, engine="calamine")
    )
    written = read(out, dtype=str, keep_default_na=False)
    assert written.id.tolist() == frame.id.tolist()
    assert written.country.tolist()[:2] == ["NA", "'=1+1" if suffix == ".csv" else "=1+1"]


def test_rows_keep_their_identity_without_an_id_column(tmp_path):
    frame = frame_of().set_axis([f"p{at}" for at in range(600)])
    frame.iloc[5] = pd.NA
    frame.iloc[7, 1:] = pd.NA
    result = remedies(frame, "Q1+Q2", write=tmp_path / "out.csv", model="merged")
    assert result.model("merged").analysis.n_persons == 598
    assert pd.read_csv(tmp_path / "out.csv").row_id.tolist() == frame.index.drop("p5").tolist()
    assert q3dist.read_responses(tmp_path / "out.csv").items == result.model("merged").items


def test_the_input_and_earlier_output_survive_mistakes(survey, cli):
    path, _ = survey
    before, link, out = path.read_bytes(), path.with_name("link.csv"), path.with_name("out.csv")
    (link.hardlink_to if os.name == "nt" else link.symlink_to)(path)  # no right needed
    out.write_text("earlier")
    assert "--overwrite" in cli("remedies", path, "--write", out).err
    sideways = path.parent / "nowhere" / ".." / path.name
    assert "is an input" in cli("remedies", path, "--write", sideways, "--overwrite").err
    assert "is an input" in cli("remedies", path, "--write", link).err
    run = cli("remedies", path, "--replicates", 19, "--write", out, "--overwrite", "--model", "99")
    assert run.code == 2
    assert "1 (original)" in run.err
    assert (path.read_bytes(), out.read_text()) == (before, "earlier")


def test_the_terminal_opens_with_the_verdict_and_notes_the_selection(tmp_path, cli):
    frame = frame_of(copies=[(1, 2)]).rename(columns={"Q2": "[red]Q2"})
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    text = " ".join(cli("remedies", path, "--replicates", 199).out.split())
    assert text.startswith("The evidence favours")
    assert "[red]Q2 & Q3" in text
    assert "Confirm a repair in new data" in text


def test_labels_stay_with_their_rows_when_a_row_is_empty():
    frame, labels = frame_of().astype(float), np.arange(600) % 3
    frame.iloc[4] = np.nan
    expected = remedies(frame.assign(site=labels), [], group="site").original.andersen_group
    for data in frame.set_axis(range(600, 0, -1)), frame.to_numpy():
        assert (
            remedies(data, [], group=labels).original.andersen_group.statistic == expected.statistic
        )

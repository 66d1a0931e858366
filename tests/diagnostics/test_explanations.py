"""A flag must mean dependence. The files in data/ are simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import plain_rasch as plain
import pytest

import q3dist
from q3dist.diagnostics import result as result_module
from q3dist.report.analysis.verdict import explanations, headline

DATA = Path(__file__).parent / "data"


def analyze(data, **options):
    return q3dist.analyze(data, **{"replicates": 999, "workers": 1, **options})


def simulated(seed, persons, slopes, shared=(), steps=(-1, 0, 1)):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(persons, 1)) * slopes
    for group, sd in shared:
        traits[:, group] += rng.normal(0, sd, (persons, 1))
    scores = plain.draw(rng, np.tile(steps, (len(slopes), 1)), traits)
    return pd.DataFrame(scores, columns=[f"q{at + 1}" for at in range(len(slopes))])


def reasons(result):
    return {pair.items: pair.explained_by for pair in result.explained}


@pytest.mark.parametrize("program", [None, "winsteps", "mirt"])
def test_unequal_slopes_are_named_and_not_flagged(program):
    result = analyze(DATA / "unequal_slopes.csv", program=program)
    assert not result.flagged and reasons(result)["q3", "q4"] == "discrimination"
    assert result.discrimination.higher[0] == "q3" and result.discrimination.lower[0] == "q9"
    test = result.dimension.test
    assert test.p_value <= 0.05 and not test.significant and test.explained_by == "discrimination"
    assert headline(result).startswith("No evidence")


def test_a_testlet_of_items_that_discriminate_more_is_not_dependent():
    data = simulated(0, 1500, np.array([2, 2, 2, 1, 1, 1, 0.7, 0.7]))
    clusters = analyze(data, testlets={"t": ["q1", "q2", "q3"]}).clusters
    assert clusters.p_value < 0.01 and not clusters.flagged
    assert clusters.test.explained_by == "discrimination"


def test_the_retests_change_no_p_value_of_the_rasch_null():
    own, unconfirmed = (
        analyze(DATA / "unequal_slopes.csv", confirm=each) for each in (True, False)
    )
    assert len(unconfirmed.flagged) == len(own.explained) == 2
    assert [pair.p_adjusted for pair in own.pairs] == [x.p_adjusted for x in unconfirmed.pairs]
    assert own.q3_star.significant and own.q3_star.p_value == unconfirmed.q3_star.p_value


def test_a_real_pair_stands_among_unequal_slopes():
    slopes = np.array([1, 1, 2, 2, 0.5, 0.5, 1, 1])
    result = analyze(simulated(0, 3000, slopes, [([0, 1], 0.8)]))
    (pair,) = result.flagged
    assert pair.items == ("q1", "q2") and 0 < pair.d_low < pair.d < pair.d_high
    assert reasons(result)["q3", "q4"] == "discrimination"
    assert result.corrected_reliability < result.precision.persons.reliability


def test_a_group_explains_a_flag(cli):
    path = DATA / "group_difference.csv"
    assert [pair.items for pair in analyze(path, items="q1:q9").flagged] == [("q3", "q6")]
    record = cli("analyze", path, "--group", "sex", "--replicates", 999, "--json").json
    assert not record["flagged"]
    assert [x["items"] for x in record["pairs"] if x["explained_by"] == "group"] == [["q3", "q6"]]
    differences = record["group"]["differences"]
    assert {(x["item"], x["easier_for"]) for x in differences} == {("q3", "2"), ("q6", "2")}


def test_a_group_does_not_explain_real_dependence():
    data = simulated(1, 1000, np.ones(8), [([0, 1], 1)])
    result = analyze(data, group=["a", "b", "B", None] * 250)
    assert [pair.items for pair in result.flagged] == [("q1", "q2")]
    assert result.group.sizes == {"(none)": 250, "a": 250, "B": 500}
    assert not result.group.differences
    with pytest.raises(q3dist.InputError, match="confirm=False"):
        analyze(data, group=[1, 2] * 500, confirm=False)


@pytest.mark.parametrize("person", ["id", None])
def test_repeated_persons_are_allowed_for_and_mentioned(person):
    result = analyze(DATA / "stacked_waves.csv", items="q1:q9", person=person, replicates=10_000)
    assert not result.flagged and (result.repeats.by, result.repeats.persons) == ("id", 300)
    assert any("300 persons" in line for line in explanations(result))


def test_doubled_rows_have_the_critical_value_of_the_persons():
    data = simulated(2, 400, np.ones(10))
    once = analyze(data, replicates=4000).q3_star
    twice = analyze(pd.concat([data, data]), person=[*range(400)] * 2, replicates=4000).q3_star
    assert twice.critical_value == pytest.approx(once.critical_value, rel=0.03)


def test_two_dependent_filter_questions_are_flagged():
    result = analyze(DATA / "two_filters.csv")
    assert result.gates == ("q1", "q2") and result.q3_star.significant
    assert [pair.items for pair in result.flagged] == [("q1", "q2")]


def test_two_independent_filter_questions_have_a_calibrated_null():
    z = []
    for seed in range(25):
        data = simulated(seed, 600, np.ones(9), steps=[0]).astype(float)
        data.loc[data["q1"] == 0, "q8"] = data.loc[data["q2"] == 0, "q9"] = np.nan
        z.append(analyze(data, replicates=99, confirm=False).pairs[0].studentized)
    assert abs(np.mean(z)) < 0.6 and 0.6 < np.std(z) < 1.4


def test_two_sets_of_items_are_a_dimension_and_separate_pairs_are_not():
    sets = simulated(3, 1500, np.ones(10), [(range(5), 0.7), (range(5, 10), 0.7)])
    result = analyze(sets)
    assert result.dimension.test.observed == pytest.approx(np.linalg.eigvalsh(result.q3)[-1])
    assert set(map(frozenset, result.dimension.sides)) == {
        frozenset(sets.columns[:5]),
        frozenset(sets.columns[5:]),
    }
    assert "second dimension" in headline(result)
    pairs = analyze(simulated(4, 1500, np.ones(10), [([0, 1], 1), ([2, 3], 1), ([4, 5], 1)]))
    assert len(pairs.flagged) == 3 and not pairs.dimension.describes_flags


def test_every_flag_passed_its_last_retest():
    facets = [(range(at, at + 5), sd) for at, sd in [(0, 0.9), (5, 0.5)]]
    results = [
        analyze(simulated(seed, 700, np.ones(15), facets), replicates=199) for seed in range(4)
    ]
    assert sum(len(result.explained) for result in results) > 0
    for result in results:
        assert len(result.flagged) > 5
        assert max(pair.p_retest for pair in result.flagged) <= 0.05
        assert all(pair.p_retest > 0.05 for pair in result.explained)


def test_thin_pairs_of_a_bank_do_not_hide_that_the_anchors_can_be_tested():
    rng = np.random.default_rng(5)
    scores = plain.draw(rng, rng.normal(0, 1.5, (60, 1)), rng.normal(size=500)).astype(float)
    scores[:, 10:][rng.random((500, 50)) > 0.15] = np.nan
    result = analyze(scores, min_pair_n=5, replicates=199)
    assert not result.q3_max.can_detect and result.can_detect
    assert "cannot detect" not in headline(result)
    assert result.q3_star.can_detect == result.null.critical_value("q3_star").can_detect


def test_rumm_flags_only_what_holds_with_extremes_kept():
    undecided = 0
    for seed in range(14, 18):
        rng = np.random.default_rng(seed)
        data = plain.draw(rng, np.linspace(-2, 2, 7)[:, None], rng.normal(2, 3, 200))
        options = {"residuals": "standardized", "replicates": 99, "alpha": 0.5, "confirm": False}
        rumm = analyze(data, program="rumm", **options)
        dropped, kept = (
            {pair.items for pair in analyze(data, extremes=each, **options).flagged}
            for each in ("drop", "keep")
        )
        assert {pair.items for pair in rumm.flagged} == dropped & kept
        assert {pair.items for pair in rumm.undecided} == dropped - kept
        undecided += len(dropped - kept)
    assert undecided and any("approximates" in line for line in explanations(rumm))


def test_json_in_parts_is_the_record(monkeypatch):
    data = simulated(6, 400, np.ones(6), [([0, 1], 1.5)]).astype(float)
    data.columns = ["q3", '","q3":', '{"items":', 'a","":"', "é\\", ","]
    data.iloc[:200, 4] = data.iloc[200:, 5] = np.nan
    result = analyze(data, items=list(data))
    monkeypatch.setattr(result_module, "_MANY_PAIRS", 0)
    monkeypatch.setattr("q3dist.diagnostics.json_text._PAIRS_AT_ONCE", 4)
    found, wanted = json.loads("".join(result.json_parts())), result.to_dict()
    for own, theirs in zip(found.pop("pairs"), wanted.pop("pairs"), strict=True):
        assert own.pop("items") == theirs.pop("items") and own == pytest.approx(theirs, abs=1e-9)
    np.testing.assert_allclose(*(np.array(x.pop("q3"), float) for x in (found, wanted)), atol=1e-9)
    assert found == wanted and wanted["method"]["estimator"] == "wle"

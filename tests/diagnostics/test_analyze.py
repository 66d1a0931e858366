import json
from pathlib import Path

import numpy as np
import pandas as pd
import plain_rasch as plain
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import q3dist
from q3dist.responses.model import Responses

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"


def simulated(seed, items=8, persons=400, shared=(), categories=2, missing=0.0):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(persons, 1)) + np.zeros(items)
    for group, sd in shared:
        traits[:, group] += rng.normal(0, sd, (persons, 1))
    steps = np.arange(categories - 1) - (categories - 2) / 2
    thresholds = rng.permutation(np.linspace(-1, 1, items))[:, None] + steps
    scores = plain.with_nan(plain.draw(rng, thresholds, traits, missing))
    return pd.DataFrame(scores, columns=list("abcdefghijklmnopqrstuvwxyz"[:items]))


def names(pairs):
    return {"".join(pair.items) for pair in pairs}


def test_the_public_result_against_r(reference_set, cli):
    data = reference_set
    result, expected = cli("analyze", data.path, "--replicates", 99, "--json").json, data.expected
    q3 = np.array(expected["q3"]["raw_all"], float)
    assert (result["items"], result["n_persons"]) == (expected["items"], expected["n_persons"])
    assert_allclose(np.array(result["q3"], float), q3, atol=1e-5)
    wanted = np.concatenate(expected["pairwise"]["thresholds"])
    assert_allclose(np.concatenate(result["thresholds"]), wanted, atol=1e-5)
    upper = q3[np.triu_indices(len(q3), 1)]
    assert result["q3_star"]["observed"] == pytest.approx(
        np.nanmax(upper) - np.nanmean(upper), abs=1e-5
    )
    answered = pd.read_csv(data.path).notna().astype(int)
    together = answered.T @ answered
    for pair, value in zip(result["pairs"], upper, strict=True):
        assert pair["n"] == together.loc[tuple(pair["items"])]
        assert (pair["q3"] is None) == (pair["p_adjusted"] is None) == np.isnan(value)
    assert result["clusters"] is None


def test_reliability_against_r(reference):
    data = reference("dichotomous")
    precision, wle = q3dist.analyze(data.path, replicates=19).precision, data.expected["wle"]
    errors = np.array(wle["se_by_score"])[pd.read_csv(data.path).sum(axis=1)]
    assert_allclose(precision.person_errors, errors, atol=1e-5)
    reliability = 1 - np.mean(errors**2) / np.var(wle["by_person"], ddof=1)
    assert precision.persons.reliability == pytest.approx(reliability, abs=1e-5)
    assert precision.persons.separation == pytest.approx((1 / reliability - 1) ** -0.5, abs=1e-4)


def test_a_person_at_the_bound_does_not_inflate_reliability():
    data = simulated(8, 6, 150, categories=3)
    before = q3dist.analyze(data, replicates=19).precision.persons.reliability
    data.loc[len(data)] = [3, 2, 2, 2, 2, 2]  # the only 3, from a perfect scorer
    result = q3dist.analyze(data, items=list(data), replicates=19)
    assert result.fit.bounded and result.fit.locations.max() > 10
    assert result.precision.persons.reliability == pytest.approx(before, abs=0.02)


def test_p_values_are_uniform_without_dependence():
    results = [
        q3dist.analyze(simulated(seed, 6, 150), testlets=3, replicates=99, seed=seed, workers=1)
        for seed in range(150)
    ]
    for p_values in (
        [result.q3_star.p_value for result in results],
        [result.clusters.p_value for result in results],
        [result.pairs[4].p_value for result in results],
        [result.pairs.columns["p_adjusted"].min() for result in results],
    ):
        assert stats.kstest(p_values, "uniform").pvalue > 0.002


def test_three_items_are_not_tested_too_timidly():
    rng = np.random.default_rng(0)
    p_values = [
        q3dist.analyze(
            plain.draw(rng, [[-2], [0], [2]], rng.normal(size=400)), replicates=99, seed=seed
        ).q3_star.p_value
        for seed in range(200)
    ]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize("missing", [0, 0.1])
def test_induced_flags_are_set_apart(missing):
    data = simulated(1, 7, 3000, [([0, 1], 2)], categories=4, missing=missing)
    plain_flags = names(q3dist.analyze(data, replicates=499, confirm=False).flagged)
    result = q3dist.analyze(data, replicates=499)
    assert len(plain_flags) > 2
    assert names(result.flagged) == {"ab"}
    assert names(result.induced) == plain_flags - {"ab"}


def test_a_weaker_real_pair_survives_confirmation():
    data = simulated(2, 10, 2000, [([0, 1], 2), ([2, 3], 0.7)], categories=4)
    result = q3dist.analyze(data, replicates=499)
    assert names(result.flagged) == {"ab", "cd"}
    assert result.rounds >= 1 and result.flagged[1].p_retest <= 0.05


def test_the_cluster_test_sees_what_no_pair_shows():
    data = simulated(0, 24, 300, [([at, at + 1, at + 2], 0.5) for at in range(0, 24, 3)])
    result = q3dist.analyze(data, testlets=3, replicates=499)
    assert not result.flagged and result.clusters.p_value < 0.01
    first = result.q3[:3, :3][np.triu_indices(3, 1)].mean()
    assert next(iter(result.to_dict()["clusters"]["mean_q3"].values())) == pytest.approx(first)


def test_threads_and_row_order_change_nothing():
    data = simulated(3, 7, 1500, [([0, 1], 2)], categories=3, missing=0.05)
    one = q3dist.analyze(data, replicates=1500, workers=1).to_dict()
    assert one["confirmation_rounds"] > 0
    assert q3dist.analyze(data, replicates=1500, workers=2).to_dict() == one
    shuffled = q3dist.analyze(data.sample(frac=1, random_state=0), replicates=1500).to_dict()
    for name in "p_value", "p_adjusted", "p_retest":
        assert [pair[name] for pair in shuffled["pairs"]] == [pair[name] for pair in one["pairs"]]


@pytest.mark.cluster
def test_a_cluster_of_processes_gives_the_same_numbers():
    from distributed import LocalCluster

    design = {"items": 8, "n": 200, "categories": 3, "targeting": 1, "replicates": 3000}
    here = q3dist.analyze(EXAMPLE, replicates=2000).to_dict(), q3dist.simulate(**design).to_record()
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        assert q3dist.analyze(EXAMPLE, replicates=2000, scheduler=address).to_dict() == here[0]
        assert q3dist.simulate(**design, scheduler=address).to_record() == here[1]


def test_an_item_that_pairs_cannot_identify():
    data = simulated(4)
    data["a"] *= 2
    tops = data.max().to_numpy()
    responses = Responses(data.to_numpy(np.int8).copy(), tuple(data), tops, range(len(data)))
    result = q3dist.analyze(responses, replicates=499)
    assert result.to_dict()["estimator"] == "conditional ML"
    assert result.to_dict()["thresholds"][0] == [None, None]
    assert np.isfinite(result.q3).all() and 0.05 < result.q3_star.critical_value < 0.4


def test_a_filter_question_is_held_and_raises_no_false_alarm():
    data = simulated(6, 8, 30_000, categories=3)
    data.loc[data["a"] == 0, list("fgh")] = np.nan
    result = q3dist.analyze(data, replicates=199)
    assert result.gates == ("a",)
    assert not result.flagged and not result.q3_star.significant
    assert np.nanmax(np.abs(result.pairs.columns["studentized"])) < 3.5


def test_booklets_and_random_gaps_have_no_filter_question(reference):
    for data in reference("booklets").path, simulated(7, 12, 3000, missing=0.6):
        assert not q3dist.analyze(data, replicates=19).gates


def test_a_thin_pair_stays_out_of_the_maximum():
    data = simulated(5)
    data.loc[:197, "a"] = data.loc[203:, "b"] = np.nan
    data.loc[198:202, ["a", "b"]] = np.array([[0, 1, 0, 1, 1]] * 2).T
    result = q3dist.analyze(data, replicates=499)
    assert result.pairs[0].n == 5 and np.isnan(result.pairs[0].q3)
    assert result.q3_max.observed < 0.2 and result.q3_max.critical_value < 0.2
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"generator": "parametric"}, "generator"),
        ({"alpha": 0.95}, "alpha"),
        ({"alpha": 0.001, "replicates": 100}, "at least 999"),
        ({"min_pair_n": 500}, "min_pair_n"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        q3dist.analyze(simulated(0), **options)


def test_the_terminal_opens_with_the_verdict_and_fits_a_screen(cli, tmp_path):
    run = cli("analyze", EXAMPLE, "--replicates", 999)
    assert run.out.startswith("Local dependence in") and "walk_100m & walk_1km" in run.out
    assert len(run.out.splitlines()) <= 30
    data = simulated(0, 5).rename(columns={"a": "[bold]a[/]"})
    data.to_csv(tmp_path / "null.csv", index=False)
    run = cli("analyze", tmp_path / "null.csv", "--replicates", 999, "--top", 10)
    assert run.out.startswith("No evidence") and "[bold]a[/]" in run.out
    assert cli("analyze", tmp_path / "absent.csv").code == 2

import json
import pickle

import numpy as np
import pytest
from scipy import stats

import q3dist
from q3dist.api.planning import power
from q3dist.detection.detectable import detectable_dependence
from q3dist.detection.trial import Scale, Trial, solve
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import map_in_turn
from q3dist.planning.plan import Plan
from q3dist.planning.request import PowerRequest
from q3dist.planning.result import PowerResult

SCALE = {"items": 10, "categories": 2, "confirm": False}


def planned(**options):
    return power(**{**SCALE, "replicates": 1000, "workers": 1, **options})


def responses(rng, n, dependence):
    """The default design, drawn without the engine: item 6 depends on item 5."""
    logits = rng.normal(size=(n, 1)) - np.linspace(-2, 2, 10) + rng.logistic(size=(n, 10))
    logits[:, 5] += np.where(logits[:, 4] > 0, dependence, -dependence)
    return (logits > 0).astype(int)


def test_power_is_how_often_analyze_flags_the_pair():
    rng, flags, excesses = np.random.default_rng(1), [], []
    for seed in range(60):
        found = q3dist.analyze(
            responses(rng, 200, 0.6), replicates=199, seed=seed, confirm=False, workers=1
        )
        names = found.items[4:6]
        flags.append(names in [pair.items for pair in found.flagged])
        excesses += [pair.excess for pair in found.pairs if pair.items == names]
    expected = planned(n=200, dependence=0.6, replicates=4000)
    assert 0.4 < expected.power < 0.8
    assert stats.binomtest(sum(flags), len(flags), expected.power).pvalue > 0.01
    assert expected.estimates[0].excess == pytest.approx(np.mean(excesses), abs=0.025)


def test_on_a_short_scale_the_retests_take_their_share():
    design = {"items": 4, "n": 500, "dependence": 0.6, "replicates": 1500}
    plain, retested = planned(**design), planned(**design, confirm=True)
    assert retested.estimates[0].lost > 0.03
    assert retested.power == pytest.approx(plain.power - retested.estimates[0].lost, abs=0.01)
    assert retested.error > plain.error
    assert retested.estimates[0].excess == plain.estimates[0].excess


def test_without_dependence_the_tests_keep_their_level():
    pair = planned(n=300, dependence=0, replicates=6000)
    assert pair.power == pytest.approx(0.05 / 45, abs=0.002)  # one pair's share of alpha
    assert pair.q3_star_power == pytest.approx(0.05, abs=0.015)
    cluster = planned(n=300, testlet_variance=0, alpha=0.1, replicates=6000)
    assert cluster.power == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("target", [0.2, 0.8, 0.95])
@pytest.mark.parametrize("start", [20, 90_000])
def test_the_search_agrees_with_the_formula_for_a_z_test(target, start):
    noise = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)

    def z_test(n, _):
        return Trial(noise + 0.1 * np.sqrt(n), 3, 0, noise, 1)

    _, n, factor = solve(z_test, Scale(start, 20, 1e5, 2), target, [(1, 0.6), (1, 0.2)])
    assert n * factor**2 == pytest.approx(((3 + stats.norm.ppf(target)) / 0.1) ** 2, rel=0.005)


@pytest.mark.parametrize(
    "stated",
    [{"dependence": 0.5}, {"n": 150}, {"testlet_variance": 0.5}, {"n": 400, "testlet_size": 3}],
)
def test_what_was_solved_for_gives_the_target_in_a_fresh_run(stated):
    found = planned(**stated, target=0.7, replicates=3000)
    solved = {found.solved: getattr(found, found.solved)}
    low, high = found.estimates[0].interval
    assert low < solved[found.solved] < high
    again = planned(**stated, **solved, replicates=3000, seed=1)
    assert again.power == pytest.approx(0.7, abs=1.3 * np.hypot(found.error, again.error))


def test_a_target_out_of_reach_is_said_and_not_guessed():
    found = planned(n=20, targeting=4, replicates=300)
    assert (found.dependence, found.power < 0.8) == (None, True)
    assert "out of reach" in found.results_text()
    assert planned(dependence=5, replicates=300, target=0.2).n == 20  # a pair needs that many


def test_lists_give_a_table_of_the_single_answers():
    table = planned(n=[100, 400], dependence=np.array([0.3, 0.6, 1]), replicates=300)
    assert dict(table.power.sizes) == {"n": 2, "dependence": 3}
    assert (table.power.diff("n") > 0).all()
    single = planned(n=400, dependence=0.6, replicates=300)
    assert table.power.sel(n=400, dependence=0.6) == single.power


def test_own_thresholds_may_lie_anywhere_and_the_pair_be_chosen():
    options = {"n": 200, "dependence": 0.7, "items": None, "categories": None}
    thresholds = np.linspace(-2, 2, 10)[:, None] + 7
    own = planned(thresholds=thresholds, **options)
    assert own.power == pytest.approx(planned(n=200, dependence=0.7).power, abs=0.02)
    assert planned(thresholds=thresholds, pair="1,10", **options).power < own.power - 0.3
    far = np.random.default_rng(0).normal(10, 1, 500)
    assert planned(thresholds=thresholds, persons=far, **options).power < own.power - 0.1


def test_the_result_is_the_same_through_json_and_other_processes():
    def far_away(function, tasks, *, label):
        return map(pickle.loads(pickle.dumps(function)), tasks)

    request = PowerRequest.of(Plan(**SCALE, n="100,200"), Q3Method(), Sampling(200))
    sent = PowerRequest.from_record(json.loads(json.dumps(request.to_record())))
    record = json.loads(json.dumps(sent.run(far_away).to_dict(), allow_nan=False))
    assert record == planned(n=[100, 200], replicates=200, workers=2, as_table=False).to_dict()
    assert PowerResult.from_dict(record).results_text() == request.run(map_in_turn).results_text()


def test_a_request_from_outside_names_no_file(tmp_path):
    (tmp_path / "t.csv").write_text("-1\n0\n1\n", encoding="utf-8")
    plan = {"thresholds": str(tmp_path / "t.csv"), "n": 100}
    with pytest.raises(q3dist.InputError, match="must be lists"):
        PowerRequest.from_record({"plan": plan, "method": {}, "sampling": {}})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "to find the sample size"),
        ({"items": None, "n": 100}, "Describe the scale"),
        ({"dependence": 0}, "from 0.01 to 5"),
        ({"n": "1,000"}, "commas separate a list"),
        ({"dependence": "0,5"}, "commas separate a list"),
        ({"n": "many"}, "takes numbers"),
        ({"n": [100, 100]}, "none twice"),
        ({"n": [[100]]}, "takes numbers"),
        ({"n": range(100, 2000)}, "the limit is 1,000"),
        ({"n": 10}, "No pair can be tested"),
        ({"n": 100, "dependence": 1, "testlet_variance": 1}, "not both"),
        ({"n": 100, "thresholds": [[0], [1], [2]]}, "not both"),
        ({"n": 100, "testlet_size": 10}, "from 2 to 9"),
        ({"n": 100, "pair": [2, 2]}, "two different items"),
        ({"n": 100, "target": 0.1, "alpha": 0.2}, "must be above"),
        ({"n": 100, "target": 80}, "from 0.1 to 0.99"),
    ],
)
def test_bad_plans_are_refused(options, message):
    with pytest.raises(q3dist.InputError, match=message):
        planned(**options)


@pytest.mark.parametrize("n", [60, 1500])
def test_what_data_could_have_shown_agrees_with_the_plan_for_their_design(n):
    found = q3dist.analyze(responses(np.random.default_rng(2), n, 0), replicates=19, workers=1)
    shown = detectable_dependence(found.fit, found.precision.persons.reliability, 0.05, Sampling())
    plan = planned(n=n)
    assert shown.dependence == pytest.approx(plan.dependence, rel=0.15)
    assert shown.excess == pytest.approx(plan.estimates[0].excess, rel=0.15)


def test_the_stated_error_matches_the_scatter_between_seeds():
    runs = [planned(n=150, dependence=0.7, replicates=500, seed=seed) for seed in range(25)]
    scatter = 1.96 * np.std([run.power for run in runs], ddof=1)
    assert np.mean([run.error for run in runs]) == pytest.approx(scatter, rel=0.35)


def test_keeping_the_replicates_changes_nothing(monkeypatch):
    kept = planned(n=100, dependence=0.7, replicates=300).power
    monkeypatch.setattr("q3dist.detection.replicates._KEPT_BYTES", 0)
    assert planned(n=100, dependence=0.7, replicates=300).power == kept

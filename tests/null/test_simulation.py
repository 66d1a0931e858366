import json

import numpy as np
import pandas as pd
import plain_rasch as plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import q3dist
from q3dist.method import PROGRAMS, RESIDUALS, Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution, critical_value_of, p_value_of
from q3dist.null.side_by_side import SideBySide

SMALL = {"items": 6, "n": 120, "categories": 3, "targeting": 0.7}


def test_percentiles_match_an_independent_simulation(shared):
    table = pd.read_csv(shared("reference", "null_percentiles.csv"))
    axes, deviations = list(table.columns[:5]), []
    for condition, rows in table.groupby(axes):
        null = q3dist.simulate(**dict(zip(axes, condition, strict=True)), replicates=20_000)
        for row in rows.itertuples():
            ours = null.critical_value(row.statistic, 1 - row.level)
            deviations.append((ours.value - row.value) / np.hypot(row.se, ours.error / 1.96))
    assert np.abs(deviations).max() < 3.3
    assert np.sqrt(np.mean(np.square(deviations))) < 1.5


def test_the_seed_alone_decides_the_numbers():
    one, two = (q3dist.simulate(**SMALL, replicates=5000, workers=count) for count in (1, 2))
    assert_array_equal(one.q3_star, two.q3_star)
    assert len(np.unique(one.q3_star)) > 4990
    assert_array_equal(q3dist.simulate(**SMALL, replicates=700).q3_star, one.q3_star[:700])
    assert_array_equal(
        q3dist.simulate(**SMALL | {"targeting": -0.7}, replicates=700).q3_star, one.q3_star[:700]
    )
    assert not np.isin(q3dist.simulate(**SMALL, replicates=50, seed=1).q3_star, one.q3_star).any()


def test_methods_side_by_side_equal_separate_runs_whatever_came_before():
    methods = [Q3Method(), *(Q3Method.of(program=name) for name in PROGRAMS)]
    shape = {"items": 5, "n": 40, "categories": 4}
    together = SideBySide(Design(**shape, targeting=0), dict.fromkeys(methods, RESIDUALS))
    for targeting in 3, 0, 2:
        nulls = together.simulate(Design(**shape, targeting=targeting), Sampling(600, 3))
        assert len(nulls) == 2 * len(methods)
        for method, null in nulls.items():
            run = {"targeting": targeting, "replicates": 600, "seed": 3}
            alone = q3dist.simulate(**shape, **vars(method), **run)
            assert_array_equal(null.q3_star, alone.q3_star)
            assert null.sparse == alone.sparse


def test_the_null_is_the_same_on_either_side_of_the_items():
    persons = 1.5 + stats.norm.ppf((np.arange(150) + 0.5) / 150)
    thresholds = Design(**SMALL).thresholds()
    above, below = (
        q3dist.simulate(thresholds=thresholds, persons=side * persons, replicates=8000).q3_star
        for side in (1, -1)
    )
    assert stats.ks_2samp(above, below).pvalue > 0.001


def test_given_parameters_against_plain_draws():
    rng = np.random.default_rng(0)
    thresholds, persons = [[9.0], [9.5, 10.5], [10.2], [11.0, 10.0, 11.5]], rng.normal(10, 1, 150)
    null = q3dist.simulate(thresholds=thresholds, persons=persons, replicates=5000)
    observed = [
        q3dist.analyze(
            plain.draw(rng, thresholds, persons), replicates=19, workers=1
        ).q3_max.observed
        for _ in range(150)
    ]
    assert stats.ks_2samp(null.q3_max, observed).pvalue > 0.001


@given(st.lists(st.integers(0, 30), min_size=99, max_size=300), st.sampled_from([0.01, 0.05, 0.5]))
def test_exceeding_the_critical_value_is_the_same_as_a_small_p_value(tenths, alpha):
    values = np.array(tenths) / 100
    critical = critical_value_of(values, "q3_star", alpha, 100).value
    for observed in np.arange(0, 32) / 100:
        assert (observed > critical) == (p_value_of(values, observed, 100) <= alpha)


def test_the_monte_carlo_error_covers_the_true_quantile():
    rng = np.random.default_rng(0)
    found = [critical_value_of(rng.gumbel(size=2000), "", 0.05, 100) for _ in range(1000)]
    covered = [abs(one.value - stats.gumbel_r.isf(0.05)) <= one.error for one in found]
    assert 0.92 < np.mean(covered) < 0.97


def test_no_replicate_is_discarded_from_a_hopeless_design():
    null = q3dist.simulate(items=3, n=20, categories=2, targeting=5, replicates=2000)
    assert null.replicates == 2000
    assert null.sparse.no_tested_pair == np.isneginf(null.q3_max).sum() > 500
    copy = NullDistribution.from_record(json.loads(json.dumps(null.to_record(), allow_nan=False)))
    assert_array_equal(copy.q3_star, null.q3_star)
    assert not q3dist.simulate(items=3, n=20, categories=2, targeting=9).critical_value().can_detect


def test_one_stray_person_does_not_make_standardized_q3_one():
    design = {"items": 10, "n": 100, "categories": 7, "targeting": 0}
    null = q3dist.simulate(**design, residuals="standardized", replicates=2000)
    assert null.sparse.bounded_estimates > 50
    assert null.critical_value("q3_star", 0.01).value < 0.4


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"items": 2}, "items"),
        ({"n": 10}, "min_pair_n"),
        ({"n": 10**7}, "n must"),
        ({"items": 1000, "n": 10**6}, "limit"),
        ({"categories": 2.5}, "categories"),
        ({"categories": 30}, "span"),
        ({"targeting": float("nan")}, "targeting"),
        ({"targeting": None}, "lacks targeting"),
        ({"residuals": "standard"}, "residuals"),
        ({"replicates": 0}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"thresholds": [0, 1, 2]}, "give both"),
    ],
)
def test_bad_input_is_named(change, named):
    with pytest.raises(ValueError, match=named):
        q3dist.simulate(**SMALL | change)


def test_the_command_gives_the_same_numbers(cli):
    options = [part for name, value in SMALL.items() for part in (f"--{name}", value)]
    printed = cli("simulate", *options, "--replicates", 500, "--alpha", 0.1, "--json").json
    null = q3dist.simulate(**SMALL, replicates=500)
    assert printed == null.to_dict(0.1)
    assert_allclose(printed["q3_star"]["value"], np.sort(null.q3_star)[-50])
    assert cli("simulate", *options, "--replicates", 500).out.startswith("Q3,* above")
    assert cli("simulate", *options, "--replicates", 50, "--alpha", 0.001).code == 2

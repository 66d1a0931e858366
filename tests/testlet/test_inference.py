"""Tests and intervals against theory."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from q3dist import InputError
from q3dist.execution.mapper import block_mapper
from q3dist.testlet import boundary
from q3dist.testlet.comparison import compare_models
from q3dist.testlet.fitting import fit_both, fit_from
from q3dist.testlet.intervals import lower_cutoff


@pytest.mark.parametrize("correlation", [-0.9, -0.4, 0, 0.6])
def test_mixture_weights_match_the_formula_for_two(correlation):
    information = np.linalg.inv([[1, 3 * correlation], [3 * correlation, 9]])
    neither = math.acos(correlation) / (2 * math.pi)
    expected = [neither, 0.5, 0.5 - neither]
    np.testing.assert_allclose(boundary.mixture_weights(information), expected, atol=0.012)


def test_mixture_weights_of_uncorrelated_estimates_are_binomial():
    expected = stats.binom.pmf(range(11), 10, 0.5)
    np.testing.assert_allclose(boundary.mixture_weights(np.eye(10)), expected, atol=0.01)


@pytest.mark.parametrize("sizes", [[2, 2], [12, 12], [30, 30, 30]])
def test_approximate_information_gives_nearly_the_p_value_of_the_full_hessian(simulated, sizes):
    n = len(sizes)
    scores, blocks = simulated(20_000, sizes, [2] + [0] * n)
    plain, full = fit_both(scores, blocks, n)
    null = full.refit(dict.fromkeys(range(1, n + 1), 0.0)).point
    nudged = null.position + 1e-3 * np.eye(len(null.position))
    hessian = np.array([full.likelihood(x).gradient - null.gradient for x in nudged]) / 1e-3
    exact = np.linalg.inv(np.linalg.inv(hessian + hessian.T)[-n:, -n:])
    approximate = boundary.null_information(plain, scores, blocks, n)
    wanted, found = (
        boundary.mixture_p_value(4.5, boundary.mixture_weights(information))
        for information in (exact, approximate)
    )
    assert wanted - 0.002 < found < wanted + 0.008


def test_holm_by_hand():
    adjusted = boundary.holm(np.array([0.04, 0.01, 0.03, 1.0]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, 0.09, 1])


@pytest.mark.parametrize("truth", [0, 0.2, 0.8, 1.5, 4])
def test_interval_rule_has_exact_coverage_for_a_normal_estimate(truth):
    covered = []
    for x in truth + stats.norm.ppf((np.arange(2000) + 0.5) / 2000):
        estimate = max(x, 0)
        root = math.sqrt(max((x - truth) ** 2 - (x - estimate) ** 2, 0))
        if estimate <= truth:
            covered.append(root <= 1.96)
        else:
            covered.append(estimate <= 1.6449 or root <= lower_cutoff(estimate, 0.05))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.002)


def test_limits_lie_on_the_profile_likelihood(simulated, responses_from, map_of):
    scores, blocks = simulated(500, [4, 4, 4], (1, 2, 0, 0.6), tops=(1, 2), missing=0.1)
    result = compare_models(responses_from(scores), map_of(blocks, 3))
    _, best = fit_both(scores, blocks, 3)

    def rise(dimension, variance):
        held = {dimension: best.likelihood.to_coordinates(np.full(4, variance))[dimension]}
        return fit_from(best.likelihood, np.ones(4), held).deviance - best.deviance

    for number, dimension in enumerate((result.testlet.general, *result.effects)):
        low, high = dimension.interval
        assert rise(number, high) == pytest.approx(3.8415, abs=0.01)
        if low:
            cutoff = lower_cutoff(math.sqrt(rise(number, 0)), 0.05)
            assert rise(number, low) == pytest.approx(cutoff**2, abs=0.01)
        if number:
            assert dimension.test.statistic == pytest.approx(rise(number, 0), abs=1e-3)
    assert [effect.name for effect in result.effects if effect.p_adjusted < 0.05] == ["T0", "T2"]


@given(
    persons=st.sampled_from([15, 60, 300]),
    variances=st.lists(st.sampled_from([0, 0.3, 4, 60]), min_size=3, max_size=3),
    tops=st.sampled_from([(1,), (1, 5)]),
    missing=st.sampled_from([0, 0.3]),
    seed=st.integers(0, 999),
)
def test_results_are_coherent(
    simulated, responses_from, map_of, persons, variances, tops, missing, seed
):
    scores, blocks = simulated(
        persons, [2, 4], variances, lone=1, tops=tops, missing=missing, seed=seed
    )
    result = compare_models(responses_from(scores), map_of(blocks, 2))
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.testlet.deviance <= result.unidimensional.deviance + 1e-4
    assert result.likelihood_ratio.p_value <= result.likelihood_ratio.p_chi_square
    for effect in result.effects:
        assert 0 <= effect.interval[0] <= effect.variance <= effect.interval[1]
        assert (effect.interval[0] > 0) == (effect.test.p_value < 0.05)
        assert effect.test.statistic <= result.likelihood_ratio.statistic + 1e-3
        assert 0 <= effect.eap_reliability < 1


def test_person_scores_average_to_the_variances(simulated, responses_from, map_of):
    """At the maximum, the mean posterior square of each dimension equals its variance."""
    scores, blocks = simulated(400, [5, 5], (1.5, 1, 2), lone=2, missing=0.4)
    result = compare_models(responses_from(scores), map_of(blocks, 2))
    for dimension in (result.unidimensional.general, result.testlet.general, *result.effects):
        square = np.mean(dimension.eap**2 + dimension.posterior_sd**2)
        assert square == pytest.approx(dimension.variance, abs=1e-3)


def test_an_unused_category_has_no_parameter(simulated, responses_from, map_of):
    scores, blocks = simulated(400, [3, 3], (1, 1, 1), tops=(3,))
    scores[scores[:, 0] == 1, 0] = 2
    scores[scores[:, 1] == 0, 1] = 1
    result = compare_models(responses_from(scores, [3, 3, 4, 3, 3, 3]), map_of(blocks, 2))
    assert result.testlet.n_parameters == 6 * 3 - 2 + 3
    undefined = [np.flatnonzero(np.isnan(item)).tolist() for item in result.testlet.thresholds]
    assert undefined == [[0, 1], [0], [3], [], [], []]


def test_copied_items_stop_at_the_limit_with_a_warning(simulated, responses_from):
    scores, _ = simulated(300, [], [1], lone=8)
    scores[:, 1] = scores[:, 0]
    result = compare_models(responses_from(scores), {"copies": [0, 1], "other": [2, 3, 4]})
    assert (result.effects[0].variance, result.effects[0].interval[1]) == (100, math.inf)
    assert result.dependent == ("copies",)
    assert "'copies' stopped at the limit" in result.warnings[0]


def test_bootstrap_agrees_with_the_mixture_whatever_the_workers(simulated, responses_from, map_of):
    scores, blocks = simulated(300, [4, 4], (1, 0.2, 0.2), lone=2, missing=0.1, seed=3)
    arguments = responses_from(scores), map_of(blocks, 2)
    result = compare_models(*arguments, bootstrap=399)
    tests = [result.likelihood_ratio, *(effect.test for effect in result.effects)]
    assert any(0.02 < test.p_mixture < 0.45 for test in tests)
    for test in tests:
        assert test.p_value == test.p_bootstrap == pytest.approx(test.p_mixture, abs=0.07)
    with block_mapper(workers=2) as mapper:
        threaded = compare_models(*arguments, bootstrap=50, mapper=mapper)
    assert threaded.to_dict() == compare_models(*arguments, bootstrap=50).to_dict()


def test_too_few_replicates_are_refused(simulated, responses_from, map_of):
    scores, blocks = simulated(100, [2, 2, 2], (1, 1, 1, 1))
    with pytest.raises(InputError, match="at least 59"):
        compare_models(responses_from(scores), map_of(blocks, 3), bootstrap=58)


@pytest.mark.parametrize(
    ("testlets", "gaps", "message"),
    [
        ({"solo": [0], "rest": [1, 2]}, [], "'solo'.*nobody answered two"),
        ({"all": range(6)}, [], "'all'.*outside it"),
        ({"either": [0, 1]}, [np.s_[:50, 0], np.s_[50:, 1]], "'either'.*nobody answered two"),
        ({"a": [0, 1, 2], "b": [3, 4, 5]}, [np.s_[:50, :3], np.s_[50:, 3:]], "'a', 'b'"),
    ],
)
def test_unidentified_maps_name_the_testlet(simulated, responses_from, testlets, gaps, message):
    scores, _ = simulated(100, [], [1], lone=6)
    for gap in gaps:
        scores[gap] = -1
    with pytest.raises(InputError, match=message):
        compare_models(responses_from(scores), testlets)

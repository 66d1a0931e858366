"""The likelihood against a direct integration, person by person and item by item."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, roots_hermitenorm

from q3dist.testlet import tally
from q3dist.testlet.fitting import MarginalFit, fit_both, fit_from, fit_unidimensional
from q3dist.testlet.likelihood import MarginalLikelihood
from q3dist.testlet.tally import tally_scores


def direct(scores, blocks, log_weights, variances, nodes=101):
    """Deviance, posterior means and posterior variances by plain Gauss-Hermite quadrature."""
    z, weights = roots_hermitenorm(nodes)
    z, weights = z[weights > 1e-40], weights[weights > 1e-40]
    log_prior = np.log(weights / weights.sum())
    trait = np.sqrt(variances[0]) * z
    log_joint, effects = np.tile(log_prior, (len(scores), 1)), []
    for block, variance in enumerate([*variances[1:], 0]):
        effect = np.sqrt(variance) * z
        location = trait[:, None] + effect
        inner = np.tile(log_prior, (len(scores), len(z), 1))
        for item in np.flatnonzero(blocks == block):
            categories = np.arange(log_weights.shape[1])[:, None, None]
            log_p = log_softmax(log_weights[item][:, None, None] + categories * location, axis=0)
            answered = scores[:, item] >= 0
            inner[answered] += log_p[scores[answered, item]]
        marginal = logsumexp(inner, axis=2)
        log_joint += marginal
        given_trait = np.exp(inner - marginal[:, :, None])
        effects.append((given_trait @ effect, given_trait @ effect**2))
    log_likelihood = logsumexp(log_joint, axis=1)
    posterior = np.exp(log_joint - log_likelihood[:, None])
    means, squares = (
        np.array([(trait, trait**2)[p] * np.ones_like(posterior)] + [e[p] for e in effects[:-1]])
        for p in (0, 1)
    )
    means, squares = (means * posterior).sum(axis=2).T, (squares * posterior).sum(axis=2).T
    return -2 * log_likelihood.sum(), means, squares - means**2


def at(scores, blocks, variances):
    likelihood = MarginalLikelihood(tally_scores(scores, blocks, len(variances) - 1))
    return MarginalFit(
        likelihood, likelihood(likelihood.start(np.array(variances, float))), None, {}
    )


@given(
    variances=st.lists(st.sampled_from([0, 1e-6, 0.01, 0.4, 2.5]), min_size=3, max_size=3),
    tops=st.sampled_from([(1,), (3,), (1, 2, 4)]),
    lone=st.integers(0, 2),
    missing=st.sampled_from([0, 0.1, 0.6]),
    seed=st.integers(0, 99),
)
def test_value_and_posterior_match_direct_integration(
    simulated, variances, tops, lone, missing, seed
):
    scores, blocks = simulated(
        25, [2, 3], variances, lone=lone, tops=tops, missing=missing, seed=seed
    )
    fit = at(scores, blocks, variances)
    deviance, means, uncertainties = direct(scores, blocks, fit.log_weights, variances, 301)
    assert fit.deviance == pytest.approx(deviance, abs=1e-4)
    found = fit.likelihood.posterior(fit.point.position)
    np.testing.assert_allclose(found, (means, uncertainties), atol=1e-4)


@pytest.mark.parametrize("variances", [(4, 4, 4), (4, 0.1, 0), (0.1, 4, 0.003)])
def test_thirty_item_testlets_match_direct_integration(simulated, variances):
    scores, blocks = simulated(30, [30, 30], variances, missing=0.05)
    fit = at(scores, blocks, variances)
    deviance, _, _ = direct(scores, blocks, fit.log_weights, variances, nodes=1001)
    assert fit.deviance == pytest.approx(deviance, abs=1e-4)


@pytest.mark.parametrize("variances", [(1.5, 0.7, 2), (1.5, 0, 1e-4), (0, 1, 0.3)])
def test_gradient_matches_finite_differences(simulated, variances):
    scores, blocks = simulated(200, [3, 4], (1, 1, 1), lone=2, tops=(1, 3), missing=0.2)
    fit = at(scores, blocks, variances)
    for index, step in enumerate(1e-3 * np.eye(len(fit.point.position))):
        one, two = (fit.likelihood(fit.point.position + n * step).value for n in (1, 2))
        slope = (4 * one - two - 3 * fit.point.value) / 2e-3
        assert fit.point.gradient[index] == pytest.approx(slope, abs=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_maximum_matches_scipy(simulated, seed):
    scores, blocks = simulated(150, [2, 3, 3], (1, 0, 0.1, 1), tops=(1, 2), seed=seed)
    _, fit = fit_both(scores, blocks, 3)
    start = fit.likelihood.start(np.ones(4))
    bounds = [(None, None)] * (len(start) - 4) + [(0, None)] * 4
    best = minimize(lambda x: fit.likelihood(x)[1:], start, jac=True, bounds=bounds, tol=1e-12)
    assert fit.deviance == pytest.approx(2 * best.fun, abs=1e-4)
    np.testing.assert_allclose(fit.variances, fit.likelihood.to_variances(best.x), atol=2e-3)
    assert list(fit.variances == 0) == list(best.x[-4:] == 0)


def test_batches_change_nothing(simulated, monkeypatch):
    scores, blocks = simulated(300, [6, 6], (1, 1, 0.5), lone=2, missing=0.2)
    whole = at(scores, blocks, (1, 1, 0.5))
    monkeypatch.setattr(tally, "MAX_BATCH_CELLS", 50)
    split = at(scores, blocks, (1, 1, 0.5))
    assert len(split.likelihood.tally.batches) > 5
    assert split.deviance == pytest.approx(whole.deviance, abs=1e-8)
    np.testing.assert_allclose(split.point.gradient, whole.point.gradient, atol=1e-8)
    np.testing.assert_allclose(*(f.likelihood.posterior(f.point.position) for f in (split, whole)))


def test_many_blocks_do_not_underflow(simulated):
    scores, blocks = simulated(40, [10] * 200, [0.5] * 201)
    as_one = at(scores, np.zeros(2000, int), [1])
    assert at(scores, blocks, [1] + [0] * 200).deviance == pytest.approx(as_one.deviance, abs=1e-3)


def test_doubling_finds_a_person_far_in_the_tail(simulated):
    scores, blocks = simulated(2000, [], [0.05], lone=150)
    scores[0] = 1
    unchecked = fit_from(MarginalLikelihood(tally_scores(scores, blocks, 0)), np.ones(1), {})
    fit = fit_unidimensional(scores)

    trait = np.linspace(-6, 6, 2401)[:, None]
    log_normalizer = np.logaddexp(0, trait + fit.log_weights[:, 1]).sum(axis=1, keepdims=True)
    log_prior = log_softmax(-(trait**2) / (2 * fit.variances[0]), axis=0)
    by_score = logsumexp(log_prior + trait * np.arange(151) - log_normalizer, axis=0)
    exact = -2 * (by_score[scores.sum(axis=1)] + scores @ fit.log_weights[:, 1]).sum()
    assert abs(unchecked.deviance - exact) > 1
    assert fit.deviance == pytest.approx(exact, abs=1e-3)

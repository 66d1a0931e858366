import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.explanations.generator import independent_items
from q3dist.explanations.marginal import SlopeLikelihood
from q3dist.explanations.slopes import fit_slopes, pairs_within
from q3dist.method import Q3Method

SLOPES = np.array([1, 1, 0.5, 0.7, 1, 1.4, 2, 1])
TOPS, NONE = np.full(8, 2), pairs_within([])


def relative(slopes):
    return slopes / np.exp(np.log(slopes).mean())


def test_the_gradient_is_that_of_the_likelihood(respond):
    rng = np.random.default_rng(0)
    scores = respond(rng, rng.normal(size=(60, 1)) + np.zeros(4), 3)
    scores[rng.random(scores.shape) < 0.2] = -1
    likelihood = SlopeLikelihood(
        scores, np.arange(60) // 30, 1.0 + np.arange(60) % 3, np.ones((4, 3), bool)
    )
    at = likelihood.start() + rng.normal(0, 0.2, len(likelihood.start()))
    differences = [
        (likelihood(at + step).value - likelihood(at - step).value) / 0.02
        for step in 0.01 * np.eye(len(at))
    ]
    assert_allclose(likelihood(at).gradient, differences, atol=0.02)


def test_slopes_and_a_skewed_trait_are_recovered_with_missing_answers(respond):
    rng = np.random.default_rng(1)
    scores = respond(rng, (rng.gamma(2, 0.8, (12_000, 1)) - 1.6) * SLOPES, 3)
    scores[rng.random(scores.shape) < 0.2] = -1
    fit = fit_slopes(scores, TOPS, NONE)
    assert_allclose(relative(fit.slopes), relative(SLOPES), rtol=0.08)
    centred = fit.nodes - fit.chances @ fit.nodes
    assert fit.chances @ centred**3 / (fit.chances @ centred**2) ** 1.5 > 0.8
    assert fit.slopes_differ


def test_an_absorbed_copy_does_not_pull_the_slopes(respond):
    rng = np.random.default_rng(2)
    scores = respond(rng, rng.normal(size=(6000, 1)) * SLOPES, 3)
    scores[:, 1] = scores[:, 0]
    assert relative(fit_slopes(scores, TOPS, NONE).slopes)[0] > 3
    absorbed = fit_slopes(scores, TOPS, pairs_within([[0, 1]]))
    assert_allclose(relative(absorbed.slopes), relative(SLOPES), rtol=0.12)


def test_most_rasch_data_pass_the_screen(respond):
    rng = np.random.default_rng(3)
    data = (respond(rng, rng.normal(size=(300, 1)) + np.zeros(8), 3) for _ in range(60))
    assert sum(fit_slopes(scores, TOPS, NONE).slopes_differ for scores in data) <= 7


def test_a_group_difference_is_told_from_one_in_the_trait_and_is_drawn_again(respond):
    rng = np.random.default_rng(4)
    group, shifts = np.arange(8000) % 2, np.r_[0.8, np.zeros(7)]
    logits = (rng.normal(size=8000) + group)[:, None] * SLOPES + np.outer(group, shifts)
    scores = respond(rng, logits, 3)
    scores[group == 1, 7] = -1  # which shows the groups in the drawn data
    fit = fit_slopes(scores, TOPS, NONE, group)
    assert fit.groups_differ
    assert_allclose(fit.group_contrasts()[0][1, 0, :7], shifts[:7], atol=0.2)
    generator = independent_items(fit, scores, TOPS, np.zeros(8, bool))
    pipeline = Pipeline(generator.layout, Q3Method())
    pipeline.draw_from(generator)
    drawn = pipeline.draw(new_stream(0, ()))
    for number in 0, 1:
        own = drawn[(drawn[:, 7] < 0) == number]
        assert_allclose(own.mean(axis=0), scores[group == number].mean(axis=0), atol=0.04)


@pytest.mark.parametrize("items", [3, 4, 7])
def test_absorbing_every_pair_still_gives_finite_slopes(items, respond):
    rng = np.random.default_rng(items)
    scores = respond(rng, rng.normal(size=(40, 1)) + np.zeros(items))
    fit = fit_slopes(scores, np.ones(items, int), pairs_within([range(items)]))
    assert np.isfinite([fit.slopes, fit.slope_errors, logsumexp(fit.log_weights, axis=1)]).all()
    assert fit.subsets.sum(axis=1).min() >= 3

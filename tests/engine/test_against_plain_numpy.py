from dataclasses import replace

import numpy as np
import pandas as pd
import plain_rasch as plain
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import softmax

from q3dist.engine.fitting import fit_identified, fit_rasch
from q3dist.engine.generators import AtLocations
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import Pilot, Pipeline
from q3dist.engine.streams import new_stream
from q3dist.limits import THRESHOLD_RANGE
from q3dist.method import PROGRAMS, Q3Method


def data_set(seed, tops, persons, missing=0.0, spread=1.0):
    rng = np.random.default_rng(seed)
    thresholds = [rng.normal(0, spread) + np.linspace(-1, 1, top) * (top > 1) for top in tops]
    return plain.draw(rng, thresholds, rng.normal(0, 1.5, persons), missing), np.array(tops)


def own_weights(fit):
    return [row[: top + 1] for row, top in zip(fit.log_weights, fit.layout.tops, strict=True)]


@given(
    seed=st.integers(0, 2**32),
    tops=st.lists(st.sampled_from([1, 1, 2, 4, 9]), min_size=3, max_size=19),
    persons=st.sampled_from([30, 64, 130, 1100]),
    missing=st.sampled_from([0, 0.3]),
    standardized=st.booleans(),
    drop=st.booleans(),
)
def test_correlations(seed, tops, persons, missing, standardized, drop):
    scores, tops = data_set(seed, tops, persons, missing)
    method = Q3Method("standardized" if standardized else "raw", "drop" if drop else "keep")
    fit = fit_rasch(scores, tops, method)
    cap = len(scores) ** 0.5 / 2 if standardized and fit.bounded and tops.max() > 1 else np.inf
    wanted = plain.q3(
        own_weights(fit), scores, fit.locations, standardized=standardized, drop=drop, cap=cap
    )
    assert_allclose(fit.q3, wanted, atol=1e-4)


@given(
    seed=st.integers(0, 2**32),
    tops=st.lists(st.sampled_from([1, 1, 2, 5, 8]), min_size=3, max_size=6),
    missing=st.sampled_from([0, 0.4]),
    spread=st.sampled_from([1, 3]),
)
def test_persons_are_at_the_global_maximum(seed, tops, missing, spread):
    scores, tops = data_set(seed, tops, 150, missing, spread)
    fit = fit_rasch(scores, tops, Q3Method())
    weights = own_weights(fit)
    varies = np.array([np.isfinite(item).sum() > 1 for item in weights])
    for row, theta in zip(scores[:20], fit.locations, strict=False):
        if (row[varies] >= 0).any():
            best = plain.weighted_log_likelihood(weights, row, plain.warm(weights, row))
            assert plain.weighted_log_likelihood(weights, row, theta) > best - 2e-3


def test_the_higher_of_two_roots_wins():
    rng = np.random.default_rng(1)
    thresholds = [[-3.9], [-3.8], [-3.7], [3.5], [3.6], [3.7], [3.9]]
    scores = plain.draw(rng, thresholds, rng.normal(0, 3, 3000))
    fit = fit_rasch(scores, np.ones(7, int), Q3Method())
    person = np.flatnonzero(scores.sum(axis=1) == 3)[0]
    curve = plain.weighted_log_likelihood(own_weights(fit), scores[person], np.linspace(-6, 6, 200))
    assert np.sum(np.diff(np.sign(np.diff(curve))) < 0) == 2
    wanted = plain.warm(own_weights(fit), scores[person])
    assert fit.locations[person] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("estimator", ["pairwise", "cml"])
@pytest.mark.parametrize("missing", [0, 0.15])
def test_items_reach_the_maximum_with_unused_categories(estimator, missing):
    scores, tops = data_set(3, [1, 3, 2, 2], 150, missing)
    scores[scores[:, 1] == 1, 1] = 2
    scores[scores[:, 2] == 0, 2] = 1
    objective = (
        plain.pairwise_log_likelihood
        if estimator == "pairwise"
        else plain.conditional_log_likelihood
    )
    fit = fit_rasch(scores, tops, Q3Method(item_estimator=estimator))
    assert fit.log_likelihood == pytest.approx(objective(own_weights(fit), scores), abs=1e-8)
    assert fit.log_likelihood == pytest.approx(plain.maximum_of(objective, scores, tops), abs=1e-5)
    assert np.isnan(fit.thresholds[1]).tolist() == [True, True, False]


def test_conditional_ml_is_stable_where_symmetric_functions_overflow():
    rng = np.random.default_rng(0)
    thresholds = np.linspace(-3, 3, 110)[:, None] + np.linspace(-2, 2, 4)
    scores = plain.draw(rng, thresholds, rng.normal(0, 2.5, 400))
    fit = fit_rasch(scores, np.full(110, 4), Q3Method(item_estimator="cml"))
    wanted = plain.conditional_log_likelihood(own_weights(fit), scores)
    assert fit.log_likelihood == pytest.approx(wanted, rel=1e-10)
    assert np.nanmedian(np.abs(np.array(fit.thresholds) - thresholds)) < 0.25


def test_an_item_that_pairs_cannot_identify_gets_full_conditional_ml():
    scores, tops = data_set(5, [1] * 6, 400)
    assert fit_identified(scores, tops, Q3Method()).pairwise
    scores[:, 0] *= 2
    tops[0] = 2
    assert not fit_rasch(scores, tops, Q3Method()).identified
    fit = fit_identified(scores, tops, Q3Method())
    assert not fit.pairwise and fit.identified
    wanted = plain.maximum_of(plain.conditional_log_likelihood, scores, tops)
    assert fit.log_likelihood == pytest.approx(wanted, abs=1e-5)


def test_diverging_estimates_are_bounded_alike_in_both_directions():
    scores, tops = data_set(7, [1] * 5, 80)
    scores[:, 0] = scores[:, 1:].any(axis=1)  # failed only by those who fail everything
    fit, mirrored = (fit_rasch(x, tops, Q3Method()) for x in (scores, 1 - scores))
    assert fit.bounded and mirrored.bounded
    assert THRESHOLD_RANGE - 0.5 < np.ptp(fit.thresholds) <= THRESHOLD_RANGE
    assert_allclose(fit.thresholds, -np.array(mirrored.thresholds), atol=1e-5)
    assert_allclose(fit.q3, mirrored.q3, atol=1e-4)


def unmatched_sums(table, model):
    """What the estimates must make zero, from (items, categories) observed less expected."""
    if model == "partial_credit":
        return table
    return np.r_[table.sum(axis=0), table @ np.arange(table.shape[1])]


def chosen(scores, top):
    return scores[:, :, None] == np.arange(top + 1)


@pytest.mark.parametrize("model", ["partial_credit", "rating_scale"])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_joint_ml_equates_observed_and_expected_sums(model, missing):
    scores, tops = data_set(11, [3] * 7, 90, missing)
    fit = fit_rasch(scores, tops, Q3Method.of(program="winsteps", model=model, min_pair_n=3))
    scores, theta = scores[fit.kept], fit.locations[fit.kept]
    chances = np.stack([plain.chances(item, theta) for item in fit.log_weights], axis=1)
    misfit = (chosen(scores, 3) - chances) * (scores >= 0)[:, :, None]
    assert_allclose(misfit.sum(axis=1) @ np.arange(4), 0, atol=1e-4)
    assert_allclose(unmatched_sums(misfit.sum(axis=0), model), 0, atol=1e-3)

    # A gap is a residual of 0, unless the person lacks both items.
    mean, variance = np.transpose([plain.moments(x, theta) for x in fit.log_weights], (1, 2, 0))
    residuals = np.where(scores >= 0, (scores - mean) / np.sqrt(variance), 0)
    wanted = [
        np.corrcoef(residuals[(scores[:, [i, j]] >= 0).any(axis=1)][:, [i, j]].T)[0, 1]
        for i, j in zip(*np.tril_indices(7, -1), strict=True)
    ]
    assert_allclose(fit.q3, wanted, atol=1e-5)


@pytest.mark.parametrize("estimator", ["pairwise", "cml"])
def test_the_conditional_rating_scale_model_is_at_its_maximum(estimator):
    scores, tops = data_set(12, [3] * 4, 120, 0.1)
    scores[scores[:, 0] == 3, 0] = 2  # the category keeps its weight for this item
    fit = fit_rasch(
        scores, tops - [1, 0, 0, 0], Q3Method(model="rating_scale", item_estimator=estimator)
    )
    objective = (
        plain.conditional_log_likelihood if estimator == "cml" else plain.pairwise_log_likelihood
    )
    best = minimize(
        lambda x: -objective(plain.log_weights_of(x[:4, None] + x[4:]), scores), np.zeros(7)
    )
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-5)
    assert_allclose(np.diff(fit.thresholds), np.tile(np.diff(best.x[4:]), (4, 1)), atol=1e-3)


@pytest.mark.parametrize("model", ["partial_credit", "rating_scale"])
@pytest.mark.parametrize("residuals", ["raw", "standardized"])
def test_marginal_ml_and_its_posteriors(model, residuals):
    scores, tops = data_set(13, [2] * 9, 200, 0.15)
    fit = fit_rasch(scores, tops, Q3Method.of(program="tam", model=model, residuals=residuals))
    # At the maximum, the posteriors have the trait's own mean and variance.
    centre, sd = fit.locations.mean(), fit.trait_sd
    nodes = centre + sd * np.linspace(-7, 7, 281)
    chances = np.stack([plain.chances(item, nodes) for item in fit.log_weights], axis=1)
    logs = np.einsum("pik,qik->pq", chosen(scores, 2), np.log(chances))
    posterior = softmax(logs - ((nodes - centre) / sd) ** 2 / 2, axis=1)
    expected = np.einsum("pq,qik->pik", posterior, chances)
    misfit = ((chosen(scores, 2) - expected) * (scores >= 0)[:, :, None]).sum(axis=0)
    assert_allclose(unmatched_sums(misfit, model), 0, atol=5e-3)
    assert_allclose(fit.locations, posterior @ nodes, atol=1e-4)
    assert (posterior @ (nodes - centre) ** 2).mean() == pytest.approx(sd**2, rel=1e-4)
    mean = expected @ np.arange(3)
    scale = np.sqrt(expected @ np.arange(3) ** 2 - mean**2) if residuals == "standardized" else 1
    wanted = pd.DataFrame((plain.with_nan(scores) - mean) / scale).corr().to_numpy()
    assert_allclose(fit.q3, wanted[np.tril_indices(9, -1)], atol=2e-5)


def test_closing_up_an_empty_category_equals_recoding():
    scores, tops = data_set(14, [3] * 5, 150, 0.1)
    scores[scores[:, 1] == 1, 1] = 2
    recoded = scores - (np.arange(5) == 1) * (scores > 1)
    closing, keeping = (Q3Method.of(program="mirt", empty_categories=x) for x in ("close", "keep"))
    wanted = fit_rasch(recoded.astype(np.int8), tops, keeping).q3
    assert_allclose(fit_rasch(scores, tops, closing).q3, wanted, atol=1e-6)
    assert np.abs(fit_rasch(scores, tops, keeping).q3 - wanted).max() > 0.01


METHODS = {name: Q3Method.of(program=name) for name in PROGRAMS} | {
    "default": Q3Method(),
    "pairwise rating scale": Q3Method(model="rating_scale"),
    "marginal rating scale": Q3Method.of(program="tam", model="rating_scale"),
    "joint, extremes kept": Q3Method(item_estimator="jml", estimator="ml"),
}


@given(
    seed=st.integers(0, 2**32),
    tops=st.lists(st.sampled_from([1, 1, 2, 4]), min_size=3, max_size=7),
    missing=st.sampled_from([0, 0.3]),
    spread=st.sampled_from([1, 3]),
)
def test_every_method_measures_sparse_data(seed, tops, missing, spread):
    scores, tops = data_set(seed, tops, 25, missing, spread)
    assume((scores >= 0).any(axis=0).all())
    for name, method in METHODS.items():
        fit = fit_rasch(scores, tops, replace(method, min_pair_n=3))
        assert np.isfinite(fit.locations).all(), name
        assert not (np.abs(fit.q3) > 1).any(), name


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("items", "persons", "top", "mean"),
    [(3, 50, 1, 0), (12, 100, 1, 3), (9, 60, 4, 2), (4, 300, 11, 0), (21, 1500, 2, 0)],
)
def test_a_replicate_is_measured_like_observed_data(items, persons, top, mean, name):
    thresholds = np.linspace(-2, 2, items)[:, None] + np.linspace(-1, 1, top) * (top > 1)
    tops, method = np.full(items, top), METHODS[name]
    layout, weights = complete_layout(tops, persons), log_weights_from(thresholds)
    generator = AtLocations(layout, weights, np.full(persons, mean), 1.0)
    pipeline = Pipeline(layout, method, Pilot(layout, method).learn(generator, 1000))
    pipeline.draw_from(generator)
    stream = new_stream(0, ())
    for _ in range(25):
        replicate = pipeline.run(stream, 1, keep_pairs=True)
        observed = fit_rasch(pipeline.scores(), tops, method)
        assert_allclose(replicate.q3[0], observed.q3, atol=2e-5)
        assert replicate.sparse[0].tolist() == observed.sparse.tolist()
        assert replicate.maxima[0, 0] == pytest.approx(np.nanmax(observed.q3), abs=2e-5)
        assert replicate.means[0, 0] == pytest.approx(np.nanmean(observed.q3), abs=2e-5)

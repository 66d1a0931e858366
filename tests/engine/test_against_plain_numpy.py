import numpy as np
import plain_rasch as plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from q3dist.engine.fitting import fit_identified, fit_rasch
from q3dist.engine.generators import AtLocations
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import Pipeline, find_shortcut
from q3dist.engine.streams import new_stream
from q3dist.limits import THRESHOLD_RANGE
from q3dist.method import Q3Method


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


@pytest.mark.parametrize("estimator", ["pairwise", "cml"])
@pytest.mark.parametrize(
    ("items", "persons", "top", "mean"),
    [(3, 50, 1, 0), (12, 100, 1, 3), (9, 60, 4, 2), (4, 300, 11, 0), (21, 1500, 2, 0)],
)
def test_a_replicate_is_measured_like_observed_data(items, persons, top, mean, estimator):
    thresholds = np.linspace(-2, 2, items)[:, None] + np.linspace(-1, 1, top) * (top > 1)
    tops, method = np.full(items, top), Q3Method(item_estimator=estimator)
    layout, weights = complete_layout(tops, persons), log_weights_from(thresholds)
    generator = AtLocations(layout, weights, np.full(persons, mean), 1.0)
    pipeline = Pipeline(layout, method, find_shortcut(generator, method))
    pipeline.draw_from(generator)
    stream = new_stream(0, ())
    for _ in range(40):
        replicate = pipeline.run(stream, 1, keep_pairs=True)
        observed = fit_rasch(pipeline.scores(), tops, method)
        assert_allclose(replicate.q3[0], observed.q3, atol=2e-5)
        assert replicate.sparse[0].tolist() == observed.sparse.tolist()
        assert replicate.maxima[0, 0] == pytest.approx(np.nanmax(observed.q3), abs=2e-5)
        assert replicate.means[0, 0] == pytest.approx(np.nanmean(observed.q3), abs=2e-5)

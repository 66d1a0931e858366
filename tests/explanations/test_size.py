import numpy as np
import pytest

from q3dist.engine.fitting import fit_conditional, fit_rasch
from q3dist.explanations.repeats import design_effects
from q3dist.explanations.size import error_inflation, estimate_dependence
from q3dist.method import Q3Method

PAIR, OTHERS = np.array([0, 1]), np.arange(8) > 1


@pytest.fixture
def planted(respond):
    def draw(rng, persons, d, categories=2):
        trait, k = rng.normal(size=(persons, 1)), np.arange(categories)
        scores = respond(rng, trait + np.zeros(8), categories)
        steps = trait - (k[1:] - categories / 2) + np.where(k[1:] <= scores[:, :1], d, -d)
        weights = np.column_stack([np.zeros(persons), steps.cumsum(axis=1)])
        scores[:, 1] = (weights + rng.gumbel(size=weights.shape)).argmax(axis=1)
        return scores, np.full(8, categories - 1)

    return draw


@pytest.mark.parametrize("categories", [2, 3])
def test_d_against_splitting_the_item_and_refitting(categories, planted):
    scores, tops = planted(np.random.default_rng(0), 20_000, 0.7, categories)
    split = [np.where(scores[:, 0] == answer, scores[:, 1], -1) for answer in range(categories)]
    resolved = np.column_stack([*split, scores[:, 2:]]).astype(np.int8)
    steps = fit_conditional(resolved, np.full(resolved.shape[1], tops[0])).thresholds
    refitted = np.mean([(steps[k][k] - steps[k + 1][k]) / 2 for k in range(categories - 1)])
    found = estimate_dependence(scores, tops, PAIR, OTHERS)
    assert found.d == pytest.approx(refitted, abs=0.02)
    assert found.d == pytest.approx(0.7, abs=0.05)


def test_the_interval_covers_the_planted_d(planted):
    rng = np.random.default_rng(1)
    found = [estimate_dependence(*planted(rng, 400, 0.6, 3), PAIR, OTHERS) for _ in range(400)]
    assert 0.92 <= np.mean([each.low <= 0.6 <= each.high for each in found]) <= 0.98


def test_d_has_no_estimate_for_a_copy_or_for_unequal_categories(planted):
    scores, tops = planted(np.random.default_rng(2), 300, 0)
    assert np.isnan(estimate_dependence(scores, np.r_[2, tops[1:]], PAIR, OTHERS).d)
    scores[:, 1] = scores[:, 0]
    assert np.isnan(estimate_dependence(scores, tops, PAIR, OTHERS).d)


def test_doubled_rows_give_no_more_precision(planted):
    scores, tops = planted(np.random.default_rng(3), 1000, 0.5)
    twice, person_of = np.tile(scores, (2, 1)), np.arange(2000) % 1000
    once = estimate_dependence(scores, tops, PAIR, OTHERS)
    assert estimate_dependence(twice, tops, PAIR, OTHERS, person_of) == pytest.approx(
        once, abs=0.01
    )
    fit = fit_rasch(twice, tops, Q3Method())
    assert design_effects(twice, fit, person_of) == pytest.approx(2, abs=1e-3)


def test_a_copied_item_inflates_the_error_as_theory_says(planted):
    scores, _ = planted(np.random.default_rng(4), 20_000, 0)
    scores[:, 1] = scores[:, 0]
    # Six errors and one doubled give a variance of 6 + 4, where eight independent ones give 8.
    assert error_inflation(scores, np.arange(28) == 0) == pytest.approx(10 / 8, abs=0.01)

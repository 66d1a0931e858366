import numpy as np
import pytest
from numpy.testing import assert_allclose

from q3dist.engine.fitting import fit_identified, fit_rasch
from q3dist.method import Q3Method


@pytest.fixture
def case(reference_set):
    expected = reference_set.expected
    return reference_set.scores, np.array(expected["max_scores"]), expected


@pytest.mark.parametrize("estimator", ["pairwise", "cml"])
def test_items(case, estimator):
    scores, tops, expected = case
    fit = fit_rasch(scores, tops, Q3Method(item_estimator=estimator))
    wanted = np.concatenate(expected[estimator]["thresholds"])
    assert_allclose(np.concatenate(fit.thresholds), wanted, atol=1e-5)
    assert fit.log_likelihood == pytest.approx(expected[estimator]["loglik"], abs=1e-4)
    assert fit.identified and not fit.bounded
    assert fit.n_parameters == len(wanted) - 1


def test_persons(case):
    scores, tops, expected = case
    fit = fit_identified(scores, tops, Q3Method(extremes="drop"))
    assert_allclose(fit.locations, expected["wle"]["by_person"], atol=2e-5)
    assert np.sum(~fit.kept) == expected["n_extreme"]


@pytest.mark.parametrize(
    ("name", "residuals", "extremes"),
    [
        ("raw_all", "raw", "keep"),
        ("raw_nonextreme", "raw", "drop"),
        ("standardised_all", "standardized", "keep"),
        ("standardised_nonextreme", "standardized", "drop"),
    ],
)
def test_q3(case, name, residuals, extremes):
    scores, tops, expected = case
    fit = fit_identified(scores, tops, Q3Method(residuals=residuals, extremes=extremes))
    wanted = np.array(expected["q3"][name], float)[np.tril_indices(len(tops), -1)]
    assert_allclose(fit.q3, wanted, atol=1e-5)

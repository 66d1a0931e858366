"""Each program's Q3, against that program's own output."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from q3dist.engine.fitting import fit_rasch
from q3dist.method import Q3Method

# The tolerances cover how far each program stops short of an exact computation.
TARGETS = {
    "mirt": (0.002, {"program": "mirt"}),
    "tam_modelfit": (0.01, {"program": "tam"}),
    "tam_modelfit_rating_scale": (0.01, {"program": "tam", "model": "rating_scale"}),
    "tam_q3": (0.001, {"program": "tam", "estimator": "wle"}),
    "tam_q3_rating_scale": (0.001, {"program": "tam", "estimator": "wle", "model": "rating_scale"}),
    "erm": (0.001, {"program": "erm"}),
    "erm_rating_scale": (0.001, {"program": "erm", "model": "rating_scale"}),
}


def fitted(scores, **options):
    scores = np.ascontiguousarray(scores, np.int8)
    return fit_rasch(scores, scores.max(axis=0).astype(int), Q3Method.of(min_pair_n=3, **options))


def square(fit):
    matrix = np.eye(len(fit.tops))
    matrix[np.tril_indices(len(matrix), -1)] = fit.q3
    return matrix + np.tril(matrix, -1).T


def test_q3_of_the_r_packages(reference_set):
    keys = TARGETS.keys() & reference_set.programs.keys()
    assert len(keys) >= 3
    for key in sorted(keys):
        tolerance, options = TARGETS[key]
        wanted = np.array(reference_set.programs[key], float)
        q3 = fitted(reference_set.scores, **options).q3
        assert_allclose(q3, wanted[np.tril_indices(len(wanted), -1)], atol=tolerance, err_msg=key)


def test_marginal_ml_against_tam(reference_set):
    fit, wanted = fitted(reference_set.scores, program="tam"), reference_set.expected["mml"]
    assert -2 * fit.log_likelihood == pytest.approx(wanted["deviance"], abs=0.01)
    assert fit.trait_sd**2 == pytest.approx(wanted["variance"], abs=1e-3)
    shifts = np.concatenate(fit.thresholds) - np.concatenate(wanted["thresholds"])
    assert np.ptp(shifts) < 1e-3


@pytest.fixture
def winsteps(shared):
    return lambda name: pd.read_csv(shared("programs", "winsteps", name))


def test_winsteps_printed_correlations(winsteps):
    q3 = square(fitted(winsteps("science.csv"), program="winsteps"))
    printed = winsteps("printed.csv").query("data == 'science'")
    assert_allclose(q3[printed.item1 - 1, printed.item2 - 1], printed.r, atol=0.001)


@pytest.mark.parametrize(("residuals", "column"), [("standardized", "ZSCORE"), ("raw", "RESIDUAL")])
def test_winsteps_partial_credit_residuals(winsteps, residuals, column):
    options = {"program": "winsteps", "model": "partial_credit", "residuals": residuals}
    fit = fitted(winsteps("science.csv"), **options)
    cells = winsteps("science_pcm_xfile.csv").pivot(index="PUPIL", columns="ACT", values=column)
    assert fit.kept.sum() == 74
    assert_allclose(square(fit), cells[fit.kept].corr(), atol=0.001)


def test_winsteps_removes_extremes_repeatedly(shared):
    lines = shared("programs", "winsteps", "knox_cube.txt").read_text(encoding="utf-8").splitlines()
    scores = np.array([list(line[10:28]) for line in lines], np.int8)
    fit = fit_rasch(scores, np.ones(18, int), Q3Method.of(program="winsteps"))
    assert (fit.kept.sum(), np.isfinite(fit.q3).sum()) == (34, 14 * 13 // 2)

"""Q3 from the score groups' counts, against correlations of the residuals themselves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from q3dist.engine.fitting import fit_rasch
from q3dist.engine.group_sums import suits_group_sums
from q3dist.method import Q3Method

METHODS = [{}, {"extremes": "drop"}, {"item_estimator": "cml"}, {"program": "mirt"}]


@given(
    items=st.integers(3, 20),
    targeting=st.floats(-3, 3),
    options=st.sampled_from(METHODS),
    has_lone_success=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_q3_is_the_correlation_of_the_residuals(items, targeting, options, has_lone_success, seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(targeting, 1.5, (6 * items + 40, 1)) - np.linspace(-2, 2, items)
    scores = (rng.random(logits.shape) < expit(logits)).astype(np.int8)
    if has_lone_success:  # those who fail only this item become extreme in a second round
        scores[:, -1], scores[0] = 0, 1
    fit = fit_rasch(scores, np.ones(items, np.int64), Q3Method.of(**options))
    assert suits_group_sums(fit.layout)

    expected = expit(fit.locations[:, None] + np.diff(fit.log_weights).ravel())
    with np.errstate(invalid="ignore", divide="ignore"):
        q3 = np.corrcoef((scores - expected)[fit.kept].T)[np.tril_indices(items, -1)]
    tested = np.isfinite(fit.q3)
    assert fit.q3[tested] == pytest.approx(q3[tested], abs=2e-5)
    varies = np.ptp(scores[fit.kept], axis=0) > 0 if fit.kept.sum() >= 20 else np.zeros(items)
    assert tested.sum() == varies.sum() * (varies.sum() - 1) // 2

"""How much the error of the fitted slopes widens the null of a pair.

In a short test an absorbed pair leaves few others to estimate its items' slopes from. The effect is
worked out in the linear analogue: one common factor, and residuals around the total score.
"""

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.parameters import category_chances
from q3dist.explanations.slopes import SlopeFit

_MOST_ITEMS = 30  # beyond this, no pair matters much to the slopes


def estimation_widths(fit: SlopeFit) -> Floats:
    """For each pair, the SD of Q3 less its fitted mean over the SD of Q3; at least 1."""
    items = len(fit.slopes)
    later, earlier = np.tril_indices(items, -1)
    if items > _MOST_ITEMS:
        return np.ones(len(later))
    loadings, variances = _linear_factor(fit)
    unique = variances - loadings**2
    noise = unique[later] * unique[earlier]
    of_q3 = _q3_by_covariance(np.outer(loadings, loadings) + np.diag(unique))
    of_loadings = np.eye(items)[later] * loadings[earlier, None]
    of_loadings += np.eye(items)[earlier] * loadings[later, None]
    together = fit.subsets[:, later] & fit.subsets[:, earlier]
    weighted = of_loadings.T * together.mean(axis=0) / noise
    fitted = of_loadings @ np.linalg.pinv(weighted @ of_loadings, hermitian=True) @ weighted
    left = of_q3 - of_q3 @ fitted
    return np.asarray(np.sqrt(np.fmax(left**2 @ noise / (of_q3**2 @ noise + 1e-300), 1)))


def _linear_factor(fit: SlopeFit) -> tuple[Floats, Floats]:
    """The signed SD of each item's expected score, and the variance of its score."""
    chances = category_chances(fit.log_weights, np.outer(fit.nodes, fit.slopes))
    scores = np.arange(chances.shape[2])
    expected, mean = chances @ scores, fit.chances @ (chances @ scores)
    loadings = np.sqrt(fit.chances @ (expected - mean) ** 2) * np.sign(fit.slopes)
    return loadings, fit.chances @ (chances @ scores**2) - mean**2 + 1e-6


def _q3_by_covariance(covariances: Floats) -> Floats:
    """(pairs, pairs): how each Q3 less the mean Q3 moves with each pair's covariance."""
    later, earlier = np.tril_indices(len(covariances), -1)
    variances = np.diag(covariances)
    residual = np.eye(len(variances)) - (variances / variances.sum())[:, None]
    residual /= np.sqrt(np.diag(residual @ covariances @ residual.T))[:, None]
    q3 = (residual @ covariances @ residual.T)[later, earlier]
    a, b = residual[:, later], residual[:, earlier]
    moves = a[later] * b[earlier] + b[later] * a[earlier]
    moves -= q3[:, None] * ((a * b)[later] + (a * b)[earlier])
    return np.asarray(moves - moves.mean(axis=0))

"""P-values for variances that are zero under the null hypothesis.

A variance cannot be negative, so its estimate is often exactly zero and adds nothing to the
likelihood ratio. The statistic follows a mixture of chi-squares, whose weight for k degrees of
freedom is the chance that k of the tested variances come out positive.
"""

import numpy as np
from scipy.special import chdtrc

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.engine.parameters import item_information
from q3dist.testlet.fitting import MarginalFit

ONE_VARIANCE = np.array([0.5, 0.5])

_DRAWS = 4096  # and their negatives
_PERSONS = 2000  # enough to describe the design


def mixture_p_value(statistic: float, weights: Floats) -> float:
    """The upper tail of the mixture with these weights for 0, 1, 2 ... degrees of freedom."""
    if statistic <= 0:
        return 1.0
    return float(weights[1:] @ chdtrc(np.arange(1, len(weights)), statistic))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def adjusted(p_values: Floats) -> Floats:
    """The overall test's p-value as it is, then the testlets' with Holm's adjustment."""
    return np.append(p_values[0], holm(p_values[1:]))


def null_information(plain: MarginalFit, scores: Scores, blocks: Ints, n_testlets: int) -> Floats:
    """The information on the testlet variances at zero, with the trait's variance estimated.

    Each block's answers are taken as one normal measurement, as precise as they are at the
    person's estimate. Only the correlations that this implies are used. For short testlets they are
    a little weaker than the true ones, which errs towards larger p-values.
    """
    traits = plain.likelihood.posterior(plain.point.position)[0][:, 0]
    spread_evenly = np.argsort(traits)[:: -(-len(traits) // _PERSONS)]
    one_a_testlet = [(scores[:, blocks == d] >= 0).sum(axis=1).argmax() for d in range(n_testlets)]
    persons = np.union1d(spread_evenly, one_a_testlet)
    by_item = np.maximum(item_information(plain.log_weights, traits[persons]), 1e-4)
    by_item *= scores[persons] != MISSING
    held = by_item @ (blocks[:, None] == np.arange(n_testlets))
    shrinkage = 1 / (1 + plain.variances[0] * by_item.sum(axis=1, keepdims=True))
    shared = plain.variances[0] * shrinkage * held**2
    among = shared.T @ shared
    np.fill_diagonal(among, ((held - shared) ** 2).sum(axis=0))
    with_trait = ((held * shrinkage) ** 2).sum(axis=0)
    of_trait = ((by_item.sum(axis=1, keepdims=True) * shrinkage) ** 2).sum()
    return np.asarray((among - np.outer(with_trait, with_trait) / of_trait) / 2)


def mixture_weights(information: Floats) -> Floats:
    """The chances that 0, 1, 2 ... variances come out positive, from normal draws of the scores."""
    n = len(information)
    scale = np.sqrt(np.diag(information))
    correlations = information / np.outer(scale, scale)
    values, axes = np.linalg.eigh(correlations)
    root = (axes * np.sqrt(np.maximum(values, 0))) @ axes.T
    scores = root @ np.random.default_rng(0).standard_normal((n, _DRAWS))
    scores = np.hstack((scores, -scores))
    estimates = np.zeros(scores.shape)
    for _ in range(200):
        before = estimates > 0
        for d in range(n):
            estimates[d] = np.maximum(estimates[d] + scores[d] - correlations[d] @ estimates, 0)
        if np.array_equal(before, estimates > 0):
            break
    return np.bincount((estimates > 0).sum(axis=0), minlength=n + 1) / (2 * _DRAWS)

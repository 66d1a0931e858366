"""The method in plain NumPy and SciPy, sharing no code with the engine: the tests' oracle."""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp, softmax


def log_weights_of(thresholds):
    return [np.r_[0, -np.cumsum(steps)] for steps in thresholds]


def chances(log_weights, theta):
    return softmax(log_weights + np.multiply.outer(theta, np.arange(len(log_weights))), axis=-1)


def moments(log_weights, theta):
    p, scores = chances(log_weights, theta), np.arange(len(log_weights))
    mean = p @ scores
    return mean, (p * (scores - np.asarray(mean)[..., None]) ** 2).sum(axis=-1)


def draw(rng, thresholds, theta, missing=0.0):
    """Scores with -1 for missing. `theta` is one value a person, or one a person and item."""
    theta = np.broadcast_to(np.reshape(theta, (len(theta), -1)), (len(theta), len(thresholds)))
    columns = [
        (chances(item, theta[:, at]).cumsum(axis=1)[:, :-1] < rng.random((len(theta), 1))).sum(1)
        for at, item in enumerate(log_weights_of(thresholds))
    ]
    scores = np.column_stack(columns).astype(np.int8)
    scores[rng.random(scores.shape) < missing] = -1
    return scores[(scores >= 0).any(axis=1)]


def with_nan(scores):
    return np.where(scores < 0, np.nan, scores)


def pairwise_log_likelihood(log_weights, scores):
    value = 0.0
    for i, j in itertools.combinations(range(scores.shape[1]), 2):
        both = scores[(scores[:, [i, j]] >= 0).all(axis=1)]
        sums = np.convolve(np.exp(log_weights[i]), np.exp(log_weights[j]))
        a, b = both[:, i], both[:, j]
        value += np.sum(log_weights[i][a] + log_weights[j][b] - np.log(sums[a + b]))
    return value


def conditional_log_likelihood(log_weights, scores):
    value = 0.0
    for answered in np.unique(scores >= 0, axis=0):
        rows = scores[((scores >= 0) == answered).all(axis=1)]
        log_sums = np.zeros(1)
        for item in np.flatnonzero(answered):
            top = len(log_weights[item]) - 1
            shifted = [
                np.pad(log_sums, (k, top - k), constant_values=-np.inf) + weight
                for k, weight in enumerate(log_weights[item])
            ]
            log_sums = logsumexp(shifted, axis=0)
            value += log_weights[item][rows[:, item]].sum()
        value -= log_sums[rows[:, answered].sum(axis=1)].sum()
    return value


def maximum_of(log_likelihood, scores, tops):
    used = np.concatenate(
        [np.isin(np.arange(t + 1), x) for x, t in zip(scores.T, tops, strict=True)]
    )

    def objective(free):
        flat = np.full(len(used), -np.inf)
        flat[used] = free
        return -log_likelihood(np.split(flat, np.cumsum(tops + 1)[:-1]), scores)

    return -minimize(objective, np.zeros(used.sum()), method="BFGS", tol=1e-7).fun


def weighted_log_likelihood(log_weights, row, theta):
    items = [(item, score) for item, score in zip(log_weights, row, strict=True) if score >= 0]
    information = sum(moments(item, theta)[1] for item, _ in items)
    fit = sum(np.log(chances(item, theta)[..., score]) for item, score in items)
    return fit + np.log(information) / 2


def warm(log_weights, row):
    """The global maximum, by search over a fine grid."""
    grid = np.linspace(-14, 14, 1401)
    best = grid[weighted_log_likelihood(log_weights, row, grid).argmax()]
    return minimize_scalar(
        lambda theta: -weighted_log_likelihood(log_weights, row, theta),
        bounds=(best - 0.02, best + 0.02),
        options={"xatol": 1e-7},
    ).x


def q3(log_weights, scores, theta, *, standardized=False, drop=False, min_pair_n=20, cap=np.inf):
    mean, variance = np.transpose([moments(item, theta) for item in log_weights], (1, 2, 0))
    observed = pd.DataFrame(with_nan(scores))
    residuals = (observed - mean) / (np.sqrt(variance + 1e-300) if standardized else 1)
    residuals = residuals.clip(-cap, cap)
    if drop:
        between = (observed > observed.min()).any(axis=1) & (observed < observed.max()).any(axis=1)
        residuals, observed = residuals[between], observed[between]
    residuals.loc[:, observed.nunique() < 2] = np.nan
    return residuals.corr(min_periods=min_pair_n).to_numpy()[np.tril_indices(len(log_weights), -1)]


def patterns_given_score(log_weights, score):
    """Every response pattern with this total, and its exact conditional probability."""
    patterns = [
        pattern
        for pattern in itertools.product(*(range(len(item)) for item in log_weights))
        if sum(pattern) == score
    ]
    logits = [sum(item[k] for item, k in zip(log_weights, p, strict=True)) for p in patterns]
    return dict(zip(patterns, softmax(logits), strict=True))

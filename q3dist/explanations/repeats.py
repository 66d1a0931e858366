"""Persons who fill several rows, as when waves are stacked."""

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import category_chances

_CELLS_AT_ONCE = 2**20


def design_effects(scores: Scores, fit: RaschFit, person_of: Ints) -> Floats:
    """For each pair, how many times the variance of its Q3 exceeds that in independent rows.

    This is the cluster-robust variance of a correlation over the plain one. One pair's estimate is
    noisy, so it is raised by the SD of the estimates over the pairs, and to at least their mean.
    """
    order = np.argsort(person_of, kind="stable")
    starts = np.flatnonzero(np.diff(person_of[order], prepend=-1))
    counted = ((scores != MISSING) & fit.kept[:, None])[order].T.astype(np.float32)
    residuals = _residuals(scores, fit)[order].T * counted
    residuals /= np.sqrt((residuals**2).sum(axis=1) / (counted.sum(axis=1) + 1e-9))[:, None] + 1e-9
    q3, effects = np.nan_to_num(fit.q3), []
    for item in range(1, len(residuals)):
        own, others = residuals[item], residuals[:item]
        half = q3[item * (item - 1) // 2 :][:item, None] / 2
        both = counted[item] * counted[:item]
        influence = (own * others - half * (own**2 + others**2)) * both
        influence -= both * (influence.sum(axis=1) / np.maximum(both.sum(axis=1), 1))[:, None]
        by_person = np.add.reduceat(influence, starts, axis=1)
        effects.append((by_person**2).sum(axis=1) / ((influence**2).sum(axis=1) + 1e-12))
    each = np.concatenate(effects)
    tested = each[~np.isnan(fit.q3)]
    return np.asarray(np.maximum(each + tested.std(), max(tested.mean(), 1)))


def _residuals(scores: Scores, fit: RaschFit) -> Floats:
    weights, locations = fit.generating.log_weights, fit.generating.locations
    categories, residuals = np.arange(weights.shape[1]), np.empty(scores.shape)
    step = max(_CELLS_AT_ONCE // weights.size, 1)
    for at in range(0, len(scores), step):
        some = slice(at, at + step)
        chances = category_chances(weights, locations[some])
        expected = chances @ categories
        residuals[some] = scores[some] - expected
        if fit.method.residuals == "standardized":
            residuals[some] /= np.sqrt(np.maximum(chances @ categories**2 - expected**2, 1e-6))
    return residuals

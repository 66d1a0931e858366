"""Responses drawn from the Rasch testlet model."""

import numpy as np

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.parameters import category_chances


def draw_scores(
    log_weights: Floats, variances: Floats, blocks: Ints, n_persons: int, rng: np.random.Generator
) -> Scores:
    """Complete responses, (persons, items). `variances` are the trait's, then the testlets'."""
    effects = np.sqrt(variances)[:, None] * rng.standard_normal((len(variances), n_persons))
    locations = np.vstack((effects[0] + effects[1:], effects[0]))
    scores = np.empty((n_persons, len(blocks)), np.int8)
    chunk = max(1, 2**18 // (n_persons * log_weights.shape[1]))
    for first in range(0, len(blocks), chunk):
        items = slice(first, first + chunk)
        up_to = category_chances(log_weights[items], locations[blocks[items]].T).cumsum(axis=2)
        draws = (1 - rng.random((up_to.shape[1], n_persons))).T * up_to[:, :, -1]
        scores[:, items] = (up_to < draws[:, :, None]).sum(axis=2)
    return scores

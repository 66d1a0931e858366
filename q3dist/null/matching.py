"""Matching the replicates of a short test to the observed item totals.

With few items, Q3 moves with the item totals. The observed data sit where their own estimates put
the generator, while replicates scatter around it, so a plain bootstrap is too wide: with three
items it almost never rejects. Taking out that scatter approximates the exact test given both the
persons' and the items' totals.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints
from q3dist.engine.outcomes import Outcomes

MOST_ITEMS_MATCHED = 6  # beyond this the item totals explain little


def match_item_totals(blocks: Sequence[Outcomes], observed_totals: Ints | Floats) -> Outcomes:
    """The replicates, with each pair's regression on the item totals moved to the observed ones."""
    pairs = np.vstack([block.padded_q3 for block in blocks])
    totals: NDArray[Any] = np.vstack([block.item_totals for block in blocks]) - observed_totals
    count = len(observed_totals) * (len(observed_totals) - 1) // 2
    for q3 in pairs.T[:count]:
        tested = ~np.isnan(q3)
        if tested.sum() > 2 * len(observed_totals):
            q3[tested] = np.clip(_at_origin(q3[tested].astype(float), totals[tested]), -1, 1)
    sparse = np.vstack([block.sparse for block in blocks])
    return summarized(blocks[0]._replace(sparse=sparse, item_totals=totals, padded_q3=pairs))


def summarized(outcomes: Outcomes) -> Outcomes:
    """The outcomes with the maxima and means of their pairs, which were changed."""
    q3, tested = outcomes.q3.astype(float), ~np.isnan(outcomes.q3)
    return outcomes._replace(
        maxima=q3.max(axis=1, where=tested, initial=-np.inf)[None],
        means=(q3.sum(axis=1, where=tested) / np.maximum(tested.sum(axis=1), 1))[None],
    )


def _at_origin(values: Floats, predictors: Ints) -> Floats:
    # einsum adds in one order, whatever threads the linear algebra library has.
    centre = predictors.mean(axis=0)
    centred = predictors - centre
    inverse = np.linalg.pinv(np.einsum("ri,rj->ij", centred, centred), rcond=1e-10, hermitian=True)
    slopes = inverse @ np.einsum("ri,r->i", centred, values)
    residuals = values - values.mean() - np.einsum("ri,i->r", centred, slopes)
    # Fitting shrinks the residuals, by its degrees of freedom.
    restored = residuals * np.sqrt(len(values) / (len(values) - predictors.shape[1]))
    return np.asarray(values.mean() - centre @ slopes + restored)

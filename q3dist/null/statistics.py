"""Statistics of a whole matrix of residual correlations, besides Q3,max and Q3,*."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from q3dist import limits
from q3dist.arrays import Flags, Floats, Singles

CLUSTERS, EIGENVALUE = "clusters", "eigenvalue"
MOST_ITEMS_FACTORED = 500
_CELLS_AT_ONCE = 2**20


class Statistic(NamedTuple):
    """From (replicates, pairs) Q3, one value a replicate. It goes to workers, so it must pickle."""

    function: Callable[[Singles], Floats]
    replicates: int = limits.MAX_REPLICATES  # a costly one takes only the first so many

    def of_block(self, q3: Singles, before: int) -> Floats:
        wanted = self.replicates - before
        return self.function(q3[:wanted]) if wanted > 0 else np.zeros(0)


def further_statistics(items: int, inside: Flags | None) -> dict[str, Statistic]:
    """Those that apply to so many items, with these pairs inside testlets."""
    statistics = {}
    if inside is not None:
        statistics[CLUSTERS] = Statistic(partial(cluster_contrasts, inside))
    if 3 < items <= MOST_ITEMS_FACTORED:
        statistics[EIGENVALUE] = Statistic(first_eigenvalues, 999 if items <= 60 else 199)
    return statistics


def cluster_contrasts(inside: Flags, q3: Singles | Floats) -> Floats:
    """Mean Q3 inside testlets less that between. NaN where either has no tested pair."""
    tested = ~np.isnan(q3)
    with np.errstate(invalid="ignore"):
        within, between = (
            q3.sum(axis=1, where=tested & side, dtype=float) / (tested & side).sum(axis=1)
            for side in (inside, ~inside)
        )
    return np.asarray(within - between)


def lower_triangles(q3: Singles | Floats) -> Floats:
    """(data sets, items, items), with 1 on the diagonal and 0 for an untested pair."""
    items = math.isqrt(2 * q3.shape[1]) + 1
    matrices = np.tile(np.eye(items), (len(q3), 1, 1))
    matrices[:, np.tri(items, k=-1, dtype=bool)] = np.where(np.isnan(q3), 0, q3)
    return matrices


def first_eigenvalues(q3: Singles | Floats) -> Floats:
    step = max(_CELLS_AT_ONCE // q3.shape[1], 1)
    parts = (lower_triangles(q3[at : at + step]) for at in range(0, len(q3), step))
    return np.concatenate([np.linalg.eigvalsh(part)[:, -1] for part in parts])

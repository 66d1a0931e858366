"""How two methods' null distributions differ, measured on the same data sets.

Averaging the difference over a band of ranks is far less noisy than comparing single quantiles.
"""

from typing import Final

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.null.distribution import NullDistribution

# Each band runs from its probability to the next. Their middles are near 0.5, 0.8, 0.95 and 0.99.
BANDS: Final = (0.3, 0.7, 0.9, 0.975)
TERMS: Final = ("log_q3_star", "log_q3_star_error", "shift", "shift_error")  # see `Curves`
_TINY = 1e-6


def band_edges(replicates: int) -> Ints:
    """How many replicates lie below each band, and then all of them."""
    return np.append(np.floor(np.multiply(BANDS, replicates) + 1e-9), replicates).astype(np.int64)


def paired_difference(null: NullDistribution, other: NullDistribution) -> Floats:
    """(band, term): `null` less `other`, with standard errors. These are infinite if unknown."""
    edges = band_edges(null.replicates)
    own, others = _bands(null, edges), _bands(other, edges)
    if own is None or others is None:
        return np.tile([0, np.inf], (len(BANDS), 2))
    errors = (own[1] - others[1]).std(axis=-1) * np.sqrt(null.replicates) / np.diff(edges)
    return np.stack([own[0] - others[0], errors], axis=1).reshape(len(TERMS), -1).T


def _bands(null: NullDistribution, edges: Ints) -> tuple[Floats, Floats] | None:
    """For log Q3,* and the shift: each band's mean, and each replicate's influence on it.

    The influence on a trimmed mean is the value, clipped to the band.
    """
    values = np.array([np.log(np.maximum(null.q3_star, _TINY)), null.q3_star, null.q3_max])
    ordered = np.sort(values)[:, edges[0] - 1 :]
    if not (ordered[1, 0] > _TINY and np.isfinite(ordered).all()):
        return None
    starts = edges - edges[0]
    means = np.add.reduceat(ordered[:, 1:], starts[:-1], axis=1) / np.diff(edges)
    limits = ordered[:, starts, None]
    clipped = np.clip(np.nan_to_num(values, nan=-1)[:, None], limits[:, :-1], limits[:, 1:])
    mean, influence = (np.array([x[0], (x[1] - x[2]) * (null.items - 1)]) for x in (means, clipped))
    return mean, influence

"""Smooths the differences between methods across the cells of a finished grid."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from scipy.special import digamma

from q3dist.arrays import Floats, Ints
from q3dist.grid.curves import Z95, Curves
from q3dist.grid.denoising import denoise, follow_misfit, local_mean, separable
from q3dist.grid.pairing import band_edges
from q3dist.grid.scales import Axis
from q3dist.grid.smoothing import UNUSABLE, nearest_usable, with_errors

_ROUNDS = 4
_LEAST_NOISE = 2e-4
# Both are set against fresh simulations. A band's own error is overstated, as its limits are noisy.
_NOISE_SHARE, _ERROR_FACTOR = 0.8, 1.3
# So is this: between nodes, a difference partly undoes the bends of the method that it is added to.
_BETWEEN_SHARE = 0.75
_LEAST_ERROR = 1e-3
# The share of a difference's rise between the top two bands by which it may bend beyond them.
_BEND: Final = 0.5


class Difference(NamedTuple):
    """Over the cells and knots. Those of a chain of methods add up, field by field."""

    log_q3_star: Floats
    variance: Floats
    shift: Floats
    shift_variance: Floats


def smooth_difference(terms: Floats, replicates: Ints, knots: Sequence[float]) -> Difference:
    """From a store's `difference` for one method, (cells..., band, term)."""
    unusable = np.asarray(~np.isfinite(terms).all(axis=(-2, -1)))
    terms = terms[nearest_usable(unusable)].astype(float)
    counts, inverse = np.unique(replicates, return_inverse=True)
    to_knots = np.array([_to_knots(count, knots) for count in counts])[
        inverse.reshape(replicates.shape)
    ]
    fields: list[Floats] = []
    for term in (0, 2):
        values, variance = _fit(terms[..., term], terms[..., term + 1])
        at_knots, errors = (
            np.einsum("...kb,...b->...k", to_knots, x) for x in (values, np.sqrt(variance))
        )
        beyond = np.maximum(to_knots[..., -1] - 1, 0) * np.diff(values)[..., -1:]
        variance = errors**2 + (_BEND * beyond / Z95) ** 2
        variance[unusable] = UNUSABLE**2
        fields += at_knots, variance
    return Difference(*fields)


def difference_curves(links: Sequence[Difference], q3_star: Floats, axes: list[Axis]) -> Curves:
    """The sum of a chain of differences. Errors are shares of `q3_star`, a rough value."""
    total = Difference(*np.sum(links, axis=0))
    on_node = np.sqrt(Z95**2 * total.variance + _LEAST_ERROR**2)
    shift = total.shift, total.shift_variance
    return with_errors(
        total.log_q3_star, on_node, *shift, q3_star, _LEAST_ERROR, axes, _BETWEEN_SHARE
    )


def _fit(observed: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The smoothed values and the variance of their error."""
    noise = _NOISE_SHARE**2 * local_mean(errors**2) + _LEAST_NOISE**2
    usual = separable(np.sqrt(noise))
    # The filter takes the noise to be separable, so cells that are noisier than that count less.
    weights = np.minimum(usual**2 / noise, 1)
    values = local_mean(weights * observed) / local_mean(weights)
    for _ in range(_ROUNDS):
        fit = denoise(values + weights * (observed - values), usual)
        values = fit.values
    variance = _ERROR_FACTOR**2 * fit.variances @ fit.loadings.T**2 * np.sqrt(noise) / usual
    return follow_misfit(values, variance, observed - values, noise)


def _to_knots(replicates: int, probabilities: Sequence[float]) -> Floats:
    """(knot, band): straight lines through the bands' means, against log alpha."""
    edges = band_edges(replicates)
    depths = digamma(replicates + 1) - digamma(replicates - np.arange(replicates))
    middles = np.add.reduceat(depths, edges[:-1]) / np.diff(edges)
    knots = -np.log1p(-np.array(probabilities))
    lower = np.clip(np.searchsorted(middles, knots) - 1, 0, len(middles) - 2)
    share = ((knots - middles[lower]) / np.diff(middles)[lower])[:, None]
    return np.asarray(
        (1 - share) * np.eye(len(middles))[lower] + share * np.eye(len(middles))[lower + 1]
    )

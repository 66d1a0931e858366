"""Smooths a finished grid's quantile functions across its cells and probabilities.

A quantile function of log Q3,* is taken apart into its median and its slopes against log alpha.
Spacings of order statistics are nearly independent, with a relative variance that their ranks
give, so each slope is an observation with known noise. Positive slopes keep the curve rising.
"""

from itertools import product

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.special import digamma, polygamma

from q3dist.arrays import Flags, Floats, Ints
from q3dist.grid.curves import KNOTS, Z95, Curves, RawQuantiles, interpolation_error
from q3dist.grid.denoising import denoise, follow_misfit, local_mean
from q3dist.grid.scales import Axis

_ALPHAS = 1 - np.array(KNOTS)
_WIDTHS = -np.diff(np.log(_ALPHAS))
_ROUNDS = 5
_LEAST_SLOPE = 3e-3
_LEAST_SHIFT_NOISE = 1e-4
_SHIFT_ERROR_SHARE = 0.3  # of the scatter about the fit
_OUTLIER = 5.0  # standard errors
_LEAST_ERRORS = 0.009 * np.maximum(0.05 / _ALPHAS, 1) ** (1 / 3)  # for the filter's own bias
_FILTER_SHARE = 0.65  # of the filter's own error, which runs high against fresh simulations
UNUSABLE = 10.0
_LEAST_WINDOW = 4  # nodes


def smooth(raw: RawQuantiles, axes: list[Axis]) -> Curves:
    """Curves at `KNOTS` over all axes, from the simulated quantiles of one method."""
    at = [int(np.abs(raw.alphas - alpha).argmin()) for alpha in _ALPHAS]
    ranks = np.maximum(raw.ranks[..., at], 1)
    unusable = np.asarray(np.isnan(raw.log_q3_star).any(axis=-1))
    nearest = nearest_usable(unusable)
    observed, shift = raw.log_q3_star[..., at][nearest], raw.shift[..., at][nearest]

    # A rough corner, such as tiny samples far off target, weakens the filter all over its window.
    # So overlapping windows are fitted, and each cell leans on those that are most precise there.
    totals = np.zeros((3, *observed.shape))
    for n, targeting in product(_windows(observed.shape[1]), _windows(observed.shape[3])):
        window = np.s_[:, n, :, targeting]
        values, variance = _fit_window(observed[window], ranks[window], raw.replicates[window])
        totals[:, *window] += np.array([np.ones_like(values), values, variance]) / variance**2
    fitted, variance = totals[1:] / totals[0]
    least_rise = _running_sum(_LEAST_SLOPE * _WIDTHS)
    fitted = least_rise + np.maximum.accumulate(fitted - least_rise, axis=-1)

    on_node = np.sqrt((_FILTER_SHARE * Z95) ** 2 * variance + _LEAST_ERRORS**2)
    on_node[unusable] = UNUSABLE
    return with_errors(
        fitted, on_node, *_smooth_shift(shift), np.exp(fitted), _LEAST_ERRORS / 4, axes
    )


def with_errors(
    log_q3_star: Floats,
    on_node: Floats,
    shift: Floats,
    shift_variance: Floats,
    q3_star: Floats,
    least_of_max: Floats | float,
    axes: list[Axis],
    between_share: float = 1,
) -> Curves:
    """Add the errors between nodes and of Q3,max, as shares of `q3_star`."""
    between = np.hypot(on_node, between_share * _between_nodes(log_q3_star, axes))
    items = np.reshape(axes[0].nodes, (-1,) + (1,) * (shift.ndim - 1))
    of_shift = np.hypot(Z95 * np.sqrt(shift_variance), between_share * _between_nodes(shift, axes))
    of_max = np.hypot(of_shift / (items - 1) / q3_star, least_of_max)
    return Curves(log_q3_star, shift, *np.log([on_node, between, of_max]))


def nearest_usable(unusable: Flags) -> tuple[Ints, ...]:
    """An index by which an unusable cell borrows a neighbour's numbers, and disturbs no other."""
    return tuple(distance_transform_edt(unusable, return_distances=False, return_indices=True))


def _between_nodes(values: Floats, axes: list[Axis]) -> Floats:
    """`interpolation_error`, for values that have the categories as their third axis.

    At one cell it can be small by accident, so it is averaged with its neighbours'.
    """
    errors = interpolation_error(np.moveaxis(values, 2, -2), axes)
    return np.sqrt(local_mean(np.moveaxis(errors, -2, 2) ** 2))


def _windows(nodes: int) -> list[slice]:
    """A whole axis, and its first, middle and last parts."""
    length = max(_LEAST_WINDOW, (nodes + 1) // 2)
    starts = {0, (nodes - length + 1) // 2, nodes - length} if nodes > length else set()
    return [slice(None), *(slice(start, start + length) for start in sorted(starts))]


def _fit_window(observed: Floats, ranks: Floats, replicates: Ints) -> tuple[Floats, Floats]:
    """The log quantiles, and the variance of their error."""
    # The mean and variance of each spacing in units of its slope, were the tail exponential.
    runs, run_variances = -np.diff(digamma(ranks)), np.diff(polygamma(1, ranks))
    slope_noise = np.sqrt(np.diff(1 / _ALPHAS) / replicates) / _WIDTHS
    slopes, slope_variance = _fit_slopes(np.diff(observed), runs, slope_noise)
    # The slope at the median is about a quarter above that of the first interval.
    median_noise = 1.25 * slopes[..., :1] / np.sqrt(replicates)
    # The replicate of middle rank lies a little beyond the median.
    beyond = digamma(replicates + 1) - digamma(ranks[..., :1]) - np.log(2)
    observed = observed - 1.25 * slopes[..., :1] * beyond
    median = denoise(observed[..., :1], median_noise)

    fitted = median.values + _running_sum(slopes * _WIDTHS)
    variance = median.variances * median.loadings**2 + slope_variance
    residuals = observed - median.values - _running_sum(slopes * runs)
    noise = median_noise**2 + _running_sum(slopes**2 * run_variances)
    return follow_misfit(fitted, variance, residuals, noise)


def _fit_slopes(spacings: Floats, runs: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The slopes, by iterated filtering of their logs as in a gamma regression.

    Also returns the variance of the rise from the median to each knot.
    """
    mean = spacings.sum(axis=-1, keepdims=True) / runs.sum(axis=-1, keepdims=True)
    slopes = np.maximum(local_mean(mean), _LEAST_SLOPE) * np.ones_like(spacings)
    for _ in range(_ROUNDS):
        # A spacing beyond the replicates has no run, and so no say.
        surprise = np.minimum((spacings / slopes - runs) / _WIDTHS, np.maximum(_OUTLIER * noise, 1))
        fit = denoise(np.log(slopes) + surprise, noise)
        slopes = np.maximum(np.exp(fit.values), _LEAST_SLOPE)
    loadings = np.cumsum((slopes * _WIDTHS)[..., None] * fit.loadings, axis=-2)
    variance = np.einsum("...km,...m->...k", loadings**2, fit.variances)
    return slopes, np.insert(variance, 0, 0, axis=-1)


def _smooth_shift(shift: Floats) -> tuple[Floats, Floats]:
    """The shift, and the variance of its error.

    It hardly bends from knot to knot, so its second differences measure its noise.
    """
    bends = np.diff(shift, 2) ** 2 / 6
    variance = local_mean(np.concatenate([bends[..., :1], bends, bends[..., -1:]], axis=-1))
    fitted = denoise(shift, np.sqrt(variance + _LEAST_SHIFT_NOISE**2)).values
    return fitted, _SHIFT_ERROR_SHARE**2 * local_mean((shift - fitted) ** 2)


def _running_sum(steps: Floats) -> Floats:
    return np.insert(np.cumsum(steps, axis=-1), 0, 0, axis=-1)

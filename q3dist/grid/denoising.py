"""An empirical Bayes filter for a smooth array that was observed with known noise.

Each axis is turned to the array's own principal components along it. A smooth array then has a
few large coefficients, and the rest are noise, which is shrunk away.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d

from q3dist.arrays import Floats

_ROUNDS = 12
_PRIOR_DEGREES = 3  # of a Student prior, which lets a single large coefficient through
_NEIGHBOUR = 0.15  # the weight of each adjacent cell in a local mean
_CHANCE_MISFIT = 1.3  # a local mean of squared standardized residuals that noise alone can reach
_MISFIT_SHARE = 0.3  # of a misfit's size that stays as error after it is followed


class Denoised(NamedTuple):
    """The estimate, and independent sources of its error.

    The error of `values[..., k]` is the sum over m of `loadings[k, m]` times a term with variance
    `variances[..., m]`. So sums along the last axis have a known variance too.
    """

    values: Floats
    variances: Floats
    loadings: Floats


def denoise(observed: Floats, noise: Floats) -> Denoised:
    """Filter `observed`. Its standard errors `noise` are taken as a product of one an axis."""
    factors = _axis_factors(noise)
    mean = observed.mean()
    whitened = (observed - mean) / _outer(factors)
    bases = [_principal_components(whitened, axis) for axis in range(whitened.ndim)]
    coefficients = transform(whitened, [basis.T for basis in bases])
    kept = _shrinkage(coefficients**2)
    back = [factor[:, None] * basis for factor, basis in zip(factors, bases, strict=True)]
    variances = transform(kept, [matrix**2 for matrix in back[:-1]])
    return Denoised(mean + transform(kept * coefficients, back), variances, back[-1])


def follow_misfit(
    fitted: Floats, variance: Floats, residuals: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """The fit and its variance, moved towards the data where they are rougher than it allows.

    `noise` is the variance of the data.
    """
    misfit = noise * np.maximum(local_mean(residuals**2 / noise) - _CHANCE_MISFIT, 0)
    followed = misfit / (misfit + noise)
    return fitted + followed * residuals, variance + followed * noise + _MISFIT_SHARE**2 * misfit


def local_mean(values: Floats) -> Floats:
    """Over neighbours on every axis but the last."""
    weights = [_NEIGHBOUR, 1 - 2 * _NEIGHBOUR, _NEIGHBOUR]
    for axis in range(values.ndim - 1):
        values = convolve1d(values, weights, axis, mode="nearest")
    return values


def separable(noise: Floats) -> Floats:
    """The product of one factor an axis that is nearest, in logs."""
    product = _outer(_axis_factors(noise))
    return np.asarray(product * np.exp(np.log(noise / product).mean()))


def transform(array: Floats, matrices: Sequence[Floats]) -> Floats:
    """Apply a matrix along each of the first axes."""
    for axis, matrix in enumerate(matrices):
        array = np.moveaxis(np.tensordot(matrix, array, (1, axis)), 0, axis)
    return array


def _others(array: Floats, axis: int) -> tuple[int, ...]:
    return tuple(other for other in range(array.ndim) if other != axis)


def _outer(factors: Sequence[Floats]) -> Floats:
    return np.asarray(reduce(np.multiply.outer, factors))


def _axis_factors(noise: Floats) -> list[Floats]:
    logs = np.log(noise)
    factors = [np.exp(logs.mean(_others(logs, axis)) - logs.mean()) for axis in range(logs.ndim)]
    factors[0] *= np.sqrt(np.mean((noise / _outer(factors)) ** 2))
    return factors


def _principal_components(array: Floats, axis: int) -> Floats:
    others = _others(array, axis)
    return np.asarray(np.linalg.eigh(np.tensordot(array, array, (others, others)))[1])


def _shrinkage(energy: Floats) -> Floats:
    """The share of each coefficient that is signal, given their squares in units of the noise."""
    # Maximum likelihood for a signal variance that is a product of one factor an axis.
    signal = np.full(energy.shape, max(float(energy.mean()) - 1, 1e-3))
    for _ in range(_ROUNDS):
        for axis in range(energy.ndim):
            others, share = _others(energy, axis), signal / (signal + 1)
            seen = (share * energy / (signal + 1)).sum(others, keepdims=True)
            signal *= np.clip(seen / share.sum(others, keepdims=True), 0.01, 100)
    own = signal
    for _ in range(_ROUNDS):
        share = own / (own + 1)
        own = (_PRIOR_DEGREES * signal + share**2 * energy + share) / (_PRIOR_DEGREES + 1)
    return np.asarray(own / (own + 1))

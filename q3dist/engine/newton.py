"""Item estimation by Newton's method: for observed data, and where the shortcut fails."""

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import bare_step
from q3dist.engine.item_fit import (
    ItemFit,
    dot,
    number_parameters,
    start_at,
    threshold_limits,
)
from q3dist.engine.likelihood import Likelihood, evaluate, fill_information
from q3dist.limits import THRESHOLD_RANGE

_TOLERANCE = 1e-11  # on the gain in log-likelihood that a step promises
_ITERATIONS = 200
_FLAT = 1e-8  # a pivot this small, relative to its diagonal, is a direction without information


@bare_step
def _factorize(matrix: Floats, size: int) -> int:
    """Cholesky in place, with reciprocal pivots. Flat directions get 0, and are counted."""
    flat = 0
    for row in range(size):
        for column in range(row):
            rest = matrix[row, column] - dot(matrix[row], matrix[column], column)
            matrix[row, column] = rest * matrix[column, column]
        pivot = matrix[row, row] - dot(matrix[row], matrix[row], row)
        informative = pivot > _FLAT * matrix[row, row] + 1e-11
        matrix[row, row] = 1 / np.sqrt(pivot) if informative else 0.0
        flat += not informative
    return flat


@bare_step
def _newton_step(likelihood: Likelihood, fit: ItemFit, free: int) -> float:
    """Solve for the step with the factor at hand. Returns twice the gain that it promises."""
    factor, step = fit.information, fit.step
    for p in range(free):
        slope = likelihood.observed.flat[fit.cells[p]] - likelihood.expected.flat[fit.cells[p]]
        step[p] = (slope - dot(factor[p], step, p)) * factor[p, p]
    gain = dot(step, step, free)
    for p in range(free - 1, -1, -1):
        step[p] *= factor[p, p]
        for q in range(p):
            step[q] -= factor[p, q] * step[p]
    return gain


@bare_step
def _climb(likelihood: Likelihood, fit: ItemFit, free: int, value: float) -> tuple[float, bool]:
    """Step as far as helps. Returns the new value, and whether the bound was in the way."""
    used, tops = likelihood.used, likelihood.tops
    length, at_bound = 1.0, False
    for _ in range(40):
        start_at(fit.log_weights, 1.0, used, fit.trial)
        for p in range(free):
            fit.trial.flat[fit.cells[p]] += length * fit.step[p]
        low, high = threshold_limits(fit.trial, tops)
        at_bound = high - low > THRESHOLD_RANGE
        if not at_bound:
            reached = evaluate(fit.trial, likelihood, True)
            if reached >= value - 1e-12 * abs(value):
                start_at(fit.trial, 1.0, used, fit.log_weights)
                return reached, length < 1 and high - low > THRESHOLD_RANGE - 0.5
        length /= 2
    return value, at_bound


@bare_step
def newton_method(likelihood: Likelihood, fit: ItemFit) -> bool:
    """Newton's method from equal weights. Returns whether the estimates diverged.

    The start is always the same, so that diverging estimates stop at a point that depends on the
    data alone.
    """
    used, log_weights = likelihood.used, fit.log_weights
    start_at(used, 0.0, used, log_weights)
    free = number_parameters(log_weights, used, fit)
    value = evaluate(log_weights, likelihood, True)
    last_gain, flat, stopped = 0.0, 0, False
    for iteration in range(_ITERATIONS):
        gain = _newton_step(likelihood, fit, free) if iteration else np.inf
        if not gain < last_gain / 20:  # the old factor no longer serves
            fill_information(log_weights, likelihood, free)
            flat = _factorize(fit.information, free)
            if iteration == 0:
                fit.flat_directions[0] = flat
            evaluate(log_weights, likelihood, False)
            gain = _newton_step(likelihood, fit, free)
        value, stopped = _climb(likelihood, fit, free, value)
        last_gain = gain
        if stopped or gain < _TOLERANCE:
            break
    fit.log_likelihood[0] = value
    for p in range(free):
        stopped |= abs(fit.step[p]) > 0.01
    return stopped or flat > max(fit.flat_directions[0], 1)

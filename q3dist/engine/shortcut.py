"""Item estimation for replicates: from the generating values, with one Hessian for all."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints, Singles
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.elementary import log
from q3dist.engine.item_fit import (
    REMEMBERED_STEPS,
    ItemFit,
    dot,
    number_parameters,
    start_at,
)
from q3dist.engine.lanes import (
    aligned,
    bits,
    filled,
    highest,
    load8,
    load16,
    magnitude,
    maximum,
    minimum,
    padded,
    store,
    where,
)
from q3dist.engine.likelihood import Likelihood, evaluate, fill_information
from q3dist.engine.parts import Part

_TOLERANCE = 2e-5  # on the last step; what remains is several times smaller
_ITERATIONS = 50


class Shortcut(NamedTuple):
    """What the replicates of one condition share. With no parameters, it is not tried."""

    start: Floats  # the generating log-weights
    cells: Ints  # the free parameters, as flat positions among the log-weights
    response: Singles  # [p, q]: the step in q for a unit log(observed / expected) in p


def no_shortcut() -> Shortcut:
    return Shortcut(np.zeros((0, 0)), np.zeros(0, np.int64), np.zeros((0, 0), np.float32))


@Part
def _measure_curvature(_: int, likelihood: Likelihood, fit: ItemFit) -> int:
    """The information and expected statistics of the data at `fit.log_weights`."""
    free = number_parameters(fit.log_weights, likelihood.used, fit)
    fill_information(fit.log_weights, likelihood, free)
    evaluate(fit.log_weights, likelihood, False)
    return free


def make_shortcut(likelihood: Likelihood, fit: ItemFit, log_weights: Floats) -> Shortcut:
    """The shortcut for replicates drawn at `log_weights`, from a typical one's likelihood."""
    fit.log_weights[:] = log_weights
    free = int(_measure_curvature.bind(likelihood, fit)())
    cells = fit.cells[:free].copy()
    expected = likelihood.expected.ravel()[cells] + 1e-100
    # How log(expected) moves with the parameters. One that the data never touch moves alone.
    slopes = fit.information[:free, :free] / expected[:, None]
    slopes[np.diag_indices(free)] += 1e-6 + (np.diag(slopes) < 1e-6)
    # Moving the scale's origin changes nothing, so steps are kept from doing so.
    categories, items = np.divmod(cells, log_weights.shape[1])
    origin = categories - likelihood.used.argmax(axis=0)[items]
    pinned = origin * expected
    slopes += np.outer(origin, pinned) / max(origin @ pinned, 1e-100)
    response = aligned((padded(free, 2), padded(free, 16)), np.float32)
    response[:free, :free] = np.linalg.inv(slopes).T
    return Shortcut(fit.log_weights, cells, response)


@inline_step
def _add_scaled(target: Floats, factor: float, added: Floats, length: int) -> None:
    for at in range(0, length, 8):
        store(target, at, load8(target, at) + factor * load8(added, at))


@bare_step
def _accelerate(step: Floats, history: Floats, iteration: int, length: int) -> float:
    """Anderson's correction of a step from the last few. Returns how far there is still to go.

    The history holds orthonormal changes of the plain step, each with the move that caused it.
    """
    last_plain, last_taken = history[-1, 0], history[-1, 1]
    known = (iteration - 1) % REMEMBERED_STEPS + 1 if iteration else 0
    if known:
        change, effect = history[known - 1, 0], history[known - 1, 1]
        for at in range(0, length, 8):
            difference = load8(step, at) - load8(last_plain, at)
            store(change, at, difference)
            store(effect, at, difference + load8(last_taken, at))
        for older in range(known - 1):
            overlap = dot(change, history[older, 0], length)
            _add_scaled(change, -overlap, history[older, 0], length)
            _add_scaled(effect, -overlap, history[older, 1], length)
        scale = 1 / np.sqrt(dot(change, change, length) + 1e-20)
        _add_scaled(change, scale - 1, change, length)
        _add_scaled(effect, scale - 1, effect, length)
    for at in range(0, length, 8):
        store(last_plain, at, load8(step, at))
    for older in range(known):
        _add_scaled(step, -dot(last_plain, history[older, 0], length), history[older, 1], length)
    largest = filled(load8(step, 0), 0)
    for at in range(0, length, 8):
        taken = minimum(maximum(load8(step, at), -3), 3)
        store(step, at, taken)
        store(last_taken, at, taken)
        largest = maximum(maximum(magnitude(taken), magnitude(load8(last_plain, at))), largest)
    return float(highest(largest))


@bare_step
def fixed_hessian_steps(likelihood: Likelihood, shortcut: Shortcut, fit: ItemFit) -> bool:
    """Steps with the condition's fixed Hessian. Returns whether they converged.

    Misfit is measured as log(observed / expected), on which a rare category is nearly linear.
    """
    log_weights, ratios, step, cells = fit.log_weights, fit.trial, fit.step, shortcut.cells
    width = log_weights.shape[1]
    start_at(shortcut.start, 1.0, likelihood.used, log_weights)
    for iteration in range(_ITERATIONS):
        evaluate(log_weights, likelihood, False)
        for k in range(len(log_weights)):
            for item in range(0, width, 8):
                observed = load8(likelihood.observed, (k, item))
                expected = load8(likelihood.expected, (k, item))
                if bits((observed == 0) & (expected > 0)):
                    return False  # this weight runs to zero
                store(ratios, (k, item), where(observed > 0, log(observed / expected), 0))
        for p in range(len(cells)):
            fit.misfit[p] = ratios.flat[cells[p]]
        for q in range(0, len(cells), 16):
            even = odd = filled(load16(shortcut.response, (0, 0)), 0)
            for p in range(0, len(cells), 2):
                even += load16(shortcut.response, (p, q)) * fit.misfit[p]
                odd += load16(shortcut.response, (p + 1, q)) * fit.misfit[p + 1]
            store(step, q, even + odd)
        size = _accelerate(step, fit.history, iteration, (len(cells) + 7) & ~7)
        if not size < 20:
            return False
        for p in range(len(cells)):
            log_weights.flat[cells[p]] += step[p]
        if size < _TOLERANCE:
            return True
    return False

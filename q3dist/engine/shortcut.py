"""Item estimation for replicates: from a typical estimate, with one Hessian for all."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Singles
from q3dist.engine.compiling import bare_step
from q3dist.engine.elementary import log
from q3dist.engine.lanes import (
    aligned,
    bits,
    constant,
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
from q3dist.engine.likelihood import Likelihood, add_scaled, dot, evaluate
from q3dist.engine.parts import Call, Part, call

_TOLERANCE = 2e-5  # on the last step; what remains is several times smaller
_ITERATIONS = 24  # the ascent takes little more
_LONGEST_STEP, _SLOWEST = 20.0, 0.6  # steps that shrink more slowly belong to diverging estimates
_MEMORY = 8
_NUDGE = 1e-6


class Shortcut(NamedTuple):
    """What the replicates of one condition share."""

    start: Floats
    free: Ints  # the parameters that move
    response: Singles  # [p, q]: the further step in q for a unit of gradient in p


class _Scratch(NamedTuple):
    ratios: Floats
    gradient: Floats
    step: Floats
    history: Floats


@Part
def _differentiate(_: int, likelihood: Likelihood, free: Ints, information: Floats) -> None:
    point, base = likelihood.point, information[-1]
    for row in range(-1, len(free)):
        nudge = _NUDGE * (row >= 0)
        point[free[row]] += nudge
        call(likelihood.place, 0)
        evaluate(likelihood, constant(1))
        point[free[row]] -= nudge
        for column, parameter in enumerate(free):
            shortfall = likelihood.expected[parameter] - likelihood.observed[parameter]
            information[row, column] = (shortfall - base[column]) / _NUDGE if nudge else shortfall


def find_information(likelihood: Likelihood, free: Ints) -> Floats:
    """The negative Hessian at `likelihood.point` in the `free` parameters, from differences."""
    information = np.zeros((len(free) + 1, len(free)))
    if len(free):
        _differentiate.bind(likelihood, free, information)()
    return (information[:-1] + information[:-1].T) / 2


def make_shortcut(likelihood: Likelihood, moves: Flags, origin: Floats, times: int) -> Shortcut:
    """The shortcut that starts at `likelihood.point`. The data are `times` too many.

    Steps along `origin` would change nothing.
    """
    free = np.flatnonzero(moves)
    start, information = likelihood.point.copy(), find_information(likelihood, free)
    expected = likelihood.expected[free] + 1e-100
    # How log(expected) moves with the parameters. One that the data never touch moves alone.
    slopes = information / expected[:, None]
    slopes[np.diag_indices(len(free))] += 1e-6 + (np.diag(slopes) < 1e-6)
    pinned = origin[free] * expected
    slopes += np.outer(origin[free], pinned) / max(float(origin[free] @ pinned), 1e-100)
    response = aligned((padded(len(free), 2), padded(len(free), 16)), np.float32)
    response[: len(free), : len(free)] = (
        (np.linalg.inv(slopes) - np.eye(len(free))) * times / np.maximum(expected, 1e-3)
    ).T
    return Shortcut(start, free, response)


def bind_shortcut(likelihood: Likelihood, shortcut: Shortcut) -> Call:
    """The part that takes the shortcut, and returns whether it converged."""
    size = padded(len(shortcut.free) + 1, 16)
    shapes = len(likelihood.point), size, size, (_MEMORY + 1, 2, size)
    scratch = _Scratch(*(aligned(shape, np.float64) for shape in shapes))
    return _take_shortcut.bind(likelihood, shortcut, scratch)


@bare_step
def _accelerate(step: Floats, history: Floats, iteration: int, length: int) -> float:
    """Anderson's correction of a step from the last few. Returns how far there is still to go.

    The history holds orthonormal changes of the plain step, each with the move that caused it.
    """
    last_plain, last_taken = history[-1, 0], history[-1, 1]
    known = (iteration - 1) % _MEMORY + 1 if iteration else 0
    if known:
        change, effect = history[known - 1, 0], history[known - 1, 1]
        for at in range(0, length, 8):
            difference = load8(step, at) - load8(last_plain, at)
            store(change, at, difference)
            store(effect, at, difference + load8(last_taken, at))
        for older in range(known - 1):
            overlap = dot(change, history[older, 0], length)
            add_scaled(change, -overlap, history[older, 0], length)
            add_scaled(effect, -overlap, history[older, 1], length)
        scale = 1 / np.sqrt(dot(change, change, length) + 1e-20)
        add_scaled(change, scale - 1, change, length)
        add_scaled(effect, scale - 1, effect, length)
    for at in range(0, length, 8):
        store(last_plain, at, load8(step, at))
    for older in range(known):
        add_scaled(step, -dot(last_plain, history[older, 0], length), history[older, 1], length)
    largest = filled(load8(step, 0), 0)
    for at in range(0, length, 8):
        taken = minimum(maximum(load8(step, at), -3), 3)
        store(step, at, taken)
        store(last_taken, at, taken)
        largest = maximum(maximum(magnitude(taken), magnitude(load8(last_plain, at))), largest)
    return float(highest(largest))


@Part
def _take_shortcut(_: int, likelihood: Likelihood, shortcut: Shortcut, work: _Scratch) -> bool:
    """A step is log(observed / expected), which suits a rare category, and a correction."""
    point, step, free, allowed = likelihood.point, work.step, shortcut.free, _LONGEST_STEP
    for at in range(0, len(point), 8):
        store(point, at, where(load8(likelihood.observed, at) > 0, load8(shortcut.start, at), 0))
    for iteration in range(_ITERATIONS):
        call(likelihood.place, 0)
        evaluate(likelihood, constant(0))
        for at in range(0, len(point), 8):
            observed, expected = load8(likelihood.observed, at), load8(likelihood.expected, at)
            if bits((observed == 0) & (expected > 0)):
                return False  # this weight runs to zero
            store(work.ratios, at, where(observed > 0, log(observed / expected), 0))
        for p in range(len(free)):
            parameter = np.uint64(free[p])
            step[p] = work.ratios[parameter]
            work.gradient[p] = likelihood.observed[parameter] - likelihood.expected[parameter]
        for q in range(0, len(free), 16):
            even = odd = filled(load16(shortcut.response, (0, 0)), 0)
            for p in range(0, len(free), 2):
                even += load16(shortcut.response, (p, q)) * work.gradient[p]
                odd += load16(shortcut.response, (p + 1, q)) * work.gradient[p + 1]
            store(step, q, load16(step, q) + (even + odd))
        size = _accelerate(step, work.history, iteration, len(free))
        if not size < allowed:
            return False
        allowed *= _SLOWEST
        for p in range(len(free)):
            point[np.uint64(free[p])] += step[p]
        if size < _TOLERANCE:
            call(likelihood.place, 0)
            return True
    return False

"""Item estimation by limited-memory BFGS: for observed data, and where the shortcut fails."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import bare_step
from q3dist.engine.elementary import log
from q3dist.engine.item_tables import threshold_limits
from q3dist.engine.lanes import (
    aligned,
    constant,
    filled,
    highest,
    load8,
    magnitude,
    maximum,
    minimum,
    store,
    where,
)
from q3dist.engine.likelihood import Likelihood, add_scaled, dot, evaluate
from q3dist.engine.parts import Part, call
from q3dist.limits import THRESHOLD_RANGE

_TOLERANCE = 1e-13  # on the gain in log-likelihood that a step promises
_ITERATIONS = 3_000
_MEMORY = 16
# Along a step with this little curvature, the likelihood has no maximum within reach.
_NO_CURVATURE, _LITTLE_GAIN = 1e-4, 1e-3


class Ascent(NamedTuple):
    moves: Floats  # (memory, parameters): the last steps
    changes: Floats  # the fall in the gradient over each
    curvatures: Floats  # the product of the two
    shares: Floats
    gradient: Floats
    scales: Floats  # the first guess of the inverse Hessian, a diagonal
    step: Floats
    log_likelihood: Floats  # (1,)


def new_ascent(parameters: int) -> Ascent:
    shapes = [(_MEMORY, parameters)] * 2 + [(_MEMORY,)] * 2 + [(parameters,)] * 3 + [(1,)]
    return Ascent(*(aligned(shape, np.float64) for shape in shapes))


@bare_step
def span(likelihood: Likelihood) -> float:
    """The logits that the placed thresholds cover, or the persons if they cover more."""
    low, high = threshold_limits(likelihood.tables)
    return max(high - low, 2 * abs(likelihood.trait.sd[0]))


@bare_step
def _note_gradient(likelihood: Likelihood, work: Ascent, slot: int) -> None:
    """The scales turn the gradient into log(observed / expected), which suits rare categories."""
    for at in range(0, len(work.step), 8):
        observed, expected = load8(likelihood.observed, at), load8(likelihood.expected, at)
        gradient = observed - expected
        store(work.changes, (slot, at), load8(work.gradient, at) - gradient)
        store(work.gradient, at, gradient)
        far = minimum(magnitude(log(observed / (expected + 1e-100))), 3) / magnitude(gradient)
        scale = where(magnitude(gradient) > 1e-4 * expected, far, 1 / expected)
        store(work.scales, at, where(observed + expected > 0, scale, 0))


@bare_step
def _choose_step(work: Ascent, known: int) -> None:
    """The two-loop recursion (Nocedal, 1980), over the last of `known` steps."""
    step, size, oldest = work.step, len(work.step), max(known - _MEMORY + 1, 0)
    newest = (known - 1) % _MEMORY
    for at in range(0, size, 8):
        store(step, at, load8(work.gradient, at))
    for number in range(known - 1, oldest - 1, -1):
        slot = number % _MEMORY
        work.shares[slot] = dot(work.moves[slot], step, size) / work.curvatures[slot]
        add_scaled(step, -work.shares[slot], work.changes[slot], size)
    stiffness = 0.0
    for at in range(size if known else 0):
        stiffness += work.scales[at] * work.changes[newest, at] ** 2
    length = work.curvatures[newest] / stiffness if known else 1.0
    for at in range(0, size, 8):
        store(step, at, load8(step, at) * load8(work.scales, at) * length)
    for number in range(oldest, known):
        slot = number % _MEMORY
        back = dot(work.changes[slot], step, size) / work.curvatures[slot]
        add_scaled(step, work.shares[slot] - back, work.moves[slot], size)


@Part
def climb(_: int, likelihood: Likelihood, work: Ascent) -> bool:
    """Climb from `likelihood.point` to the maximum. Returns whether the estimates diverged."""
    point, step, size = likelihood.point, work.step, len(work.step)
    value, length, gain, known = -np.inf, 0.0, np.inf, 0
    diverged = at_bound = False
    for _iteration in range(_ITERATIONS):
        call(likelihood.place, 0)
        covered = span(likelihood)
        inside = covered <= THRESHOLD_RANGE or length == 0
        reached = evaluate(likelihood, constant(1)) if inside else -np.inf
        if length > 0 and not reached >= value - 1e-12 * abs(value):
            at_bound |= not inside
            length = length / 2 if length > 1e-9 else 0.0
            add_scaled(point, -length, step, size)
            continue
        value, slot = reached, known % _MEMORY
        _note_gradient(likelihood, work, slot)
        longest = filled(load8(step, 0), 0)
        for at in range(0, size, 8):
            store(work.moves, (slot, at), load8(step, at) * length)
            longest = maximum(magnitude(load8(step, at)) * length, longest)
        curvature = work.curvatures[slot] = dot(work.moves[slot], work.changes[slot], size)
        known += curvature > 0
        flat = abs(curvature) < _NO_CURVATURE * highest(longest) ** 2 and highest(longest) > 0.01
        diverged = (flat and gain < _LITTLE_GAIN) or (at_bound and covered > THRESHOLD_RANGE - 0.5)
        stuck = length == 0 and gain < np.inf
        _choose_step(work, known)
        gain = dot(work.gradient, step, size)
        if diverged or stuck or not gain > _TOLERANCE:
            break
        length, at_bound = 1.0, False
        add_scaled(point, length, step, size)
    work.log_likelihood[0] = value
    return diverged

"""Quasi-Newton minimization in which the last few coordinates have bounds.

Unlike a general optimizer, it takes an inverse Hessian and hands it back. The many refits behind
tests and intervals then start next to their answer and take a few steps each.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats

_LONGEST_STEP = 1.5  # of a bounded coordinate
_NOISE = 2e-9  # a relative rise this small comes from the nodes moving with the parameters


class Point(NamedTuple):
    position: Floats
    value: float
    gradient: Floats


def _newton_target(point: Point, inverse: Floats, lower: Floats, upper: Floats) -> Floats:
    """The minimum of the quadratic model within the bounds, which it meets exactly."""
    n = len(lower)
    target = point.position - inverse @ point.gradient
    free, among = target[-n:], inverse[-n:, -n:]
    at_lower, at_upper = free <= lower, (free >= upper) & (free > lower)
    for attempt in range(10 * n):
        held = np.flatnonzero(at_lower | at_upper)
        if not attempt and not len(held):
            return target
        bounds = np.where(at_lower, lower, upper)[held]
        forces = np.zeros(n)
        forces[held] = np.linalg.solve(among[held][:, held], bounds - free[held])
        moved = free + among @ forces
        moved[held] = bounds
        released = ((at_lower & (forces < 0)) | (at_upper & (forces > 0))) & (lower < upper)
        wrong = np.flatnonzero(released | (moved < lower) | (moved > upper))
        if not len(wrong):
            break
        # Changing all at once is quick but can cycle; changing the first alone cannot.
        wrong = wrong if attempt < 4 else wrong[:1]
        at_lower[wrong], at_upper[wrong] = (moved < lower)[wrong], (moved > upper)[wrong]
    target += inverse[:, -n:] @ forces
    target[-n:] = moved.clip(lower, upper)
    return target


def _updated(inverse: Floats, old: Point, new: Point) -> Floats:
    """The BFGS update, skipped where the function is not convex along the step."""
    step, change = new.position - old.position, new.gradient - old.gradient
    curvature, image = step @ change, inverse @ change
    expected = change @ image
    if curvature <= 1e-6 * expected or curvature <= 0:
        return inverse
    half = step[:, None] * (((1 + expected / curvature) / 2 * step - image) / curvature)
    return np.asarray(inverse + (half + half.T))


def minimize(
    evaluate: Callable[[Floats], Point],
    point: Point,
    inverse: Floats,
    bounds: tuple[Floats, Floats],
    *,
    tolerance: float,
    max_steps: int,
) -> tuple[Point, Floats, bool]:
    """The end point, its inverse Hessian, and whether it is within `tolerance` of a minimum."""
    lower, upper = bounds
    n = len(lower)
    if (point.position[-n:] < lower).any() or (point.position[-n:] > upper).any():
        point = evaluate(_newton_target(point, inverse, lower, upper))
    for _ in range(max_steps):
        target = _newton_target(point, inverse, lower, upper)
        step = target - point.position
        gain = -float(point.gradient @ step)
        lands_on_bound = ((target[-n:] == lower) & (step[-n:] != 0)).any()
        if gain < 2 * tolerance and not lands_on_bound:
            return point, inverse, gain > -tolerance
        share = _LONGEST_STEP / max(np.abs(step[-n:]).max(), _LONGEST_STEP)
        for _ in range(20):
            trial = evaluate(target if share == 1 else point.position + share * step)
            rise = trial.value - point.value
            if rise <= _NOISE * abs(point.value) - 1e-4 * share * gain:
                break
            share *= max(0.1, share * gain / (2 * (rise + share * gain)))
        else:
            break
        point, inverse = trial, _updated(inverse, point, trial)
    return point, inverse, False

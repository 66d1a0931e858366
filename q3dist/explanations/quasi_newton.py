"""Limited-memory BFGS from a given metric. Importing SciPy's would take longer than the fits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats

_MEMORY, _ITERATIONS, _HALVINGS = 12, 200, 8
_LITTLE_GAIN = 0.01  # in log-likelihood; a tenth of a standard error is worth 0.005


class Evaluation(NamedTuple):
    value: float
    gradient: Floats
    step_for: Callable[[Floats], Floats]  # roughly the Newton step for a gradient


def maximize(evaluate: Callable[[Floats], Evaluation], start: Floats) -> Floats:
    """Climb until two steps in a row gain little."""
    at, here, last_gain = start, evaluate(start), np.inf
    history: list[tuple[Floats, Floats]] = []
    for _ in range(_ITERATIONS):
        step = _direction(here, history[-_MEMORY:])
        step /= max(np.abs(step).max() / 3, 1)
        for _ in range(_HALVINGS):
            there = evaluate(at + step)
            if there.value > here.value - _LITTLE_GAIN:
                break
            step /= 3
        else:
            break
        change, gain = here.gradient - there.gradient, there.value - here.value
        if step @ change > 0:
            history.append((step, change))
        at, here = at + step, there
        if max(gain, last_gain) < _LITTLE_GAIN:
            break
        last_gain = gain
    return at


def _direction(here: Evaluation, history: list[tuple[Floats, Floats]]) -> Floats:
    left, shares = here.gradient, []
    for move, change in reversed(history):
        shares.append(move @ left / (move @ change))
        left = left - shares[-1] * change
    step = here.step_for(left)
    for (move, change), share in zip(history, reversed(shares), strict=True):
        step += (share - change @ step / (move @ change)) * move
    return step

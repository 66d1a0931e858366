"""The item estimates, and what both ways of iterating toward them share."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.given_score import IMPOSSIBLE
from q3dist.engine.lanes import aligned, filled, load8, store, total, where
from q3dist.engine.likelihood import Likelihood

REMEMBERED_STEPS = 8


class ItemFit(NamedTuple):
    log_weights: Floats
    weights: Floats
    extent: Floats  # (1,): the thresholds lie within this distance of 0
    bounded: Flags  # (1,): whether they diverged
    log_likelihood: Floats  # (1,), after Newton's method
    flat_directions: Ints  # (1,), likewise
    numbers: Ints  # each log-weight's number among the free parameters
    cells: Ints  # each free parameter's flat position among the log-weights
    information: Floats
    trial: Floats
    misfit: Floats
    step: Floats
    history: Floats


def new_item_fit(likelihood: Likelihood) -> ItemFit:
    shape = likelihood.weights.shape
    size = len(likelihood.information)
    return ItemFit(
        log_weights=aligned(shape, np.float64),
        weights=likelihood.weights,
        extent=np.zeros(1),
        bounded=np.zeros(1, bool),
        log_likelihood=np.zeros(1),
        flat_directions=np.zeros(1, np.int64),
        numbers=likelihood.numbers,
        cells=np.zeros(size, np.int64),
        information=likelihood.information,
        trial=aligned(shape, np.float64),
        misfit=aligned(size, np.float64),
        step=aligned(size, np.float64),
        history=aligned((REMEMBERED_STEPS + 1, 2, size), np.float64),
    )


@bare_step
def threshold_limits(log_weights: Floats, tops: Ints) -> tuple[float, float]:
    """The lowest and highest threshold between neighbouring used categories."""
    low, high = np.inf, -np.inf
    for item in range(len(tops)):
        below = -1
        for k in range(tops[item] + 1):
            if log_weights[k, item] > IMPOSSIBLE / 2:
                if below >= 0:
                    threshold = (log_weights[below, item] - log_weights[k, item]) / (k - below)
                    low, high = min(low, threshold), max(high, threshold)
                below = k
    return (low, high) if low <= high else (0.0, 0.0)


@inline_step
def start_at(start: Floats, scale: float, used: Floats, log_weights: Floats) -> None:
    """Set the used categories to `start * scale`, and make the others impossible."""
    for k in range(len(log_weights)):
        for item in range(0, log_weights.shape[1], 8):
            value = load8(start, (k, item)) * scale
            store(log_weights, (k, item), where(load8(used, (k, item)) > 0, value, IMPOSSIBLE))


@bare_step
def number_parameters(log_weights: Floats, used: Floats, fit: ItemFit) -> int:
    """Every possible category is free but each item's commonest. Returns how many are."""
    categories, width = used.shape
    free = 0
    for item in range(width):
        commonest = 0
        for k in range(categories):
            if used[k, item] > used[commonest, item]:
                commonest = k
        for k in range(categories):
            if k != commonest and log_weights[k, item] > IMPOSSIBLE / 2:
                fit.cells[free] = k * width + item
                free += 1
    fit.numbers[:] = free
    for p in range(free):
        fit.numbers.flat[fit.cells[p]] = p
    return free


@inline_step
def dot(left: Floats, right: Floats, length: int) -> float:
    whole = length & ~7
    products = filled(load8(left, 0), 0)
    for at in range(0, whole, 8):
        products += load8(left, at) * load8(right, at)
    result = float(total(products))
    for at in range(whole, length):
        result += left[at] * right[at]
    return result

"""An item's score distribution for several persons at once. `odds` is exp(theta)."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats
from q3dist.engine.compiling import inline_step
from q3dist.engine.lanes import Lanes, filled, load8, pick, store, total

Reals: TypeAlias = NDArray[Any]  # of the type that `working_type` gives


def working_type(top: int) -> type[np.floating[Any]]:
    """Single precision is twice as fast, but odds**top overflows it beyond seven categories."""
    return np.float32 if top <= 6 else np.float64


def location_limit(top: int, real: type[np.floating[Any]] | None = None) -> float:
    """How far from the items' centre a person can lie before odds**top overflows."""
    return min(20.0, (math.log(np.finfo(real or working_type(top)).max) - 10) / top - 0.4)


@inline_step
def mean_score(weights: Reals, item: int, top: int, odds: Lanes) -> tuple[Lanes, Lanes]:
    """The expected score, and the reciprocal of the categories' total weight."""
    slope = filled(odds, pick(weights, (top, item)))
    norm = slope * odds + pick(weights, (top - 1, item))
    for k in range(top - 2, -1, -1):
        slope = slope * odds + norm
        norm = norm * odds + pick(weights, (k, item))
    scale = 1 / norm
    return slope * odds * scale, scale


@inline_step
def mean_and_variance(weights: Reals, item: int, top: int, odds: Lanes) -> tuple[Lanes, Lanes]:
    """In double precision, which can afford the cancellation that `cumulants` avoids."""
    norm, slope, bend = filled(odds, pick(weights, (top, item))), filled(odds, 0), filled(odds, 0)
    for k in range(top - 1, -1, -1):
        bend, slope = bend * odds + slope, slope * odds + norm
        norm = norm * odds + pick(weights, (k, item))
    scale = odds / norm
    mean = slope * scale
    return mean, 2 * bend * odds * scale + mean * (1 - mean)


@inline_step
def store_powers(powers: Floats, at: int, odds: Lanes) -> None:
    power = filled(odds, 1)
    for k in range(len(powers)):
        store(powers, (k, at), power)
        power *= odds


@inline_step
def store_expected(
    weights: Floats, item: int, top: int, powers: Floats, shares: Floats, size: int, into: Floats
) -> None:
    """An item's expected counts. `shares`: the persons at each location, over its total weight."""
    for k in range(top + 1):
        added = filled(load8(shares, 0), 0)
        for at in range(0, size, 8):
            added += load8(shares, at) * load8(powers, (k, at))
        into[k, item] = pick(weights, (k, item)) * total(added)


@inline_step
def cumulants(weights: Reals, item: int, top: int, odds: Lanes) -> tuple[Lanes, ...]:
    """The score's first four cumulants."""
    mean, scale = mean_score(weights, item, top, odds)
    if top == 1:
        failure = pick(weights, (0, item)) * scale
        variance = mean * failure
        return mean, variance, variance * (failure - mean), variance * (1 - 6 * variance)
    # Powers are taken about the mean: raw moments would cancel near the top score.
    second = third = fourth = filled(odds, 0)
    for k in range(top, -1, -1):
        deviation = k - mean
        square = deviation * deviation
        term = square * pick(weights, (k, item))
        second = second * odds + term
        third = third * odds + term * deviation
        fourth = fourth * odds + term * square
    variance = second * scale
    return mean, variance, third * scale, fourth * scale - 3 * variance * variance

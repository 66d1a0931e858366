"""How large a dependence is: in logits, and in what it adds to the reliability."""

import math
from typing import NamedTuple

import numpy as np

from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores

_Z95 = 1.959964
_CELLS_AT_ONCE = 2**22


class Dependence(NamedTuple):
    """Andrich and Kreiner's d in logits, with its 95% interval. NaN where it has no estimate."""

    d: float = math.nan
    low: float = math.nan
    high: float = math.nan


def estimate_dependence(
    scores: Scores,
    tops: Ints,
    pair: Ints,
    others: Flags,
    person_of: Ints | None = None,
) -> Dependence:
    """Split the second item by the answer to the first, and compare its thresholds.

    d is the mean over k of half of threshold k after the answer k - 1, less that after k. Each
    difference is estimated by pairwise conditioning: given the second item's sum with one of the
    `others`, it is a log odds ratio in which the trait cancels. Mantel and Haenszel's estimator
    pools those tables, and the variance allows for a person being in many of them.
    """
    first, second = pair
    if tops[first] != tops[second] or not others.any():
        return Dependence()
    rest, halves, influence = scores[:, others], [], np.zeros(len(scores))
    for k in range(1, tops[second] + 1):
        steps = scores[:, [first, second]] - (k - 1)
        rows = np.flatnonzero(((steps == 0) | (steps == 1)).all(axis=1))
        if found := _log_odds_ratio(steps[rows], rest[rows], int(tops.max())):
            halves.append(found[0] / 2)
            influence[rows] += found[1] / 2
    if not halves:
        return Dependence()
    if person_of is not None:
        influence = np.bincount(person_of, influence).astype(float)
    d, error = float(np.mean(halves)), math.sqrt(influence @ influence) / len(halves)
    return Dependence(d, d - _Z95 * error, d + _Z95 * error)


def _log_odds_ratio(steps: Scores, rest: Scores, top: int) -> tuple[float, Floats] | None:
    """Of two 0/1 columns, and each row's influence on it. None if it is not finite."""
    tables = np.arange(rest.shape[1]) * (top + 3)
    sums = np.where(rest == MISSING, top + 2, rest + steps[:, 1:])
    cells = 4 * (tables + sums) + 2 * steps[:, :1] + steps[:, 1:]
    counts = np.bincount(cells.ravel(), None, 4 * (top + 3) * len(tables)).reshape(-1, 4)
    counts[tables + top + 2] = 0
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    products = counts * counts[:, ::-1] / sizes
    agreeing, differing = products[:, :2].sum(axis=0)
    if min(agreeing, differing) == 0:
        return None
    # How each sum falls when one person leaves a cell: a jackknife, which holds in sparse tables.
    left = np.maximum(sizes - 1, 1)
    concordant = np.array([True, False, False, True])
    falls = [
        (products[:, [side]] - (products[:, [side]] * sizes - own * counts[:, ::-1]) / left)
        .ravel()[cells]
        .sum(axis=1)
        / whole
        for side, own, whole in [(0, concordant, agreeing), (1, ~concordant, differing)]
    ]
    influence = falls[0] - falls[1]
    return math.log(agreeing / differing), influence - influence.mean()


def error_inflation(scores: Scores, dependent: Flags) -> float:
    """How many times the total score's error variance exceeds what independent items would give.

    One factor is fitted to the covariances of all other pairs. What the `dependent` pairs share
    beyond it is error, which a reliability that assumes independence counts as true variance.
    """
    items = scores.shape[1]
    both, sums, products = np.zeros((3, items, items))
    step = max(_CELLS_AT_ONCE // items, 1)
    for at in range(0, len(scores), step):
        part = scores[at : at + step]
        answered, values = (part != MISSING).astype(float), np.maximum(part, 0).astype(float)
        both += answered.T @ answered
        sums += values.T @ answered
        products += values.T @ values
    shared = products - sums * sums.T / np.maximum(both, 1)  # covariances times their persons
    linked = np.zeros((items, items), bool)
    linked[np.tril_indices(items, -1)] = dependent
    linked |= linked.T
    plain = ~linked & ~np.eye(items, dtype=bool)
    loadings = np.sqrt(np.diag(shared) / np.diag(both)) / 2
    plain_shared, plain_both = shared * plain, both * plain
    for _ in range(100):
        fitted = plain_shared @ loadings / np.maximum(plain_both @ loadings**2, 1e-12)
        loadings = (loadings + fitted) / 2
    errors = shared - both * np.outer(loadings, loadings)
    return float(1 + max(errors[linked].sum(), 0) / max(np.trace(errors), 1e-12))

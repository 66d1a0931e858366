"""Persons who share their answered items and total score, and the responses expected of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Ints
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import category_chances

_CELLS_AT_ONCE = 2**13
_NEGLIGIBLE = 1e-13


class Spectrum(NamedTuple):
    """The Fourier transform of some groups' total score, ready to be inverted at their totals.

    Given the total, the chance of a cell is the real part of ``weights @ shares``. That of two
    cells of different items is the same sum over the product of their shares. The engine's table
    gives one item given the earlier ones; this gives all pairs as one matrix product.
    """

    rows: Ints
    weights: NDArray[np.complex128]  # (groups, frequencies)
    shares: NDArray[np.complex128]  # (groups, frequencies, cells)


class GivenTotals:
    """One row a group, by pattern and then by rising total. A cell is an item's used category."""

    def __init__(self, fit: RaschFit) -> None:
        groups = fit.groups
        self.fit, self.pattern, self.of_person = fit, groups.pattern, groups.of_person
        self.totals, self.sizes = groups.totals, groups.sizes
        self.answered = fit.layout.answered[groups.pattern]
        self.locations = fit.locations[groups.first]
        self.cells = np.nonzero(np.isfinite(fit.log_weights))  # each cell's item and score
        self.chances = np.empty((len(self.totals), len(self.cells[0])))  # given the total
        for rows, weights, shares in self.spectra():
            self.chances[rows] = (weights[:, None] @ shares)[:, 0].real.clip(0, 1)

    def spectra(self) -> Iterator[Spectrum]:
        """All groups, a few neighbours at a time, which need about the same frequencies."""
        log_weights, (item, score) = self.fit.log_weights, self.cells
        scores, order = np.arange(log_weights.shape[1]), np.argsort(self.locations, kind="stable")
        step = max(_CELLS_AT_ONCE // len(item), 1)
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            answered = self.answered[rows]
            chances = category_chances(log_weights, self.locations[rows])
            # At its own location a group's total is near the mode, so rounding error is small.
            # Totals a whole period away, nine SDs and more, are too rare to alias with it.
            variances = ((chances @ scores**2 - (chances @ scores) ** 2) * answered).sum(axis=1)
            period = int(9 * math.sqrt(abs(variances.max())) + 3 * score.max()) + 8
            period = min(period, int(self.fit.layout.tops.sum()) + 1) | 1
            angles = 2j * np.pi * np.arange(period // 2 + 1) / period
            waves, both_signs = np.exp(np.outer(angles, scores)), np.where(angles == 0, 1, 2)
            transforms = (chances @ waves.T).swapaxes(1, 2)
            transforms = np.where(answered[:, None, :], transforms, 1)
            transforms[transforms == 0] = 1e-30
            weights = transforms.prod(axis=2) * np.exp(-np.outer(self.totals[rows], angles))
            weights *= both_signs / (weights.real @ both_signs)[:, None]
            # In a long test, most frequencies have died out, whichever two items are left out.
            largest = np.abs(weights) / np.abs(transforms).min(axis=2) ** 2
            used = (largest > _NEGLIGIBLE).any(axis=0)
            shares = np.reciprocal(transforms[:, used], dtype=complex).take(item, axis=2)
            shares *= waves[used][:, score]
            shares *= (chances * answered[:, :, None])[:, None, item, score]
            yield Spectrum(rows, weights[:, used], shares)

"""Item fit: the observed against the expected item-restscore gamma (Kreiner, 2011).

The expected table of item by rest score follows from P(item score | total score). So the two gammas
share the totals and the item estimates, and their difference varies far less than gamma does. Its
variance here is that of the linearized difference given the totals, less the part that estimating
the items takes up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erfc, isfinite, nan, sqrt

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.remedies.given_totals import GivenTotals

# With fewer answers outside an item's commonest category, its gamma is far from normal.
_FEWEST_OTHER_ANSWERS = 5


@dataclass(frozen=True)
class RestscoreFit:
    """An item's Goodman-Kruskal gamma with the rest score. NaN where it cannot be tested.

    Attributes
    ----------
    observed, expected
        Above its expectation, the item discriminates more than the model allows.
    error
        The standard error of their difference.
    p_value, p_adjusted
        Two-sided; and multiplied by the number of items tested (Bonferroni).
    """

    item: str
    observed: float
    expected: float
    error: float
    z: float
    p_value: float
    p_adjusted: float


def _gamma(tables: Floats) -> tuple[Floats, Floats]:
    """The gamma of each (item score, rest score) table, and its slope in every count."""

    def lower_in_both(counts: Floats) -> Floats:
        below = counts.cumsum(axis=1) - counts
        return np.asarray(below.cumsum(axis=2) - below)

    def agreeing(counts: Floats) -> Floats:
        return lower_in_both(counts) + lower_in_both(counts[:, ::-1, ::-1])[:, ::-1, ::-1]

    with_it, against_it = agreeing(tables), agreeing(tables[:, ::-1])[:, ::-1]
    concordant = (tables * with_it).sum(axis=(1, 2), keepdims=True)
    discordant = (tables * against_it).sum(axis=(1, 2), keepdims=True)
    pairs = np.where(concordant + discordant > 1e-6, concordant + discordant, np.nan)
    slopes = 4 * (discordant * with_it - concordant * against_it) / pairs**2
    return ((concordant - discordant) / pairs).ravel(), np.nan_to_num(slopes)


class _Tables:
    """Places responses in the items' tables.

    With items unanswered, the rest score is prorated to the whole test. Observed and expected
    tables are prorated alike, so the test holds for any pattern of missing answers.
    """

    def __init__(self, groups: GivenTotals) -> None:
        tops = groups.fit.layout.tops
        self.tops, self.totals, self.reach = tops, groups.totals, groups.answered @ tops
        self.shape = len(tops), int(tops.max()) + 1, int(tops.sum()) + 1
        self.nowhere = int(np.prod(self.shape))  # for persons who answered no other item

    def place(self, group: Ints | slice, item: Ints | int, score: Ints | Scores) -> Ints:
        reach = self.reach[group] - self.tops[item]
        rest = (self.totals[group] - score).clip(0, reach.clip(min=0))
        prorated = np.rint(rest * (self.tops.sum() - self.tops[item]) / reach.clip(min=1))
        places = (item * self.shape[1] + score.astype(np.int64)) * self.shape[2] + prorated
        return np.where(reach > 0, places, self.nowhere).astype(np.int64)

    def gamma(self, counts: Floats) -> tuple[Floats, Floats]:
        gammas, slopes = _gamma(counts[:-1].reshape(self.shape))
        return gammas, np.append(slopes, 0)


def _variances(groups: GivenTotals, tables: _Tables, slopes: Floats) -> Floats:
    """The variance of each linearized gamma that is left after regression on the cell counts."""
    item, score = groups.cells
    firsts, cells = np.flatnonzero(np.diff(item, prepend=-1)), np.arange(len(item))
    numbers = np.arange(len(groups.totals))[:, None]
    together = np.zeros((len(item), len(item)))
    across, within = np.zeros((len(firsts), len(item))), np.zeros(len(item))
    counts, squares = np.zeros(len(item)), np.zeros(len(item))
    for rows, weights, shares in groups.spectra():
        sizes, chances = groups.sizes[rows, None], groups.chances[rows]
        effects = slopes[tables.place(numbers[rows], item, score)]
        effects -= np.add.reduceat(effects * chances, firsts, axis=1)[:, item]
        expected = sizes * chances
        counts += expected.sum(axis=0)
        within += (expected * effects).sum(axis=0)
        squares += (expected * effects**2).sum(axis=0)
        # Only the real parts are needed. The weights' root on both sides makes one symmetric.
        rooted = shares * np.sqrt(sizes * weights)[:, :, None]
        for part, add in (rooted.real.copy(), np.add), (rooted.imag.copy(), np.subtract):
            of_items = np.add.reduceat(part * effects[:, None, :], firsts, axis=2)
            flat = part.reshape(-1, len(item))
            add(together, flat.T @ flat, out=together)
            add(across, of_items.reshape(-1, len(firsts)).T @ flat, out=across)
    # Two cells of one item exclude each other, which the product of shares does not know.
    together[item[:, None] == item] = 0
    together[cells, cells], across[item, cells] = counts, within
    of_cells = (groups.sizes * groups.chances.T) @ groups.chances
    values, axes = np.linalg.eigh(together - of_cells)
    informative = values > 1e-9 * max(values.max(), 1)
    explained = ((across @ axes[:, informative]) ** 2 / values[informative]).sum(axis=1)
    whole = np.add.reduceat(squares, firsts)
    return np.where(whole - explained > 1e-6 * whole + 1e-14, whole - explained, np.nan)


def item_restscore_fit(
    names: Sequence[str], scores: Scores, groups: GivenTotals
) -> tuple[RestscoreFit, ...]:
    """Test every item. The groups' fit is by full conditional ML, as the standard errors assume."""
    tables = _Tables(groups)
    seen, predicted = np.zeros((2, tables.nowhere + 1))
    for position, column in enumerate(scores.T):
        who = column != MISSING
        np.add.at(seen, tables.place(groups.of_person[who], position, column[who]), 1.0)
    for item, score, chances in zip(*groups.cells, groups.chances.T, strict=True):
        np.add.at(predicted, tables.place(slice(None), item, score), groups.sizes * chances)
    (observed, _), (expected, slopes) = tables.gamma(seen), tables.gamma(predicted)
    errors = np.sqrt(_variances(groups, tables, slopes))
    counts = seen[:-1].reshape(tables.shape).sum(axis=2)
    errors[counts.sum(axis=1) - counts.max(axis=1) < _FEWEST_OTHER_ANSWERS] = np.nan
    z_scores = (observed - expected) / errors
    tested = int(np.isfinite(z_scores).sum())
    fits = []
    for name, *row, z in zip(names, observed, expected, errors, z_scores, strict=True):
        p_value = erfc(abs(z) / sqrt(2)) if isfinite(z) else nan
        numbers_of_item = map(float, (*row, z, p_value, np.minimum(p_value * tested, 1)))
        fits.append(RestscoreFit(name, *numbers_of_item))
    return tuple(fits)

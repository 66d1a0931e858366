"""Andersen's (1973) conditional likelihood-ratio test: are the items the same in every group?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, gammaln, xlog1py, xlogy

from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores
from q3dist.engine.fitting import RaschFit, fit_conditional
from q3dist.explanations.labels import Split
from q3dist.remedies.given_totals import GivenTotals

_SMALLEST_SHARE = 0.1  # of the informative persons, on either side of the median score
_LARGE_COUNT = 50


@dataclass(frozen=True)
class ChiSquareTest:
    """A chi-square test. With `df` 0 there is nothing to test, and the rest is NaN."""

    statistic: float
    df: float
    p_value: float

    @classmethod
    def of(cls, statistic: float, df: float) -> "ChiSquareTest":
        if df <= 0:
            return cls(math.nan, 0, math.nan)
        return cls(statistic, df, float(chdtrc(df, statistic)))


@dataclass(frozen=True)
class AndersenTest(ChiSquareTest):
    """The test as eRm makes it, and the test of all items.

    Attributes
    ----------
    split, groups
        What divided the persons, and how many are in each group.
    incomplete
        The items with a category that some group never used.
    left_out
        The items that `statistic`, `df` and `p_value` go without: the incomplete ones, as in eRm.
        If that leaves nothing to test, none is left out, and the three are those of `all_items`.
    all_items
        The test with no item left out. Its `df` is the statistic's mean under the model, allowing
        for rare categories. With plenty of data in every category, it is the usual count.
    """

    split: str
    groups: Mapping[str, int]
    incomplete: tuple[str, ...]
    left_out: tuple[str, ...]
    all_items: ChiSquareTest


def median_split(groups: GivenTotals) -> Split:
    """Above the median score or not, among the persons who answered the same items.

    A floor, a ceiling or scattered missing answers can leave one side nearly empty. Then the
    persons between the extremes are halved by their estimated location.
    """
    tops = groups.fit.layout.tops
    totals = np.repeat(groups.totals, groups.sizes)
    sizes = np.bincount(groups.pattern, groups.sizes).astype(np.int64)
    starts = np.cumsum(sizes) - sizes
    medians = (totals[starts + (sizes - 1) // 2] + totals[starts + sizes // 2]) / 2
    by, high = "median score", groups.totals > medians[groups.pattern]
    informative = groups.sizes * ((groups.totals > 0) & (groups.totals < groups.answered @ tops))
    if min(informative[high].sum(), informative[~high].sum()) < _SMALLEST_SHARE * informative.sum():
        locations, rank = np.unique(groups.locations.round(4), return_inverse=True)
        up_to = np.bincount(rank, informative, len(locations)).cumsum()
        by, high = "median location", rank > np.abs(up_to - up_to[-1] / 2).argmin()
    return Split(by, ("low", "high"), high[groups.of_person].astype(np.int64))


def _maximum(scores: Scores, tops: Ints, fit: RaschFit | None = None) -> tuple[float, int]:
    """The conditional log-likelihood's maximum, and the number of parameters identified."""
    if fit is None:
        asked = (scores != MISSING).any(axis=0)
        scores = scores[(scores != MISSING).sum(axis=1) > 1][:, asked]
        if not len(scores):
            return 0.0, 0
        fit = fit_conditional(np.ascontiguousarray(scores), tops[asked])
    return fit.log_likelihood, fit.n_parameters


def _ratio(parts: Sequence[Scores], tops: Ints, whole: RaschFit | None) -> ChiSquareTest:
    together, shared = _maximum(np.concatenate(parts), tops, whole)
    apart, separate = zip(*(_maximum(part, tops) for part in parts), strict=True)
    return ChiSquareTest.of(max(2 * (sum(apart) - together), 0.0), sum(separate) - shared)


def _mean_deviance(expected: Floats) -> Floats:
    """Each count's mean share, 2 x log(x / expected), in the likelihood ratio.

    `expected` is (groups, categories). Given a category's total, a group's count is binomial.
    """
    totals = np.broadcast_to(np.rint(expected.sum(axis=0)), expected.shape)
    shares = expected / expected.sum(axis=0).clip(min=1e-300)
    present = (shares > 0) & (totals > 0)
    means = np.where(present, 1 - shares, 0)
    small = present & (expected < _LARGE_COUNT) & (shares < 1)
    n, share = totals[small][:, None], shares[small][:, None]
    x = np.arange(1, 3 * _LARGE_COUNT)
    others = (n - x).clip(min=0)
    ways = gammaln(n + 1) - gammaln(x + 1) - gammaln(others + 1)
    chances = np.exp(ways + xlogy(x, share) + xlog1py(others, -share)) * (x <= n)
    means[small] = (chances * 2 * x * np.log(x / (n * share))).sum(axis=1)
    return means


def _mean_statistic(groups: GivenTotals, split: Split) -> float:
    """The mean of the likelihood ratio under the model.

    A well-filled category adds 1 for each further group, as in the usual degrees of freedom. One
    that a group expects a few times adds more, and one that it hardly ever uses adds less.
    """
    members = np.zeros((len(split.labels) + 1, len(groups.sizes)))  # the last row is in no group
    np.add.at(members, (split.of_person, groups.of_person), 1.0)
    undecided = (groups.chances > 1e-9) & (groups.chances < 1 - 1e-9)
    expected = members[:-1] @ (groups.chances * undecided)
    asked = np.zeros((groups.answered.shape[1], len(split.labels)), bool)
    np.logical_or.at(asked, groups.cells[0], expected.T > 0)
    # In each group, an item's number of answers is fixed, and so is the sum of the scores.
    fixed = (asked.sum(axis=1) - 1).clip(min=0).sum() + asked.any(axis=0).sum() - 1
    return float(_mean_deviance(expected).sum() - fixed)


def _categories_used(scores: Scores, tops: Ints) -> Flags:
    return np.array([(scores == score).any(axis=0) for score in range(tops.max() + 1)])


def andersen_test(
    names: Sequence[str], scores: Scores, groups: GivenTotals, split: Split
) -> AndersenTest:
    """Compare the parts of the split. The score groups' fit is by full conditional ML."""
    tops = groups.fit.layout.tops
    by_label = {label: scores[split.of_person == at] for at, label in enumerate(split.labels)}
    parts = [part for part in by_label.values() if len(part)] or [scores]
    used = np.array([_categories_used(part, tops) for part in parts])
    incomplete = (used != used.any(axis=0)).any(axis=(0, 1))
    incomplete_names = tuple(name for name, gap in zip(names, incomplete, strict=True) if gap)
    test = all_items = _ratio(parts, tops, groups.fit if (split.of_person >= 0).all() else None)
    if test.df:
        all_items = ChiSquareTest.of(test.statistic, _mean_statistic(groups, split))
    if incomplete.any():
        reduced = _ratio([part[:, ~incomplete] for part in parts], tops[~incomplete], None)
        test = reduced if reduced.df else all_items
    return AndersenTest(
        **vars(test),
        split=split.by,
        groups={label: len(part) for label, part in by_label.items()},
        incomplete=incomplete_names,
        left_out=() if test is all_items else incomplete_names,
        all_items=all_items,
    )

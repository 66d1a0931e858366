"""Items that differ in discrimination, or between groups, but are locally independent.

A dependent pair would pull the slopes toward itself. So pairs can be absorbed: the likelihood is
then a sum over subsets of the items, none of which holds both items of such a pair. That is right
whatever form the dependence has, and each item keeps the curve that it has on its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores, Singles, distinct_rows, places_in
from q3dist.explanations.marginal import NODES, SlopeLikelihood
from q3dist.explanations.quasi_newton import maximize
from q3dist.null.absorbing import content_order

FEWEST_TOGETHER = 3  # items; fewer do not identify their slopes
_COVERINGS = 8
# One item's information ignores the other items' errors, and in Rasch data runs low by this much.
_UNDERSTATED = 1.25
_ROWS_WANTED = 3_000  # beyond this, each person serves only two of the subsets


@dataclass(frozen=True, eq=False)
class SlopeFit:
    """P(k) is proportional to exp(k (slope x theta + shift) + log-weight k), theta among `NODES`.

    Attributes
    ----------
    log_weights
        (items, categories); -inf for a category that nobody used.
    shifts
        (groups, items); one row of zeros without groups.
    slope_errors, shift_errors
        Rough standard errors, which serve only to choose the items worth naming.
    posteriors
        (persons, nodes), in the order of the data.
    subsets
        (subsets, items): the sets of items whose likelihoods were added.
    """

    log_weights: Floats
    slopes: Floats
    slope_errors: Floats
    shifts: Floats
    shift_errors: Floats
    posteriors: Singles
    group_of: Ints
    subsets: Flags

    @property
    def nodes(self) -> Floats:
        return NODES

    @property
    def chances(self) -> Floats:
        """The trait's distribution over the nodes."""
        return np.asarray(self.posteriors.mean(axis=0, dtype=float))

    @property
    def slopes_differ(self) -> bool:
        """By Cochran's Q, at about the 5% level."""
        return _differ(self.slopes[:, None], self.slope_errors[:, None], len(self.slopes) - 1)

    def differ_among(self, items: Flags) -> bool:
        """Whether these items may misfit: their slopes differ, or the fit has groups."""
        return len(self.shifts) > 1 or _differ(
            self.slopes[items, None], self.slope_errors[items, None], max(items.sum() - 1, 1)
        )

    def clustered(self, design_effect: float) -> "SlopeFit":
        """The same with the errors of rows that are not independent."""
        wider = design_effect**0.5
        return replace(
            self, slope_errors=self.slope_errors * wider, shift_errors=self.shift_errors * wider
        )

    @property
    def groups_differ(self) -> bool:
        """Likewise, whether the items' shifts differ by more than a change in the trait."""
        weights = self.shift_errors**-2 * self.slopes
        trait = (weights * self.shifts).sum(axis=1) / (weights @ self.slopes)
        df = (len(self.shifts) - 1) * (len(self.slopes) - 1)
        return _differ(self.shifts - np.outer(trait, self.slopes), self.shift_errors, df)

    def group_contrasts(self) -> tuple[Floats, Floats]:
        """[a, b, item]: logits by which it is easier for group a than for b, and their errors.

        The median item is taken to be the same for both.
        """
        logits = self.shifts[:, None] - self.shifts
        slopes = np.where(np.abs(self.slopes) > 1e-3, self.slopes, 1e-3)
        trait = np.median(logits / slopes, axis=2, keepdims=True)
        return logits - trait * slopes, np.hypot(self.shift_errors[:, None], self.shift_errors)


def _differ(estimates: Floats, errors: Floats, df: int) -> bool:
    """Whether the rows differ. The quantile of chi-square is Wilson and Hilferty's."""
    weights = errors**-2
    spread = (weights * (estimates - np.average(estimates, 0, weights)) ** 2).sum()
    return bool(spread > df * (1 - 2 / (9 * df) + 1.645 * np.sqrt(2 / (9 * df))) ** 3)


def pairs_within(groups: Sequence[Sequence[int]]) -> Ints:
    """The (pairs, 2) pairs inside groups of items, for `fit_slopes`."""
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    return np.array(pairs, np.int64).reshape(-1, 2)


def fit_slopes(
    scores: Scores, tops: Ints, absorbed: Ints, group_of: Ints | None = None
) -> SlopeFit:
    """Fit by marginal ML. `absorbed` is (pairs, 2), the most important first."""
    persons, items = scores.shape
    group_of = np.zeros(persons, np.int64) if group_of is None else group_of
    order = content_order(scores, group_of)
    coverings = _coverings(items, absorbed)
    subsets = np.concatenate(coverings)
    copies = min(len(coverings[0]), max(_ROWS_WANTED // persons, 2))
    rows = order.repeat(copies)
    stacked = np.where(subsets[np.arange(len(rows)) % len(subsets)], scores[rows], np.int8(MISSING))
    used = np.column_stack([(scores == k).any(axis=0) for k in range(tops.max() + 1)])
    first, alike = distinct_rows(np.column_stack([group_of[rows].astype(np.int8), stacked]))
    weights = np.bincount(alike) / copies
    likelihood = SlopeLikelihood(stacked[first], group_of[rows[first]], weights, used)
    parameters = maximize(likelihood, likelihood.start())

    of_items, width = likelihood.split(parameters)[0], used.shape[1]
    posteriors = likelihood.posteriors(parameters)
    means, squares = (posteriors @ NODES)[alike], (posteriors @ NODES**2)[alike]
    reliability = max(means.var() / (squares.mean() - means.mean() ** 2), 0.05)
    of_persons = alike.reshape(persons, copies)[places_in(order)]
    # An item that is left out of some copies was still answered by all of their persons.
    answers = np.minimum((scores != MISSING).sum(axis=0), seen := (stacked != MISSING).sum(axis=0))
    restored = copies * np.maximum(answers, 1) / np.maximum(seen, 1)
    information = likelihood.item_information(parameters) * restored[:, None, None]
    grouped = of_items.shape[1] > width + 1
    of_shifts = np.diagonal(information, axis1=1, axis2=2)[:, width + 1 :].T
    return SlopeFit(
        log_weights=np.where(used, of_items[:, :width], -np.inf),
        slopes=of_items[:, width],
        slope_errors=_UNDERSTATED
        * np.sqrt(np.linalg.inv(information)[:, width, width] / reliability),
        shifts=of_items[:, width + 1 :].T if grouped else np.zeros((1, items)),
        shift_errors=of_shifts**-0.5 if grouped else np.zeros((1, items)),
        posteriors=np.ascontiguousarray(posteriors)[of_persons.T].mean(axis=0),
        group_of=group_of,
        subsets=subsets,
    )


def _coverings(items: int, absorbed: Ints) -> list[Flags]:
    """Renumbering the items gives each one other partners, which steadies its slope."""
    rng = np.random.default_rng(0)
    others = _COVERINGS - 1 if len(absorbed) > 1 else 0
    numberings = [np.arange(items), *(rng.permutation(items) for _ in range(others))]
    return [_subsets(items, new[absorbed])[:, new] for new in numberings]


def _subsets(items: int, absorbed: Ints) -> Flags:
    """(subsets, items). The last pairs are given up until every subset identifies its slopes."""
    while (subsets := _keeping_apart(items, absorbed)).sum(axis=1).min() < FEWEST_TOGETHER:
        if len(absorbed) == 0:
            break
        absorbed = absorbed[: len(absorbed) * 9 // 10]
    return subsets


def _keeping_apart(items: int, pairs: Ints) -> Flags:
    """Subsets that cover the items, each as large as it can be without holding a pair."""
    linked = np.zeros((items, items), bool)
    linked[pairs[:, 0], pairs[:, 1]] = linked[pairs[:, 1], pairs[:, 0]] = True
    links, times, subsets = linked.sum(axis=1), np.zeros(items, np.int64), []
    linking = np.flatnonzero(links)
    while not times.all():
        subset = links == 0
        for item in linking[np.lexsort((-links[linking], times[linking]))]:
            subset[item] = not (linked[item] & subset).any()
        times += subset
        subsets.append(subset)
    return np.array(subsets)

"""Merging step by step, the strongest pairs first, until nothing of consequence is left."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.errors import InputError
from q3dist.remedies.repairs import Repair, merging, unchanged
from q3dist.responses.model import Responses

# Summing adds up tiny correlations, until whole facets seem dependent. So a sum is of consequence
# only if its parts were: their excess Q3 in the original scale, on average or in one pair.
MEAN_EXCESS, LARGEST_EXCESS = 0.1, 0.2


@dataclass(frozen=True)
class Merger:
    """Two items or sums that a step joined.

    Attributes
    ----------
    q3, excess
        Their residual correlation before the step, and how far that was above its null median.
    reliability
        The scale's, after the whole step.
    """

    step: int
    items: tuple[str, str]
    q3: float
    excess: float
    reliability: float


def excess_matrix(analysis: Analysis) -> Floats:
    """Each pair's Q3 less its null median, as a square matrix."""
    matrix = np.full((len(analysis.items),) * 2, np.nan)
    first, second = analysis.pairs.positions.T
    matrix[first, second] = matrix[second, first] = analysis.pairs.columns["excess"]
    return matrix


def of_consequence(analysis: Analysis, repair: Repair, original_excess: Floats) -> list[Pair]:
    """The flagged pairs of a version of the scale that are worth a repair, the largest first."""
    members = dict(zip(repair.items, repair.members, strict=True))

    def matters(pair: Pair) -> bool:
        across = original_excess[np.ix_(*(members[item] for item in pair.items))]
        return bool(
            across.size == 1
            or np.nanmean(across) >= MEAN_EXCESS
            or np.nanmax(across) >= LARGEST_EXCESS
        )

    pairs = [pair for pair in analysis.flagged if not pair.trivial and matters(pair)]
    return sorted(pairs, key=lambda pair: -pair.excess)


def _next_pairs(pairs: list[Pair], repair: Repair, responses: Responses) -> list[Pair]:
    """The pairs that are the strongest of both their items, as far as the limits allow."""
    tops = dict(zip(repair.items, repair.max_scores(responses).tolist(), strict=True))
    chosen, taken = [], set[str]()
    for pair in pairs:
        if sum(tops[item] for item in pair.items) < limits.MAX_CATEGORIES:
            chosen += [pair] * taken.isdisjoint(pair.items)
            taken.update(pair.items)
    return chosen[: len(repair.items) - limits.MIN_ITEMS]


def merge_stepwise(
    responses: Responses, analyze: Callable[[Repair], Analysis]
) -> tuple[Repair, list[Merger]]:
    """The merged scale, and how it came about. If no step is possible, the first one refused."""
    repair = unchanged(responses.items)
    excess, mergers = excess_matrix(analyze(repair)), list[Merger]()
    while pairs := of_consequence(analyze(repair), repair, excess):
        chosen = _next_pairs(pairs, repair, responses) or pairs[:1]
        members = dict(zip(repair.items, repair.members, strict=True))
        joined = [members[pair.items[0]] + members[pair.items[1]] for pair in chosen]
        further = merging(responses, [*repair.members, *joined])
        try:
            reliability = analyze(further).precision.persons.reliability
        except InputError:
            return (repair if mergers else further), mergers
        repair, step = further, mergers[-1].step + 1 if mergers else 1
        mergers += [Merger(step, pair.items, pair.q3, pair.excess, reliability) for pair in chosen]
    return repair, mergers

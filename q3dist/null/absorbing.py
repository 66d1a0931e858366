"""A generator that keeps the dependence inside given groups of items, and no other."""

from collections.abc import Sequence

import numpy as np

from q3dist import limits
from q3dist.arrays import MISSING, Flags, Ints, Scores, distinct_rows, row_keys
from q3dist.engine.fitting import RaschFit, fit_identified
from q3dist.engine.generators import GivenScores
from q3dist.engine.layout import make_layout, run_starts, sort_persons
from q3dist.engine.parameters import for_kernels
from q3dist.engine.redraw import Units
from q3dist.method import Q3Method

_FEWEST_DONORS = 20


def content_order(scores: Scores, group_of: Ints | None = None) -> Ints:
    """An order of the rows, by group, that does not depend on their order in the file."""
    order = np.argsort(row_keys(scores))
    return order if group_of is None else order[np.argsort(group_of[order], kind="stable")]


def _sum_units(scores: Scores, tops: Ints, group: Ints) -> list[tuple[Ints, Flags]]:
    """One unit for each subset of the group that enough persons answered, with those persons."""
    answered = scores[:, group] != MISSING
    first, subset_of = distinct_rows(answered)
    sizes = np.bincount(subset_of)
    return [
        (group[subset], subset_of == number)
        for number, subset in enumerate(answered[first])
        if sizes[number] >= _FEWEST_DONORS and 0 < tops[group[subset]].sum() < limits.MAX_CATEGORIES
    ]


def absorbing_generator(
    scores: Scores, fit: RaschFit, held: Ints, groups: Sequence[Ints] = ()
) -> GivenScores:
    """Redraw the responses given the scores, but for those to the `held` items.

    A group's sum is drawn as one item, and split as in a person with that sum. Subsets of a group
    that few persons answered are held too.
    """
    tops = fit.generating.layout.tops
    scores = scores.take(content_order(scores), axis=0)
    layout, order = sort_persons(scores, tops)
    scores = scores.take(order, axis=0)
    free = np.setdiff1d(np.arange(len(tops)), np.concatenate([held, *groups]))
    sums = [unit for group in groups for unit in _sum_units(scores, tops, group)]
    members = [*free[:, None], *(items for items, _ in sums)]
    unit_tops = np.array([tops[items].sum() for items in members])
    summed = [np.where(who, scores[:, items].sum(axis=1), MISSING) for items, who in sums]
    unit_scores = np.column_stack([scores[:, free], *summed]).astype(np.int8)

    donor_start = np.full((len(members), unit_tops.max() + 2), -1)
    donors = np.zeros((sum(who.sum() for _, who in sums), max(map(len, members))), np.int8)
    filled = 0
    for unit, (items, who) in enumerate(sums, start=len(free)):
        own_sums = unit_scores[who, unit]
        by_sum = np.argsort(own_sums, kind="stable")
        donors[filled : filled + len(by_sum), : len(items)] = scores[who][:, items][by_sum]
        donor_start[unit] = filled + run_starts(np.bincount(own_sums, None, unit_tops.max() + 1))
        filled += len(by_sum)

    answered = unit_scores[layout.pattern_start[:-1]] != MISSING
    units = Units(
        layout=make_layout(unit_tops, answered, np.diff(layout.pattern_start)),
        log_weights=for_kernels(fit_identified(unit_scores, unit_tops, Q3Method()).log_weights),
        totals=unit_scores.sum(axis=1, where=unit_scores > 0, dtype=np.int16),
        members=np.concatenate(members),
        member_start=run_starts(np.array([len(items) for items in members])),
        donor_start=donor_start,
        donors=donors,
    )
    return GivenScores(layout, fit.generating.log_weights, units, scores)

"""Telling real dependence from the flags that misfit, or dependence elsewhere, raises.

Dependence between some items shifts the Q3 of all the others. So the strongest flagged pairs are
absorbed into the generator and the rest are tested again, in rounds. In every round, each Q3 is
first lowered by what misfit adds to it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints
from q3dist.diagnostics.findings import DISCRIMINATION, GROUP, OTHER_PAIRS
from q3dist.diagnostics.misfit import Misfit, Shift
from q3dist.diagnostics.sample import Sample
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.pairs import Bootstrap, bootstrap_pairs

MOST_ROUNDS, _HURRIED_ROUNDS = 6, 3
# A pair induces at most about this share of its own studentized value in another, plus noise.
_INDUCED_SHARE, _NOISE = 0.35, 3.0
# Given their own total, fewer items than this leave nothing to test.
_FEWEST_FREE = 4
_BEYOND_ALPHA = 100  # replicates; a retest only has to tell on which side of alpha it is


class Confirmation(NamedTuple):
    confirmed: Flags
    p_values: Floats  # of each pair's last retest; NaN if it had none
    explained_by: NDArray[Any]  # a word, or None
    rounds: int

    @classmethod
    def skipped(cls, flagged: Flags) -> "Confirmation":
        return cls(flagged, np.full(len(flagged), np.nan), np.full(len(flagged), None), 0)


def retest_replicates(replicates: int, alpha: float) -> int:
    return min(replicates, max(math.ceil(_BEYOND_ALPHA / alpha) - 1, replicates // 10))


def _safe_to_absorb(standing: Flags, strength: Floats, rounds_left: int) -> Ints:
    """The strongest pair, those too strong for it to induce, and at the end enough to finish."""
    pairs = np.flatnonzero(standing)
    pairs = pairs[np.argsort(-strength[pairs], kind="stable")]
    beyond_doubt = np.sum(strength[pairs] >= _INDUCED_SHARE * strength[pairs[0]] + _NOISE)
    to_finish = -(-len(pairs) // (rounds_left + 1)) if rounds_left < _HURRIED_ROUNDS else 1
    return pairs[: max(beyond_doubt, to_finish)]


def _retests(bootstrap: Bootstrap, shift: Shift) -> Floats:
    """Each pair's p-value less the shift, its distance from the null, and the shift itself."""
    return np.array([shift.retest(bootstrap), bootstrap.distances, shift.rise, shift.widths])


def confirm_flags(sample: Sample, first: Bootstrap, misfit: Misfit, alpha: float) -> Confirmation:
    """Confirm or explain the pairs that the first bootstrap flagged. No new pair is flagged."""
    flagged, shift = first.p_adjusted <= alpha, misfit.in_all
    if not flagged.any():
        return Confirmation.skipped(flagged)
    last = _retests(first, shift)
    unsettled, latest, rounds = flagged, first, 0
    group_of = np.arange(sample.scores.shape[1])
    while (standing := unsettled & (last[0] <= alpha) & ~np.isnan(latest.distances)).any():
        strength = first.studentized_less(shift.rise) + latest.studentized_less(last[2])
        for pair in _safe_to_absorb(standing, strength / 2, MOST_ROUNDS - rounds):
            earlier, later = group_of[sample.pair_items[pair]]
            group_of[group_of == later] = earlier
        unsettled = flagged & np.not_equal(*group_of[sample.pair_items.T])
        if rounds == MOST_ROUNDS or not unsettled.any():
            break
        if not (plan := _plan_round(sample, group_of, unsettled, standing)):
            break
        rounds += 1
        label = f"Confirming, round {rounds}"
        generator = absorbing_generator(sample.scores, sample.fit, plan.held, plan.groups)
        run = sample.run(generator, rounds, retest_replicates(sample.sampling.replicates, alpha))
        latest = bootstrap_pairs(
            run,
            sample.fit.q3,
            sample.fit.item_totals,
            sample.map_blocks,
            family=plan.family,
            label=label,
        )
        retests = _retests(latest, shift.absorbing(plan.held, plan.groups, unsettled, label))
        last = np.where(unsettled & ~np.isnan(latest.distances), retests, last)
    p_values, distances, rise, widths = last
    confirmed = flagged & (p_values <= alpha)
    # A flag that is gone is put down to whatever took the most from it.
    slopes = misfit.by_slopes
    by_misfit = rise + distances * (1 - 1 / widths)
    group_decides = (slopes.retest(first) <= alpha) & (shift.retest(first) > alpha)
    by_group = group_decides | (shift.rise > 2 * slopes.rise)
    reasons = np.where(first.distances - distances > by_misfit, 0, 1 + by_group)
    explained_by = np.full(len(flagged), None)
    gone = flagged & ~confirmed
    explained_by[gone] = np.array([OTHER_PAIRS, DISCRIMINATION, GROUP], object)[reasons[gone]]
    return Confirmation(confirmed, np.where(flagged, p_values, np.nan), explained_by, rounds)


class _Round(NamedTuple):
    held: Ints
    groups: list[Ints]  # of items whose sum is drawn
    family: Flags  # the pairs that are tested together


def _plan_round(sample: Sample, group_of: Ints, unsettled: Flags, standing: Flags) -> _Round | None:
    """Keep the dependence inside the groups. None if nothing is then left to redraw."""
    filtering = np.isin(group_of, group_of[sample.filters.questions])
    free = (np.bincount(group_of)[group_of] == 1) & ~filtering
    free_items = free[sample.pair_items].sum(axis=1)
    both_filter = sample.pairs_among(sample.filters.questions)  # these are drawn on their own
    # Holding the groups' responses is exact whatever their dependence, but cannot test a pair
    # that links two groups. Drawing their sums can.
    links_groups = unsettled & standing & (free_items == 0) & ~both_filter
    hold = free.sum() >= _FEWEST_FREE and not links_groups.any()
    held = ~free if hold else filtering
    if len(np.unique(group_of[~held])) < 2:
        return None
    groups = [np.flatnonzero(group_of == group) for group in np.unique(group_of[~held & ~free])]
    drawn = ~held[sample.pair_items].all(axis=1) | (both_filter & sample.testable)
    # Dependence lowers the pairs between held and free items, so only flagged ones compete.
    apart = np.not_equal(*group_of[sample.pair_items.T])
    family = drawn & ((free_items == 2) | unsettled if hold else apart)
    return _Round(np.flatnonzero(held), groups, family)

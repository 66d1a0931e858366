"""Telling real dependence from the flags that it induces in other pairs.

Dependence between some items shifts the Q3 of all the others. So the strongest flagged pairs are
absorbed into the generator and the rest are tested again, in rounds.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.engine.fitting import RaschFit
from q3dist.method import Sampling
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.blocks import BlockMapper
from q3dist.null.pairs import Bootstrap, bootstrap_pairs
from q3dist.null.runs import Run

MOST_ROUNDS, _HURRIED_ROUNDS = 6, 3
# A pair induces at most about this share of its own studentized value in another, plus noise.
_INDUCED_SHARE, _NOISE = 0.35, 3.0
# Given their own total, fewer items than this leave nothing to test.
_FEWEST_FREE = 4


class Confirmation(NamedTuple):
    confirmed: Flags
    p_values: Floats  # of each pair's last retest; NaN if it had none
    rounds: int


def _safe_to_absorb(standing: Flags, strength: Floats, rounds_left: int) -> Ints:
    """The strongest pair, those too strong for it to induce, and at the end enough to finish."""
    pairs = np.flatnonzero(standing)
    pairs = pairs[np.argsort(-strength[pairs], kind="stable")]
    beyond_doubt = np.sum(strength[pairs] >= _INDUCED_SHARE * strength[pairs[0]] + _NOISE)
    to_finish = -(-len(pairs) // (rounds_left + 1)) if rounds_left < _HURRIED_ROUNDS else 1
    return pairs[: max(beyond_doubt, to_finish)]


def confirm_flags(
    scores: Scores,
    fit: RaschFit,
    filter_items: Ints,
    first: Bootstrap,
    alpha: float,
    map_blocks: BlockMapper,
) -> Confirmation:
    """Confirm or drop the pairs that the first bootstrap flagged. No new pair is flagged."""
    items, null = scores.shape[1], first.null
    rows, columns = np.tril_indices(items, -1)
    flagged = first.p_adjusted <= alpha
    unsettled, p_values = flagged, np.full(len(flagged), np.nan)
    group_of, latest, rounds = np.arange(items), first, 0
    while (standing := unsettled & (latest.p_adjusted <= alpha)).any():
        strength = (first.studentized + latest.studentized) / 2
        for pair in _safe_to_absorb(standing, strength, MOST_ROUNDS - rounds):
            group_of[group_of == group_of[rows[pair]]] = group_of[columns[pair]]
        apart = group_of[rows] != group_of[columns]
        unsettled = flagged & apart
        if rounds == MOST_ROUNDS or not unsettled.any():
            break
        sizes = np.bincount(group_of)
        filtering = np.isin(group_of, group_of[filter_items])
        free = (sizes[group_of] == 1) & ~filtering
        # Holding the groups' responses is exact whatever their dependence, but cannot test a pair
        # that links two groups. Drawing their sums can.
        links_groups = unsettled & ~free[rows] & ~free[columns] & (latest.p_adjusted <= alpha)
        hold = free.sum() >= _FEWEST_FREE and not links_groups.any()
        held = ~free if hold else filtering
        if len(np.unique(group_of[~held])) < 2:  # nothing is left to redraw, or to retest
            unsettled = unsettled & (latest.p_adjusted > alpha)
            break
        groups = [np.flatnonzero(group_of == group) for group in np.unique(group_of[~held & ~free])]
        generator = absorbing_generator(scores, fit, np.flatnonzero(held), groups)
        rounds += 1
        latest = bootstrap_pairs(
            Run.of(generator, fit.method, Sampling(null.replicates, null.seed), key=(rounds,)),
            fit.q3,
            fit.item_totals,
            map_blocks,
            family=_family(unsettled, free[rows], free[columns]) if hold else apart,
            label=f"Confirming, round {rounds}",
        )
        retested = unsettled & ~np.isnan(latest.p_adjusted)
        p_values[retested] = latest.p_adjusted[retested]
    return Confirmation(flagged & ~unsettled, p_values, rounds)


def _family(unsettled: Flags, first_free: Flags, second_free: Flags) -> Flags:
    """Dependence lowers the pairs between held and free items, so only flagged ones compete."""
    return (first_free & second_free) | (unsettled & (first_free | second_free))

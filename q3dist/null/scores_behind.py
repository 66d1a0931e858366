"""The total scores behind a table of person estimates.

In the Rasch model each estimate is a function of the score alone, so it can be turned back.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Final

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.parameters import category_chances, log_weights_from
from q3dist.errors import InputError, Setting
from q3dist.formats.estimates.persons import PersonTable

MOST_MISSING: Final = 0.1  # beyond this share, it matters which answers are missing
_NODES: Final = 1201
_NEAR: Final = 0.1  # score points from a whole number: a fifth of all locations are, by chance
_SHARE_NEAR: Final = 0.6
_MOST_BIASED: Final = 100  # items: with more, joint ML is off by under 1%


def expected_scores(thresholds: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Locations that cover the scale, and each item's expected score there, (locations, items)."""
    pooled = np.concatenate(thresholds)
    nodes = np.linspace(pooled.min() - 9, pooled.max() + 9, _NODES)
    chances = category_chances(log_weights_from(thresholds), nodes)
    return nodes, chances @ np.arange(chances.shape[2])


def without_joint_bias(thresholds: list[Floats], scores: Ints) -> list[Floats]:
    """The conditional ML thresholds of the data whose joint ML thresholds are given.

    Joint ML spreads thresholds too far. But it reproduces how often each category was chosen, and
    those counts and the scores are all that conditional ML needs.
    """
    top = sum(map(len, thresholds))
    inner, sizes = np.unique(scores[(scores > 0) & (scores < top)], return_counts=True)
    if len(thresholds) > _MOST_BIASED or not len(inner):
        return thresholds
    nodes, by_item = expected_scores(thresholds)
    locations = np.interp(inner, by_item.sum(axis=1), nodes)
    chances = category_chances(log_weights_from(thresholds), locations)
    counts = [sizes @ chances[:, item, : len(x) + 1] for item, x in enumerate(thresholds)]
    weights = [each / each.sum() for each in counts]
    with np.errstate(all="ignore"):
        for _ in range(500):  # proportional fitting, damped since all items move at once
            before = list(accumulate(weights, np.convolve, initial=np.ones(1)))
            after = np.zeros(top + 1)
            after[inner] = sizes / before[-1][inner]
            ratios = []
            for weight, count, sums in zip(
                weights[::-1], counts[::-1], before[-2::-1], strict=True
            ):
                ratios.append(count / (weight * np.correlate(after, sums)))
                after = np.correlate(after, weight)
            weights = [x * ratio**0.7 for x, ratio in zip(weights, ratios[::-1], strict=True)]
            if not np.abs(np.concatenate(ratios) - 1).max() > 1e-4:
                break
        steps = [-np.diff(np.log(weight)) for weight in weights]
    shift = np.concatenate(thresholds).mean() - np.concatenate(steps).mean()
    # The sums underflow only for hundreds of score points, where the bias is slight too.
    return [each + shift for each in steps] if np.isfinite(shift) else thresholds


def _implied_scores(thresholds: Sequence[Floats], locations: Floats) -> list[Floats]:
    """The scores on all items that would give these locations as ML, WLE and EAP estimates."""
    nodes, by_item = expected_scores(thresholds)
    expected, step = by_item.sum(axis=1), nodes[1] - nodes[0]
    information = np.gradient(expected, step)
    warm = expected - np.gradient(np.log(information), step) / 2
    implied = [np.interp(locations, nodes, curve) for curve in (expected, warm)]

    # At the marginal ML fit the trait has the EAPs' mean, and their variance plus the posterior's.
    scores = np.arange(sum(map(len, thresholds)) + 1)
    log_likelihood = scores[:, None] * nodes - step * (np.cumsum(expected) - expected / 2)
    variance = locations.var() + 0.5
    for _ in range(60):
        log_posterior = log_likelihood - (nodes - locations.mean()) ** 2 / (2 * variance)
        posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        means, squares = (posterior @ nodes**power / posterior.sum(axis=1) for power in (1, 2))
        last = variance
        variance = locations.var() + np.interp(locations, means, squares - means**2).mean()
        if abs(variance - last) < 1e-4 or variance < step**2:
            break
    return [*implied, np.interp(locations, means, scores)]


def scores_behind(thresholds: Sequence[Floats], persons: PersonTable) -> tuple[Ints, Ints] | None:
    """Each person's score on all items, and number of answers. None for any other locations.

    Someone who skipped items gets the score that goes with their location.
    """
    items, top = len(thresholds), sum(map(len, thresholds))
    counts = np.full(len(persons.locations), items)
    if persons.answered is not None:
        whole = max(persons.answered.max(), items)
        counts = np.rint(items * persons.answered / whole).astype(np.int64).clip(1)
    if (missing := 1 - counts.mean() / items) > MOST_MISSING:
        raise InputError(
            Setting("persons"),
            f": {missing:.0%} of the answers are missing, and the table does not say which. "
            "Give the responses to `q3dist analyze`.",
        )
    implied = _implied_scores(thresholds, persons.locations)
    if persons.scores is not None:
        is_complete = counts == counts.max()
        scores = _given_scores(persons, persons.scores, implied, is_complete, items, top)
        return np.rint(scores).astype(np.int64).clip(0, top), counts

    def misses(scores: Floats) -> Floats:
        """Programs place extreme persons by rules of their own."""
        return np.abs(scores - np.rint(scores)) * ((scores > 0.5) & (scores < top - 0.5))

    best = min(implied, key=lambda scores: misses(scores).mean())
    totals, is_near = np.rint(best).astype(np.int64).clip(0, top), misses(best) < _NEAR
    inner = is_near[(totals > 0) & (totals < top)]
    distinct = len(np.unique(totals[is_near]))
    if distinct >= min(top, 6) and inner.mean() > _SHARE_NEAR:
        # A location that belongs to no score shows that an answer was missing.
        return totals, np.minimum(counts, np.where(is_near, items, items - 1))
    if persons.program:
        raise InputError(
            Setting("persons"),
            ": these are not the EAP, WLE or ML estimates of complete responses at these "
            "thresholds. If many answers are missing, give the responses to `q3dist analyze`.",
        )
    return None


def _given_scores(
    persons: PersonTable,
    given: Floats,
    implied: list[Floats],
    is_complete: np.ndarray,
    items: int,
    top: int,
) -> Floats:
    """A table's scores, from 0. Winsteps's include each item's lowest code, and extreme items."""
    if not np.isfinite(given).all() or (given % 1).any():
        raise InputError(Setting("persons"), ": every person's score must be a whole number.")
    is_winsteps, fits = persons.program == "winsteps", []
    for scores in implied[: 1 if is_winsteps else None]:
        gaps = (given - scores)[is_complete]
        for offset in [round(float(np.median(gaps)))] if is_winsteps else [0, items]:
            fits.append((float(np.abs(gaps - offset).mean()), offset, scores))
    miss, offset, scores = min(fits, key=lambda fit: fit[0])
    is_close = miss < 0.25 + top / 200
    # Given the scores no location matters, so a table made by hand need not match closely.
    is_by_hand = persons.program is None and persons.answered is None
    if not is_close and given.min() < items:
        offset = 0
    counted = np.where(is_complete, given - offset, scores)
    outside = (np.abs(counted - top / 2) > top / 2 + 0.5).mean()
    if outside > 0.02 or not (is_close or is_by_hand):
        hint = " Winsteps must keep USCALE=1, and items with more categories than 2 need its SFILE."
        raise InputError(
            "The scores and locations in ",
            Setting("persons"),
            f" do not go with these {items} items, whose scores run from 0 to {top}. Both tables "
            "must come from one analysis, in logits." + hint * is_winsteps,
        )
    return counted

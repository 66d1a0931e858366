"""The item stage: the shortcut where it converges within the bound, and otherwise the ascent."""

from collections.abc import Callable

import numpy as np

from q3dist.arrays import Flags, Floats
from q3dist.engine.ascent import climb, new_ascent, span
from q3dist.engine.compiling import bare_step
from q3dist.engine.conditional import conditional_likelihood
from q3dist.engine.item_tables import (
    IMPOSSIBLE,
    Estimator,
    ItemTables,
    Sample,
    Trait,
    new_item_tables,
    normalize,
    threshold_limits,
)
from q3dist.engine.joint import joint_likelihood
from q3dist.engine.lanes import load8, store
from q3dist.engine.likelihood import Likelihood, new_likelihood, new_point
from q3dist.engine.marginal import marginal_likelihood
from q3dist.engine.models import MODELS
from q3dist.engine.pairwise import pairwise_likelihood
from q3dist.engine.parts import NOTHING, Call, Part, call
from q3dist.engine.shortcut import Shortcut, bind_shortcut, find_information, make_shortcut
from q3dist.limits import THRESHOLD_RANGE

ITEM_ESTIMATORS: dict[str, Callable[[Sample, ItemTables, Trait], Estimator]] = {
    "pairwise": pairwise_likelihood,
    "cml": conditional_likelihood,
    "jml": joint_likelihood,
    "mml": marginal_likelihood,
}

_REACH = THRESHOLD_RANGE - 0.25  # leaves room for rounding
_FLAT = 1e-5  # information this small, relative to the expected counts, is none


class Items:
    """The parts and buffers that estimate the items.

    Attributes
    ----------
    extent, bounded
        One number each: how far the thresholds lie from 0, and whether some diverged.
    """

    def __init__(self, sample: Sample, possible: Floats, model: str, estimator: str) -> None:
        self._model, self._marginal = MODELS[model], estimator == "mml"
        self.tables = new_item_tables(sample.layout.tops, possible)
        point, self.trait = new_point(self._model, self.tables)
        chosen = ITEM_ESTIMATORS[estimator](sample, self.tables, self.trait)
        sd_scale = sample.layout.persons / 2 * self._marginal
        self.likelihood = new_likelihood(
            self._model, chosen, self.tables, point, self.trait, sd_scale
        )
        self.prepare = [*chosen.prepare, self.likelihood.gather_observed]
        self.pair_sums = chosen.pair_sums
        self.ascent = new_ascent(len(point))
        self.climb = climb.bind(self.likelihood, self.ascent)
        self.extent, self.bounded = np.zeros(1), np.zeros(1, bool)

    def bind(self, shortcut: Shortcut | None, wanted: Floats) -> Call:
        """The part that estimates. Every category that is `wanted` ends up with a weight."""
        quick = bind_shortcut(self.likelihood, shortcut) if shortcut else NOTHING
        return _estimate.bind(self.likelihood, quick, self.climb, wanted, self.extent, self.bounded)

    def learn_shortcut(self, start: Floats | None, times: int, *, is_estimate: bool) -> Shortcut:
        """From typical data, already counted, and partial credit log-weights near the estimates."""
        likelihood, point = self.likelihood, self.likelihood.point
        point[:] = 0
        point[-8] = self._marginal
        if start is not None:
            point[:-8] = np.where(start > IMPOSSIBLE / 2, start, 0).ravel()
        if not is_estimate:
            self.climb()
        moves = likelihood.observed > 0
        if start is not None:  # a replicate may use a category that these data lack
            self.tables.possible[:] = start > IMPOSSIBLE / 2
            moves[:-8] = self.tables.possible.ravel()
        fixed, origin = self._redundancy()
        return make_shortcut(likelihood, moves & ~fixed, origin * (not self._marginal), times)

    def count_flat_directions(self) -> int:
        """The changes in the partial credit parameters that the counted data cannot see."""
        self.likelihood.point[:] = 0
        free = np.flatnonzero(np.r_[self.tables.possible.ravel(), [0] * 8] * ~self._redundancy()[0])
        information = find_information(self.likelihood, free)
        scales = 1 / np.sqrt(self.likelihood.expected[free] + 1e-100)
        return int(np.sum(np.linalg.eigvalsh(information * scales * scales[:, None]) < _FLAT))

    def _redundancy(self) -> tuple[Flags, Floats]:
        observed = self.likelihood.observed[:-8]
        fixed, origin = self._model.redundancy(observed, self.tables.possible.shape)
        return np.r_[fixed, [False] * 8], np.r_[origin, [0] * 8]


@bare_step
def _restore(tables: ItemTables, wanted: Floats) -> bool:
    """Put the categories that only extreme persons chose at the bound. Returns whether any are."""
    log_weights, categories = tables.log_weights, len(wanted)
    below = above = False
    for item in range(len(tables.tops)):
        passed = False
        for k in range(categories):
            lost = wanted[k, item] > 0 and tables.possible[k, item] == 0
            below, above = below or (lost and not passed), above or (lost and passed)
            passed |= tables.possible[k, item] > 0
    if not (below or above):
        return False
    low, high = threshold_limits(tables)
    room = max(_REACH - (high - low), 0.0) / (2 if below and above else 1)
    for item in range(len(tables.tops)):
        first, last = categories, 0
        for k in range(categories):
            if tables.possible[k, item] > 0:
                first, last = min(first, k), k
        for k in range(categories):
            if wanted[k, item] > 0 and k < first:
                log_weights[k, item] = log_weights[first, item] + (first - k) * (low - room)
            elif wanted[k, item] > 0 and k > last:
                log_weights[k, item] = log_weights[last, item] + (last - k) * (high + room)
    return True


@Part
def _estimate(
    _: int,
    likelihood: Likelihood,
    shortcut: Call,
    ascent: Call,
    wanted: Floats,
    extent: Floats,
    bounded: Flags,
) -> None:
    tables, trait, diverged = likelihood.tables, likelihood.trait, False
    if not (shortcut and call(shortcut, 0) > 0 and span(likelihood) <= THRESHOLD_RANGE):
        # The start is always the same, so that diverging estimates depend on the data alone.
        for at in range(len(likelihood.point)):
            likelihood.point[at] = 0
        trait.sd[0] = likelihood.sd_scale > 0
        diverged = call(ascent, 0) > 0
    bounded[0] = _restore(tables, wanted) or diverged
    # The origin is put midway between the extreme thresholds, far from overflow.
    low, high = threshold_limits(tables)
    extent[0], trait.mean[0] = (high - low) / 2, -(low + high) / 2
    log_weights = tables.log_weights
    for k in range(len(log_weights)):
        for item in range(0, log_weights.shape[1], 8):
            store(log_weights, (k, item), load8(log_weights, (k, item)) - k * trait.mean[0])
    normalize(tables)

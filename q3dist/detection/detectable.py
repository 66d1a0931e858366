"""How large a dependence a fitted data set would have shown."""

from dataclasses import dataclass, replace

import numpy as np

from q3dist.detection.replicates import Simulator
from q3dist.detection.trial import MOST_DEPENDENCE, Scale, Trial, solve
from q3dist.engine.fitting import RaschFit
from q3dist.engine.generators import Planted
from q3dist.engine.parameters import item_locations, moved, threshold_limits
from q3dist.method import Sampling
from q3dist.null.blocks import BlockMapper, map_in_turn

TARGET = 0.8


@dataclass(frozen=True)
class Detectable:
    """The dependence that `analyze` finds with 80% power, to within about a tenth of itself.

    Attributes
    ----------
    dependence, excess
        In logits, and as Q3 above its value by chance. None if no dependence is found so often.
    pair
        The positions of the two items of middling difficulty for which this holds.
    """

    dependence: float | None
    excess: float | None
    pair: tuple[int, int]


def detectable_dependence(
    fit: RaschFit,
    reliability: float,
    alpha: float,
    sampling: Sampling,
    map_blocks: BlockMapper = map_in_turn,
) -> Detectable:
    """Plant a dependence in data like these. It takes about a tenth of `sampling`'s replicates.

    The persons' `reliability` takes the error out of the spread of their estimates.
    """
    source, (first, second) = fit.generating, _middling_pair(fit)
    locations = np.repeat(source.locations[source.groups.first], source.groups.sizes)
    true_share = np.clip(np.nan_to_num(reliability), 0.1, 1)
    centres = locations.mean() + (locations - locations.mean()) * np.sqrt(true_share)
    middle = float(np.mean(threshold_limits(source.log_weights)))
    null = Planted(source.layout, moved(source.log_weights, middle), centres - middle, 0.0)

    def planted(size: float) -> Planted:
        return replace(null, pairs=[(first, second, size)])

    simulator = Simulator(fit.method, sampling.seed, map_blocks, "Finding the power")
    count = min(max(sampling.replicates // 50, 100), 400)
    chance = simulator.by_chance(planted(0), null, max(3 * count, round(10 / alpha)))
    persons = source.layout.persons

    def trial_at(size: float, replicates: int) -> Trial:
        found = simulator.with_dependence(planted(size), replicates, chance)
        return Trial.of(found, chance.values, alpha, persons)

    scale = Scale(min(10 / persons**0.5, 2), 1e-3, MOST_DEPENDENCE, 1)
    trial, size, factor = solve(trial_at, scale, TARGET, [(count, 0.5)])
    if factor is None:
        return Detectable(None, None, (first, second))
    return Detectable(size * factor, trial.signal * trial.sd * factor, (first, second))


def _middling_pair(fit: RaschFit) -> tuple[int, int]:
    """Of the tested pairs with at least the median number of persons, the most central."""
    places = item_locations(fit.generating.log_weights)
    distances = np.nan_to_num(np.abs(places - np.nanmedian(places)), nan=1e6)
    second, first = np.tril_indices(len(places), -1)
    tested = ~np.isnan(fit.q3)
    usual = tested & (fit.pair_n >= np.median(fit.pair_n[tested]))
    best = np.where(usual, distances[first] + distances[second], np.inf).argmin()
    return int(first[best]), int(second[best])

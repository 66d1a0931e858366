"""Standard errors, reliability and separation of persons and items."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import item_information, item_locations

_CELLS_AT_ONCE = 2**20
_STRAY_GAP = 3.5  # logits; more than an extreme score lies beyond its neighbour


@dataclass(frozen=True)
class Reliability:
    """The share of the estimates' variance that is not error, and true SD over error SD."""

    reliability: float
    separation: float

    @classmethod
    def of(cls, estimates: Floats, errors: Floats) -> "Reliability":
        known = np.isfinite(estimates) & np.isfinite(errors)
        if known.sum() < 2:
            return cls(math.nan, math.nan)
        error = float(np.mean(errors[known] ** 2))
        true = max(float(np.var(estimates[known], ddof=1)) - error, 0.0)
        return cls(true / (true + error), math.sqrt(true / error))

    def with_error(self, times: float) -> float:
        """The reliability, were the error variance so many times as large."""
        return float(np.maximum(1 - (1 - self.reliability) * times, 0))


class Precision(NamedTuple):
    person_errors: Floats
    item_errors: Floats
    persons: Reliability
    items: Reliability


def measure_precision(fit: RaschFit) -> Precision:
    """Errors are 1 / sqrt(information), each at the other side's estimates."""
    layout, groups = fit.layout, fit.groups
    locations, counted = fit.locations[groups.first], np.bincount(groups.of_person, fit.kept)
    of_groups, of_items = np.zeros(len(locations)), np.zeros(len(layout.tops))
    step = max(_CELLS_AT_ONCE // fit.log_weights.size, 1)
    for at in range(0, len(locations), step):
        some = slice(at, at + step)
        cells = item_information(fit.log_weights, locations[some])
        cells *= layout.answered[groups.pattern[some]]
        of_groups[some] = cells.sum(axis=1)
        of_items += (counted[some, None] * cells).sum(axis=0)
    with np.errstate(divide="ignore"):
        person_errors, item_errors = of_groups[groups.of_person] ** -0.5, of_items**-0.5
    persons, items = fit.locations[fit.kept], item_locations(fit.log_weights)
    if fit.bounded:
        persons, items = _without_strays(persons), _without_strays(items)
    return Precision(
        person_errors,
        item_errors,
        Reliability.of(persons, person_errors[fit.kept]),
        Reliability.of(items, item_errors),
    )


def _without_strays(locations: Floats) -> Floats:
    """NaN for those that a bounded threshold put far from the rest: their distance is arbitrary."""
    ordered = np.sort(locations[np.isfinite(locations)])
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > _STRAY_GAP) + 1)
    main = max(runs, key=len)
    return np.where(np.isin(locations, main), locations, np.nan)

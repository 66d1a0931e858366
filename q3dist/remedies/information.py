"""Test information of several versions of a scale, on the logits of the first.

Each version has its own origin and its own unit: dependence stretches the logit, and merging
shrinks it. The persons are the same in all, so the versions are linked by giving their trait one
mean and one SD. Information is per squared unit, and changes with it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from q3dist.arrays import Floats
from q3dist.engine.parameters import item_information
from q3dist.remedies.given_totals import GivenTotals

_NODES, _MARGIN = 161, 4.0
_ITERATIONS, _TOLERANCE = 500, 1e-5
_SMALLEST_SD = 0.2  # with less spread the persons cannot fix a unit
_CURVE = np.linspace(-4, 4, 81)


class Trait(NamedTuple):
    """The persons' distribution, free of measurement error, in one version's logits."""

    mean: float
    sd: float

    @classmethod
    def of(cls, groups: GivenTotals) -> "Trait":
        """Fit a normal trait by marginal ML (EM), with the items held."""
        log_weights, estimates = groups.fit.log_weights, groups.locations
        nodes = np.linspace(estimates.min() - _MARGIN, estimates.max() + _MARGIN, _NODES)
        logits = log_weights[:, :, None] + np.outer(np.arange(log_weights.shape[1]), nodes)
        logs = np.outer(groups.totals, nodes) - groups.answered @ logsumexp(logits, axis=1)
        likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
        mean, sd = float(np.average(estimates, weights=groups.sizes)), 1.5
        for _ in range(_ITERATIONS):
            prior = np.exp(-0.5 * ((nodes - mean) / sd) ** 2) + 1e-200
            shares = prior * ((groups.sizes / (likelihood @ prior)) @ likelihood)
            before, mean = (mean, sd), float(np.average(nodes, weights=shares))
            sd = float(np.sqrt(np.average((nodes - mean) ** 2, weights=shares)))
            if abs(mean - before[0]) + abs(sd - before[1]) < _TOLERANCE or sd < _SMALLEST_SD:
                break
        return cls(mean, sd)

    def curve_locations(self) -> Floats:
        """Where information is reported: the mean, and 4 logits or 3 SDs to either side."""
        return np.asarray(self.mean + _CURVE * max(1, 0.75 * self.sd))


@dataclass(frozen=True, eq=False)
class Information:
    """The information of all a model's items, on the original scale's logits.

    Attributes
    ----------
    values
        At the comparison's `locations`.
    mean
        Averaged over the trait's distribution.
    origin, unit
        Location x of the original scale is ``origin + unit * x`` in this model's own logits.
    """

    values: Floats
    mean: float
    origin: float
    unit: float

    @classmethod
    def of(cls, log_weights: Floats, own: Trait, common: Trait) -> "Information":
        unit = own.sd / common.sd if min(own.sd, common.sd) >= _SMALLEST_SD else 1.0
        origin = own.mean - unit * common.mean

        def at(locations: Floats) -> Floats:
            of_items = item_information(log_weights, origin + unit * locations)
            return np.asarray(unit**2 * of_items.sum(axis=1))

        mean = np.average(at(common.mean + common.sd * _CURVE), weights=np.exp(-0.5 * _CURVE**2))
        return cls(at(common.curve_locations()), float(mean), origin, unit)

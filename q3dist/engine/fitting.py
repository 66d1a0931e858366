"""Observed data through the pipeline, with the estimates that it makes on the way."""

from dataclasses import dataclass, replace

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.engine.correlate import pair_sizes
from q3dist.engine.layout import Layout, PersonGroups, group_persons, sort_persons
from q3dist.engine.outcomes import BOUNDED
from q3dist.engine.parameters import from_kernels, item_locations, moved, thresholds_from
from q3dist.engine.pipeline import Pipeline
from q3dist.method import Q3Method


@dataclass(frozen=True, eq=False)
class RaschFit:
    """The partial credit model, fitted. The items' mean thresholds average 0.

    Attributes
    ----------
    method
        As asked, but for the item estimator where pairs could not identify the items.
    log_weights
        (items, categories); -inf for a category that nobody used.
    log_likelihood, n_parameters
        The estimator's own maximum, and the number of parameters that the data identify.
    identified, bounded
        Whether that is all of them, and whether some ran to the bound.
    locations
        Warm's estimate for each person, in the order given.
    q3, pair_n
        For the pairs of `numpy.tril_indices(items, -1)`; `q3` is NaN where untested.
    sparse
        Which of the rules for sparse data applied.
    layout, groups
        The patterns of answered items, and the persons who share one and a total score.
    """

    method: Q3Method
    log_weights: Floats
    log_likelihood: float
    n_parameters: int
    identified: bool
    bounded: bool
    locations: Floats
    kept: Flags
    q3: Floats
    pair_n: Ints
    item_totals: Ints
    sparse: Flags
    layout: Layout
    groups: PersonGroups

    @property
    def generating(self) -> "RaschFit":
        """The fit to draw replicates from."""
        return self

    @property
    def pairwise(self) -> bool:
        return self.method.item_estimator == "pairwise"

    @property
    def thresholds(self) -> list[Floats]:
        return thresholds_from(self.log_weights, self.layout.tops)


def fit_rasch(scores: Scores, tops: Ints, method: Q3Method) -> RaschFit:
    """Fit (persons, items) scores, -1 for missing."""
    layout, order = sort_persons(scores, tops)
    pipeline = Pipeline(layout, method)
    outcomes = pipeline.measure(scores[order])
    items, persons, correlator = pipeline.items, pipeline.persons, pipeline.correlator
    log_weights = from_kernels(items.log_weights, len(tops))
    places = item_locations(log_weights)
    origin = 0.0 if np.isnan(places).all() else float(np.nanmean(places))
    original_order, flat_directions = np.argsort(order), items.flat_directions[0]
    totals = pipeline.counts.totals[: layout.persons].astype(np.int64)
    return RaschFit(
        method=method,
        log_weights=moved(log_weights, origin),
        log_likelihood=float(items.log_likelihood[0]),
        n_parameters=int(np.isfinite(log_weights).sum() - len(tops) - flat_directions),
        identified=bool(flat_directions <= 1),
        bounded=bool(outcomes.sparse[0, BOUNDED]),
        locations=persons.locations[persons.group_of[original_order]].astype(float) - origin,
        kept=correlator.kept[original_order] > 0,
        q3=outcomes.q3[0].astype(float),
        pair_n=pair_sizes(correlator, len(tops)),
        item_totals=outcomes.item_totals[0],
        sparse=outcomes.sparse[0],
        layout=layout,
        groups=group_persons(layout, order, totals),
    )


def fit_identified(scores: Scores, tops: Ints, method: Q3Method) -> RaschFit:
    """`fit_rasch`, with full conditional ML where that identifies items that pairs cannot."""
    fit = fit_rasch(scores, tops, method)
    # On dichotomous items the two identify the same.
    if fit.identified or not fit.pairwise or tops.max() == 1:
        return fit
    full = fit_rasch(scores, tops, replace(method, item_estimator="cml"))
    return full if full.n_parameters > fit.n_parameters else fit


def fit_conditional(scores: Scores, tops: Ints) -> RaschFit:
    """Fit the partial credit model by full conditional ML."""
    return fit_rasch(scores, tops, Q3Method(item_estimator="cml"))

"""Observed data through the pipeline, with the estimates that it makes on the way."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores, places_in
from q3dist.engine.correlate import pair_sizes
from q3dist.engine.layout import Layout, PersonGroups, group_persons, sort_persons
from q3dist.engine.outcomes import BOUNDED
from q3dist.engine.parameters import from_kernels, item_locations, moved, thresholds_from
from q3dist.engine.pipeline import ItemStage, Pipeline
from q3dist.method import Q3Method

_PLAIN = Q3Method.model, Q3Method.estimator, Q3Method.empty_categories


@dataclass(frozen=True, eq=False)
class RaschFit:
    """A Rasch model, fitted by a method. The items' mean thresholds average 0.

    Attributes
    ----------
    method
        As asked, but for the item estimator where pairs could not identify the items.
    log_weights
        (items, categories); -inf for a category that nobody used.
    log_likelihood, bounded
        The estimator's own maximum, and whether some estimates diverged.
    locations
        The method's estimate for each person, in the order given.
    trait_sd
        Under marginal ML, the SD of the trait.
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
    bounded: bool
    locations: Floats
    kept: Flags
    q3: Floats
    pair_n: Ints
    item_totals: Ints
    sparse: Flags
    layout: Layout
    groups: PersonGroups
    trait_sd: float
    scores: Scores = field(repr=False)
    tops: Ints = field(repr=False)

    @cached_property
    def _by_default(self) -> "RaschFit":
        kept = {
            name: getattr(self.method, name) for name in ("residuals", "extremes", "min_pair_n")
        }
        return fit_identified(self.scores, self.tops, Q3Method(**kept))

    @property
    def generating(self) -> "RaschFit":
        """The fit to draw replicates from: conditional estimates of the partial credit model.

        Joint estimates are biased, marginal ones assume a normal trait, and a rating scale may not
        fit. None of that is dependence, so a method only measures the replicates.
        """
        method = self.method
        plain = method.model, method.estimator, method.empty_categories
        conditional = method.item_estimator in ("pairwise", "cml")
        return self if conditional and plain == _PLAIN else self._by_default

    @cached_property
    def _flat_directions(self) -> int:
        """Full conditional ML sees all that pairs see, and pairs are quicker to ask."""
        flat = _count_flat_directions(self.scores, self.tops, "pairwise")
        if flat > 1 and not self.pairwise:
            return _count_flat_directions(self.scores, self.tops, "cml")
        return flat

    @property
    def n_parameters(self) -> int:
        """The partial credit parameters that conditional ML identifies in these data."""
        used = sum(len(np.unique(column[column >= 0])) - 1 for column in self.scores.T)
        return used - self._flat_directions

    @property
    def identified(self) -> bool:
        """Whether that is all of them, but for the scale's origin."""
        return self._flat_directions <= 1

    @property
    def pairwise(self) -> bool:
        return self.method.item_estimator == "pairwise"

    @property
    def thresholds(self) -> list[Floats]:
        return thresholds_from(self.log_weights, self.layout.tops)


def _count_flat_directions(scores: Scores, tops: Ints, estimator: str) -> int:
    layout, order = sort_persons(scores, tops)
    stage = ItemStage(layout, Q3Method(item_estimator=estimator))
    stage.load(scores.take(order, axis=0))
    stage.count()
    stage.items.tables.possible[:] = stage.counts.categories
    return stage.items.count_flat_directions()


def fit_rasch(scores: Scores, tops: Ints, method: Q3Method) -> RaschFit:
    """Fit (persons, items) scores, -1 for missing."""
    layout, order = sort_persons(scores, tops)
    pipeline = Pipeline(layout, method)
    outcomes = pipeline.measure(scores.take(order, axis=0))
    items, persons, correlator = pipeline.items, pipeline.persons, pipeline.correlator
    log_weights = from_kernels(items.tables.log_weights, len(tops))
    places = item_locations(log_weights)
    origin = 0.0 if np.isnan(places).all() else float(np.nanmean(places))
    original_order = places_in(order)
    totals = pipeline.given.totals[: layout.persons].astype(np.int64)
    return RaschFit(
        method=method,
        log_weights=moved(log_weights, origin),
        log_likelihood=float(items.ascent.log_likelihood[0]),
        bounded=bool(outcomes.sparse[0, BOUNDED]),
        locations=persons.locations[pipeline.groups.of_person[original_order]].astype(float)
        - origin,
        kept=correlator.kept[original_order] > 0,
        q3=outcomes.q3[0].astype(float),
        pair_n=pair_sizes(correlator, len(tops)),
        item_totals=outcomes.item_totals[0],
        sparse=outcomes.sparse[0],
        layout=pipeline.layout,
        groups=group_persons(layout, order, totals),
        trait_sd=abs(float(items.trait.sd[0])),
        scores=scores,
        tops=tops,
    )


def fit_identified(scores: Scores, tops: Ints, method: Q3Method) -> RaschFit:
    """`fit_rasch`, with full conditional ML where that identifies items that pairs cannot."""
    fit = fit_rasch(scores, tops, method)
    # On dichotomous items the two identify the same.
    if not fit.pairwise or tops.max() == 1 or method.model == "rating_scale" or fit.identified:
        return fit
    full = fit_rasch(scores, tops, replace(method, item_estimator="cml"))
    return full if full.n_parameters > fit.n_parameters else fit


def fit_conditional(scores: Scores, tops: Ints) -> RaschFit:
    """Fit the partial credit model by full conditional ML."""
    return fit_rasch(scores, tops, Q3Method(item_estimator="cml"))

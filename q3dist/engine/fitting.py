"""Observed data through the pipeline, with the estimates that it makes on the way."""

from dataclasses import dataclass

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.engine.correlate import pair_sizes
from q3dist.engine.item_fit import FLAT_DIRECTIONS, LOG_LIKELIHOOD
from q3dist.engine.layout import Layout, PersonGroups, group_persons, sort_persons
from q3dist.engine.parameters import from_kernels, item_locations, moved, thresholds_from
from q3dist.engine.pipeline import Rules
from q3dist.engine.sources import Runner, Source
from q3dist.engine.streams import new_stream


@dataclass(frozen=True, eq=False)
class RaschFit:
    """The partial credit model, fitted. The items' mean thresholds average 0.

    Attributes
    ----------
    pairwise
        Whether items were estimated by pairwise, or else full, conditional ML.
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

    pairwise: bool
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
    def thresholds(self) -> list[Floats]:
        return thresholds_from(self.log_weights, self.layout.tops)


def fit_rasch(scores: Scores, tops: Ints, rules: Rules) -> RaschFit:
    """Fit (persons, items) scores, -1 for missing, by the estimator that the rules name."""
    layout, order = sort_persons(scores, tops)
    any_weights = np.zeros((int(tops.max()) + 1, 0))
    runner = Runner(Source(layout, any_weights, scores=scores[order]), rules)
    outcomes = runner.run(new_stream(0, ()), 1)
    items, persons = runner.pipeline.items, runner.pipeline.persons
    log_weights = from_kernels(items.log_weights, len(tops))
    places = item_locations(log_weights)
    origin = 0.0 if np.isnan(places).all() else float(np.nanmean(places))
    original_order = np.argsort(order)
    log_likelihood, flat_directions = items.summary[[LOG_LIKELIHOOD, FLAT_DIRECTIONS]]
    kept = runner.pipeline.correlator.kept[: layout.persons] > 0
    totals = runner.pipeline.likelihood.counts.totals[: layout.persons].astype(np.int64)
    return RaschFit(
        pairwise=rules.pairwise,
        log_weights=moved(log_weights, origin),
        log_likelihood=float(log_likelihood),
        n_parameters=int(np.isfinite(log_weights).sum() - len(tops) - flat_directions),
        identified=bool(flat_directions <= 1),
        bounded=bool(outcomes.sparse[0, 3]),
        locations=persons.groups.locations[persons.group_of[original_order]].astype(float) - origin,
        kept=kept[original_order],
        q3=outcomes.pairs[0, :-8].astype(float),
        pair_n=pair_sizes(runner.pipeline.correlator, len(tops)),
        item_totals=outcomes.item_totals[0],
        sparse=outcomes.sparse[0],
        layout=layout,
        groups=group_persons(layout, order, totals),
    )


def fit_identified(scores: Scores, tops: Ints, rules: Rules) -> RaschFit:
    """Fit pairwise, unless full conditional ML identifies items that the pairs cannot."""
    fit = fit_rasch(scores, tops, rules._replace(pairwise=True))
    if fit.identified or tops.max() == 1:  # on dichotomous items the two identify the same
        return fit
    full = fit_rasch(scores, tops, rules._replace(pairwise=False))
    return full if full.n_parameters > fit.n_parameters else fit


def fit_conditional(scores: Scores, tops: Ints) -> RaschFit:
    """Fit the partial credit model by full conditional ML."""
    return fit_rasch(scores, tops, Rules(pairwise=False))

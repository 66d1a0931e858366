"""Simulated responses for the benchmarks."""

import numpy as np

from q3dist.engine.generators import Planted
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import ItemStage
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method


def simulated_scores(design, missing=0.0, **dependence):
    """(persons, items), with NaN for a gap. `dependence` has the `pairs` or `testlets` to plant."""
    layout = complete_layout(np.full(design.items, design.categories - 1), design.n)
    weights, centres = log_weights_from(design.thresholds()), np.full(design.n, design.targeting)
    stage = ItemStage(layout, Q3Method())
    stage.draw_from(Planted(layout, weights, centres, design.person_sd, **dependence))
    scores = stage.draw(new_stream(0, ()))
    return np.where(np.random.default_rng(0).random(scores.shape) < missing, np.nan, scores)

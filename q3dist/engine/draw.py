"""Responses drawn at given or normally distributed person locations."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import exp
from q3dist.engine.lanes import (
    aligned,
    filled,
    load16,
    maximum,
    minimum,
    padded,
    store,
    where,
)
from q3dist.engine.moments import Reals, location_limit, working_type
from q3dist.engine.parts import Part
from q3dist.engine.streams import State, Stream, next_normal, next_uniform, resume, suspend


class TraitDraw(NamedTuple):
    """Each person's location is `centres` plus normal noise with `sd`."""

    weights: Reals
    centres: Reals
    sd: float
    limit: float
    odds: Reals


def new_trait_draw(log_weights: Floats, centres: Floats, sd: float) -> TraitDraw:
    top = len(log_weights) - 1
    real, size = working_type(top), padded(len(centres), 16)
    all_centres = aligned(size, real)
    all_centres[: len(centres)] = centres
    weights = np.exp(log_weights - log_weights.max(axis=0)).astype(real)
    return TraitDraw(weights, all_centres, float(sd), location_limit(top), aligned(size, real))


@inline_step
def _draw_item(draw: TraitDraw, item: int, top: int, state: State, responses: Scores) -> State:
    weights = draw.weights
    for at in range(0, len(draw.odds), 16):
        odds = load16(draw.odds, at)
        norm = filled(odds, weights[top, item])
        for k in range(top - 1, -1, -1):
            norm = norm * odds + weights[k, item]
        state, uniform = next_uniform(state)
        left, power = norm * uniform - weights[0, item], odds
        before = load16(responses, (item, at))
        score = filled(before, left > 0)
        for k in range(1, top):
            left -= power * weights[k, item]
            power *= odds
            score = where(left > 0, score + 1, score)
        store(responses, (item, at), where(before >= 0, score, MISSING))
    return state


@Part
def draw_at_traits(_: int, draw: TraitDraw, tops: Ints, stream: Stream, responses: Scores) -> None:
    """Redraw every answered cell ."""
    state = resume(stream)
    for at in range(0, len(draw.odds), 16):
        theta = load16(draw.centres, at)
        if draw.sd > 0:
            state, noise = next_normal(state)
            theta += noise * draw.sd
        store(draw.odds, at, exp(minimum(maximum(theta, -draw.limit), draw.limit)))
    for item in range(len(tops)):
        top = tops[item]
        while top > 0 and draw.weights[top, item] == 0:  # rounding must not reach past the last
            top -= 1
        if top == 1:
            state = _draw_item(draw, item, np.int64(1), state, responses)
        else:
            state = _draw_item(draw, item, top, state, responses)
    suspend(stream, state)

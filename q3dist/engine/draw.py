"""Responses drawn at the persons' locations: first the locations, then the items."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores, Singles
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import exp
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    constant,
    count_true,
    filled,
    load16,
    magnitude,
    maximum,
    minimum,
    padded,
    pick,
    store,
    where,
)
from q3dist.engine.moments import Reals, location_limit, working_type
from q3dist.engine.parameters import for_kernels
from q3dist.engine.parts import Part
from q3dist.engine.streams import (
    State,
    Stream,
    next_normal,
    next_two_uniforms,
    next_uniform,
    resume,
    suspend,
)


class TraitDraw(NamedTuple):
    weights: Reals
    tops: Ints  # each item's highest possible category
    limit: float
    locations: Reals
    odds: Reals  # exp(location), for the item at hand


class Departures(NamedTuple):
    """How each item departs from the Rasch model."""

    order: Ints  # the items to draw; those of a testlet together
    slopes: Floats
    new_effect: Flags  # whether the item's random effect differs from that of the one before
    effect_sds: Floats
    follows: Ints  # the item whose answer it depends on, or -1
    dependence: Floats
    effects: Reals  # scratch: each person's effect
    below: Reals  # scratch: (categories, 16) cumulative weights


def new_trait_draw(log_weights: Floats, persons: int) -> TraitDraw:
    top = log_weights.shape[1] - 1
    real, size, table = working_type(top), padded(persons, 16), for_kernels(log_weights)
    weights = np.exp(table - table.max(axis=0)).astype(real)
    tops = top - (weights[::-1, : len(log_weights)] > 0).argmax(axis=0)
    return TraitDraw(weights, tops, location_limit(top), aligned(size, real), aligned(size, real))


def no_departures(draw: TraitDraw) -> Departures:
    items = len(draw.tops)
    return Departures(
        order=np.arange(items),
        slopes=np.ones(items),
        new_effect=np.zeros(items, bool),
        effect_sds=np.zeros(items),
        follows=np.full(items, -1),
        dependence=np.zeros(items),
        effects=np.zeros_like(draw.odds),
        below=np.zeros((len(draw.weights), 16), draw.odds.dtype),
    )


@Part
def draw_normal_locations(_: int, centres: Reals, sd: float, stream: Stream, into: Reals) -> None:
    state = resume(stream)
    for at in range(0, len(into), 16):
        theta = load16(centres, at)
        if sd > 0:
            state, noise = next_normal(state)
            theta += noise * sd
        store(into, at, theta)
    suspend(stream, state)


@Part
def draw_discrete_locations(
    _: int, nodes: Floats, cumulative: Singles, rows: Ints, stream: Stream, into: Reals
) -> None:
    """Draw each person's location among the nodes, by their own row of cumulative chances."""
    state = resume(stream)
    for at in range(0, len(into), 16):
        state, uniform = next_uniform(state)
        store(into, at, uniform)
    suspend(stream, state)
    for person in range(len(rows)):
        node = 0
        for at in range(0, cumulative.shape[1], 16):
            node += count_true(load16(cumulative, (rows[person], at)) < into[person])
        into[person] = nodes[node]


@inline_step
def _answer(
    draw: TraitDraw, item: int, top: int, at: int, uniform: Lanes, responses: Scores
) -> None:
    """Sixteen persons' scores, by inverting their distribution functions."""
    weights, odds = draw.weights, load16(draw.odds, at)
    norm = filled(odds, pick(weights, (top, item)))
    for k in range(top - 1, -1, -1):
        norm = norm * odds + pick(weights, (k, item))
    left, power = norm * uniform - pick(weights, (0, item)), odds
    before = load16(responses, (item, at))
    score = filled(before, left > 0)
    for k in range(1, top):
        left -= power * pick(weights, (k, item))
        power *= odds
        score = where(left > 0, score + 1, score)
    store(responses, (item, at), where(before >= 0, score, MISSING))


@inline_step
def _draw_item(draw: TraitDraw, item: int, top: int, state: State, responses: Scores) -> State:
    for at in range(0, len(draw.odds), 16):
        state, uniform = next_uniform(state)
        _answer(draw, item, top, at, uniform, responses)
    return state


@inline_step
def _draw_binary_item(draw: TraitDraw, item: int, state: State, responses: Scores) -> State:
    """Random numbers are most of the cost here, so one word serves two persons."""
    for at in range(0, len(draw.odds), 32):
        state, first, second = next_two_uniforms(state)
        _answer(draw, item, constant(1), at, first, responses)
        if at + 16 < len(draw.odds):
            _answer(draw, item, constant(1), at + 16, second, responses)
    return state


@inline_step
def _draw_dependent_item(
    draw: TraitDraw, departures: Departures, item: int, state: State, responses: Scores
) -> State:
    """Marais and Andrich's shifts of d multiply category k by exp(-d |k - x|), given answer x."""
    top, below = draw.tops[item], departures.below
    for at in range(0, len(draw.odds), 16):
        odds = load16(draw.odds, at)
        earlier = filled(odds, load16(responses, (departures.follows[item], at)))
        pull = where(earlier >= 0, filled(odds, departures.dependence[item]), 0)
        norm, power = filled(odds, 0), filled(odds, 1)
        for k in range(top + 1):
            norm += power * draw.weights[k, item] * exp(0 - pull * magnitude(earlier - k))
            store(below, (k, 0), norm)
            power *= odds
        state, uniform = next_uniform(state)
        before = load16(responses, (item, at))
        score = filled(before, 0)
        for k in range(top):
            score = where(load16(below, (k, 0)) < norm * uniform, score + 1, score)
        store(responses, (item, at), where(before >= 0, score, MISSING))
    return state


@inline_step
def _odds_within(theta: Lanes, limit: float) -> Lanes:
    return exp(minimum(maximum(theta, -limit), limit))


@Part
def draw_rasch_items(_: int, draw: TraitDraw, stream: Stream, responses: Scores) -> None:
    """Redraw every answered cell."""
    state = resume(stream)
    for at in range(0, len(draw.odds), 16):
        store(draw.odds, at, _odds_within(load16(draw.locations, at), draw.limit))
    for item, top in enumerate(draw.tops):
        if top == 1:
            state = _draw_binary_item(draw, item, state, responses)
        else:
            state = _draw_item(draw, item, top, state, responses)
    suspend(stream, state)


@Part
def draw_departing_items(
    _: int, draw: TraitDraw, departures: Departures, stream: Stream, responses: Scores
) -> None:
    """Redraw the answered cells of the items in `departures.order`."""
    state = resume(stream)
    for item in departures.order:
        for at in range(0, len(draw.odds), 16):
            if departures.new_effect[item]:
                state, noise = next_normal(state)
                store(departures.effects, at, noise)
            theta = load16(draw.locations, at) * departures.slopes[item]
            theta += load16(departures.effects, at) * departures.effect_sds[item]
            store(draw.odds, at, _odds_within(theta, draw.limit))
        if departures.follows[item] >= 0:
            state = _draw_dependent_item(draw, departures, item, state, responses)
        else:
            state = _draw_item(draw, item, draw.tops[item], state, responses)
    suspend(stream, state)

"""Residuals, a chunk of persons at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Scores, Singles
from q3dist.engine.compiling import inline_step
from q3dist.engine.correlate import PRESENT, RESIDUAL, Correlator
from q3dist.engine.groups import ScoreGroups
from q3dist.engine.lanes import (
    Lanes,
    aligned,
    constant,
    convert,
    filled,
    load16,
    maximum,
    minimum,
    sqrt,
    store,
    total,
    where,
)
from q3dist.engine.layout import Layout
from q3dist.engine.moments import Reals, cumulants, mean_score
from q3dist.engine.overlaps import CHUNK
from q3dist.engine.parts import Call, Part
from q3dist.engine.persons import Persons


class _Model(NamedTuple):
    responses: Scores
    weights: Reals
    group_odds: Reals
    group_of: NDArray[np.uint32]
    odds: Reals  # scratch: those of the chunk's persons
    bounded: Flags


def bind_residuals(
    kind: str,
    responses: Scores,
    layout: Layout,
    bounded: Flags,
    groups: ScoreGroups,
    persons: Persons,
    work: Correlator,
) -> Call:
    """The part that fills `work.factors` for the chunk that starts at a given person."""
    if persons.scores is not None:
        scratch = np.zeros((2, CHUNK), np.float32)
        return _fill_from_scores.bind(
            kind != "raw", responses, persons.scores, groups.of_person, scratch, layout, work
        )
    odds = aligned(CHUNK, persons.odds.dtype)
    model = _Model(responses, persons.weights, persons.odds, groups.of_person, odds, bounded)
    return (_fill_raw if kind == "raw" else _fill_standardized).bind(model, layout, work)


@inline_step
def _keep(residual: Lanes, score: Lanes, item: int, first: int, at: int, work: Correlator) -> Lanes:
    """Store and return sixteen residuals, with 0 for a gap or a dropped person."""
    present = (score >= 0) & (load16(work.kept, first + at) > 0)
    single = where(present, convert(residual, np.float32), 0)
    store(work.factors, (RESIDUAL, item, at), single)
    if not work.complete:
        store(work.factors, (PRESENT, item, at), present)
    return single


@inline_step
def _fill_item(
    model: _Model, work: Correlator, item: int, top: int, first: int, size: int, cap: float
) -> None:
    """Residuals are raw where `cap` is 0, and otherwise standardized and at most that large."""
    added = filled(load16(work.factors, (0, 0, 0)), 0)
    for at in range(0, size, 16):
        odds, score = load16(model.odds, at), load16(model.responses, (item, first + at))
        if cap != 0:
            mean, variance, _, _ = cumulants(model.weights, item, top, odds)
            residual = (filled(mean, score) - mean) / sqrt(variance + 1e-12)
            residual = minimum(maximum(residual, -cap), cap)
        else:
            residual = filled(odds, score) - mean_score(model.weights, item, top, odds)[0]
        added += _keep(residual, score, item, first, at, work)
    work.item_sums[item] += total(added)


@inline_step
def _fill(first: int, model: _Model, layout: Layout, work: Correlator, cap: float) -> None:
    size = min(CHUNK, layout.persons - first)
    for person in range(np.uint64((size + 15) & ~15)):
        model.odds[person] = model.group_odds[model.group_of[np.uint64(first) + person]]
    for item, top in enumerate(layout.tops):
        if top == 1:
            _fill_item(model, work, item, constant(1), first, size, cap)
        else:
            _fill_item(model, work, item, top, first, size, cap)


@Part
def _fill_raw(first: int, model: _Model, layout: Layout, work: Correlator) -> None:
    _fill(first, model, layout, work, 0.0)


@Part
def _fill_standardized(first: int, model: _Model, layout: Layout, work: Correlator) -> None:
    # A diverged weight of a rare category can drag its one person far out, whose standardized
    # residuals alone would then make Q3 equal 1.
    diverged = model.bounded[0] and len(model.weights) > 2
    _fill(first, model, layout, work, np.sqrt(layout.persons) / 2 if diverged else np.inf)


@Part
def _fill_from_scores(
    first: int,
    standardized: bool,
    responses: Scores,
    scores: Singles,
    group_of: NDArray[np.uint32],
    own: Singles,
    layout: Layout,
    work: Correlator,
) -> None:
    """From each group's (mean or variance, items, groups) expected scores."""
    size, groups = min(CHUNK, layout.persons - first), group_of[first:]
    for item in range(len(layout.tops)):
        for moment in range(1 + standardized):
            of_groups, of_persons = scores[moment, item], own[moment]
            for person in range(size):
                of_persons[person] = of_groups[groups[person]]
        added = filled(load16(own, (0, 0)), 0)
        for at in range(0, size, 16):
            score = load16(responses, (item, first + at))
            residual = filled(added, score) - load16(own, (0, at))
            if standardized:
                residual /= sqrt(maximum(load16(own, (1, at)), 1e-12))
            added += _keep(residual, score, item, first, at, work)
        work.item_sums[item] += total(added)

"""Responses redrawn given each person's total score: the conditional generator.

It draws *units*. A unit is an item, or the sum of several whose dependence is to be kept; that
sum is then split as it was in a randomly chosen person with the same sum.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.given_score import ScoreTable, holds, move_to, new_score_table, tabulate
from q3dist.engine.lanes import aligned, constant, count_true, load4, load16, padded, store
from q3dist.engine.layout import Layout, run_starts
from q3dist.engine.parts import Part
from q3dist.engine.streams import Stream, next_words, resume, suspend

_WORDS = 2.0**31  # chances are compared with 31 random bits
_STOCK_BYTES = 2**28


class Units(NamedTuple):
    """What is drawn, and how it becomes item scores."""

    layout: Layout  # of the units, with the persons in the items' order
    log_weights: Floats
    totals: NDArray[np.int16]
    members: Ints  # the units' items, end to end
    member_start: Ints
    donor_start: Ints  # [unit, sum]: the first of the observed splits of that sum
    donors: Scores  # (splits, most members)


class Redraw(NamedTuple):
    """A pattern's table is costly, so it serves a batch of replicates, which wait in `stock`."""

    units: Units
    table: ScoreTable
    cuts: NDArray[np.int32]  # [unit, score left, k]: the unit scores over k if a word is past this
    stock: Scores  # (persons / 16, units, batch, 16)
    words: NDArray[np.int32]


def plain_units(layout: Layout, log_weights: Floats, totals: NDArray[np.int16]) -> Units:
    """Every item is its own unit."""
    items = len(layout.tops)
    no_splits = np.zeros((0, 0), np.int64), np.zeros((0, 0), np.int8)
    return Units(
        layout, log_weights, totals, np.arange(items), run_starts(np.ones(items, int)), *no_splits
    )


def batch_size(layout: Layout) -> int:
    """As many replicates as make the tables' cost small, within a memory cap."""
    wanted = 44 + 16 * int(layout.tops.sum()) * len(layout.answered) // layout.persons
    fitting = _STOCK_BYTES // (padded(layout.persons, 16) * len(layout.tops))
    return max(4, min(wanted, 252, fitting) // 4 * 4)


def new_redraw(units: Units, most: int) -> Redraw:
    """Buffers for batches of at `most` replicates."""
    tops, persons = units.layout.tops, units.layout.persons
    batch = min(batch_size(units.layout), padded(most, 4))
    top = int(tops.max())
    cuts_shape = (len(tops), int(tops.sum()) + 1, 1 if top == 1 else padded(top, 4))
    cuts = aligned(cuts_shape, np.int32)
    cuts[:] = _WORDS - 1
    stock = aligned((padded(persons, 16) // 16, len(tops), batch, 16), np.int8)
    stock[:] = MISSING
    return Redraw(
        units=units,
        table=new_score_table(tops),
        cuts=cuts,
        stock=stock,
        words=aligned(padded(max(batch * len(tops), persons), 16), np.int32),
    )


@bare_step
def _fill_words(stream: Stream, words: NDArray[np.int32], count: int) -> None:
    state = resume(stream)
    for at in range(0, count, 16):
        state, drawn = next_words(state)
        store(words, at, drawn >> 1)
    suspend(stream, state)


@inline_step
def _fill_cuts(table: ScoreTable, row: int, cuts: NDArray[np.int32]) -> None:
    """For the unit that row `row` of the table adds to the one before."""
    unit, sums = table.order[row - 1], table.sums
    for score in range(table.spans[row, 0], table.spans[row, 1]):
        at = table.margin + score
        below, scale = 0.0, _WORDS / (sums[row, np.uint64(at)] + 1e-290)
        for k in range(table.tops[unit]):
            below += table.chances[k, unit] * sums[row - 1, np.uint64(at - k)]
            cuts[unit, np.uint64(score), k] = np.int64(min(below * scale, _WORDS) + 0.5) - 1


@inline_step
def _draw_score(cuts: NDArray[np.int32], unit: int, width: int, left: int, word: int) -> int:
    if width == 1:
        return int(cuts[unit, np.uint64(left), 0] < word)
    score = 0
    for k in range(0, width, 4):
        score += count_true(load4(cuts, (unit, left, k)) < word)
    return score


@inline_step
def _draw_person(redraw: Redraw, person: int, units: int, width: int) -> None:
    """Draw the answered units, last first. Four replicates at a time hide the loads' delay."""
    cuts, words, drawn = redraw.cuts, redraw.words, redraw.stock[person >> 4]
    lane, at = np.uint64(person & 15), np.uint64(0)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for first in range(np.uint64(0), np.uint64(drawn.shape[1]), np.uint64(4)):
        a = b = c = d = int(redraw.units.totals[person])
        for position in range(units - 1, -1, -1):
            unit: Any = np.uint64(redraw.table.order[np.uint64(position)])
            score = _draw_score(cuts, unit, width, a, words[at])
            a, drawn[unit, first, lane] = a - score, score
            score = _draw_score(cuts, unit, width, b, words[at + one])
            b, drawn[unit, first + one, lane] = b - score, score
            score = _draw_score(cuts, unit, width, c, words[at + two])
            c, drawn[unit, first + two, lane] = c - score, score
            score = _draw_score(cuts, unit, width, d, words[at + three])
            d, drawn[unit, first + three, lane] = d - score, score
            at += three + one


@Part
def restock(row: int, redraw: Redraw, stream: Stream) -> None:
    """Draw the next batch of replicates, if the last is used up."""
    if row % redraw.stock.shape[2]:
        return
    layout, totals, width = redraw.units.layout, redraw.units.totals, redraw.cuts.shape[2]
    log_weights, table = redraw.units.log_weights, redraw.table
    move_to(0.0, log_weights, table)
    for pattern in range(len(layout.answered)):
        first, last = layout.pattern_start[pattern], layout.pattern_start[pattern + 1]
        lowest, highest, units = constant(2**15), constant(0), 0
        for person in range(first, last):
            lowest, highest = min(lowest, totals[person]), max(highest, totals[person])
        for person in range(first, last):
            score: Any = np.int64(totals[person])
            if person == first or not holds(table, units, score):
                units = tabulate(
                    log_weights, layout.answered[pattern], lowest, highest, score, table
                )
                for row in range(1, units + 1):
                    _fill_cuts(table, row, redraw.cuts)
            _fill_words(stream, redraw.words, redraw.stock.shape[2] * units)
            if width == 1:
                _draw_person(redraw, person, units, constant(1))
            elif width == 4:
                _draw_person(redraw, person, units, constant(4))
            else:
                _draw_person(redraw, person, units, width)


@Part
def take(row: int, redraw: Redraw, stream: Stream, responses: Scores) -> None:
    """Write out one replicate of the batch. Cells outside every unit are left alone."""
    units, stock, replicate = redraw.units, redraw.stock, row % redraw.stock.shape[2]
    for unit in range(stock.shape[1]):
        members = units.members[units.member_start[unit] : units.member_start[unit + 1]]
        if len(units.donors) == 0 or units.donor_start[unit, 0] < 0:
            for block in range(len(stock)):
                store(
                    responses, (members[0], 16 * block), load16(stock, (block, unit, replicate, 0))
                )
            continue
        _fill_words(stream, redraw.words, units.layout.persons)
        for person in range(units.layout.persons):
            score = stock[person >> 4, unit, replicate, person & 15]
            if score >= 0:
                first, last = units.donor_start[unit, score], units.donor_start[unit, score + 1]
                donor = first + ((redraw.words[person] * (last - first)) >> 31)
                for position in range(len(members)):
                    responses[members[position], person] = units.donors[donor, position]

"""The distribution of the total score, item by item: the elementary symmetric functions.

One table serves the full conditional likelihood and the conditional generator. It holds the chances
of a person at some location, which cancels in both. In a long test no one location makes every
score likely enough to compute with, so it is moved as needed.
"""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints
from q3dist.engine.compiling import bare_step, inline_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.lanes import aligned, filled, load8, maximum, padded, store

_LEAST_CHANCE = 1e-200
_FARTHEST = 64.0  # logits


class ScoreTable(NamedTuple):
    tops: Ints
    margin: int  # cells of 0 before the score 0
    location: Floats  # (1,)
    chances: Floats  # (categories, padded items) at that location
    means: Floats
    log_norms: Floats  # of each item's weights there
    order: Ints  # the answered items
    spans: Ints  # (items + 1, 2): the range of scores that was tabulated in each row
    sums: Floats  # [row, margin + s]: the chance that the first `row` answered items sum to s


def new_score_table(tops: Ints) -> ScoreTable:
    margin, width = padded(int(tops.max()), 8), padded(len(tops), 8)
    sums = aligned((len(tops) + 1, padded(int(tops.sum()) + 1, 8) + 2 * margin + 16), np.float64)
    sums[0, margin] = 1
    return ScoreTable(
        tops=tops,
        margin=margin,
        location=np.zeros(1),
        chances=aligned((int(tops.max()) + 1, width), np.float64),
        means=aligned(width, np.float64),
        log_norms=aligned(width, np.float64),
        order=np.zeros(len(tops), np.int64),
        spans=np.tile([0, 1], (len(tops) + 1, 1)).astype(np.int64),
        sums=sums,
    )


@bare_step
def move_to(location: float, log_weights: Floats, table: ScoreTable) -> None:
    """Find the items' chances at this location. Call it first, and whenever the weights change."""
    chances, table.location[0] = table.chances, location
    for item in range(0, len(table.means), 8):
        peak = load8(log_weights, (0, item))
        for k in range(1, len(chances)):
            peak = maximum(load8(log_weights, (k, item)) + k * location, peak)
        norm = mean = filled(peak, 0)
        for k in range(len(chances)):
            weight = exp(load8(log_weights, (k, item)) + k * location - peak)
            store(chances, (k, item), weight)
            norm, mean = norm + weight, mean + k * weight
        scale = 1 / norm
        for k in range(len(chances)):
            store(chances, (k, item), load8(chances, (k, item)) * scale)
        store(table.means, item, mean * scale)
        store(table.log_norms, item, peak + log(norm))


@inline_step
def holds(table: ScoreTable, rows: int, score: int) -> bool:
    """Whether the table, of so many items, has this total to full precision."""
    return bool(table.sums[rows, table.margin + score] > _LEAST_CHANCE)


@bare_step
def tabulate(
    log_weights: Floats, answered: Flags, lowest: int, highest: int, wanted: int, table: ScoreTable
) -> int:
    """Fill the table for totals from `lowest` to `highest`, so that it `holds` the `wanted` one.

    Returns the number of answered items.
    """
    tops, sums, margin = table.tops, table.sums, table.margin
    rows = whole = 0
    for item in range(len(tops)):
        table.order[rows] = item
        rows, whole = rows + answered[item], whole + tops[item] * answered[item]
    for attempt in range(2):
        low, high = -_FARTHEST, _FARTHEST
        for _ in range(20 * attempt):
            move_to((low + high) / 2, log_weights, table)
            mean = 0.0
            for row in range(rows):
                mean += table.means[table.order[row]]
            low, high = (table.location[0], high) if mean < wanted else (low, table.location[0])
        reached = 0
        for row in range(rows):
            item = table.order[row]
            reached += tops[item]
            start, stop = max(0, lowest - (whole - reached)) & ~7, min(reached, highest) + 1
            table.spans[row + 1, 0], table.spans[row + 1, 1] = start, stop
            zero, end = filled(load8(sums, (0, 0)), 0), margin + ((stop + 7) & ~7)
            for s in range(margin + start, end, 8):
                added = zero
                for k in range(tops[item] + 1):
                    added += load8(sums, (row, s - k)) * table.chances[k, item]
                store(sums, (row + 1, s), added)
            for s in range(end, end + margin, 8):
                store(sums, (row + 1, s), zero)
        if holds(table, rows, wanted):
            break
    return rows

"""Responses given a person's total score, in which the trait cancels.

One table serves both the full conditional likelihood and the conditional generator. It is built
from logarithms of the elementary symmetric functions, which overflow at no test length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints
from q3dist.engine.compiling import bare_step
from q3dist.engine.elementary import exp, log
from q3dist.engine.lanes import aligned, filled, load8, maximum, padded, store, total
from q3dist.engine.layout import Layout, run_starts
from q3dist.engine.parts import Part

IMPOSSIBLE = -1e30  # the log-weight of an unused category: finite, so differences are never NaN


class ScoreTable(NamedTuple):
    """Items are added one at a time, and read back from the last to the first."""

    tops: Ints
    row_start: Ints  # the first row of each item in `chances`
    chances: Floats  # [row of (item, k), s]: P(item scores k | it and earlier items score s)
    spans: Ints  # (items, 2): the range of s that was tabulated
    log_sums: Floats  # (2, margin + s): scratch, then the log functions of all items in row 0
    flow: Floats  # (2, margin + s): scratch
    margin: int


def new_score_table(tops: Ints) -> ScoreTable:
    width = padded(int(tops.sum()) + 1, 8) + 8
    margin = padded(int(tops.max()), 8)
    row_start = run_starts(tops + 1)
    return ScoreTable(
        tops=tops,
        row_start=row_start,
        chances=aligned((int(row_start[-1]), width), np.float64),
        spans=np.zeros((len(tops), 2), np.int64),
        log_sums=aligned((2, 2 * margin + width), np.float64),
        flow=aligned((2, 2 * margin + width), np.float64),
        margin=margin,
    )


@bare_step
def tabulate(
    log_weights: Floats, answered: Flags, totals: NDArray[np.int16], table: ScoreTable
) -> None:
    """Fill the table for persons with these totals on these items."""
    tops, chances, log_sums, margin = table.tops, table.chances, table.log_sums, table.margin
    lowest = highest = totals[0]
    for score in totals:
        lowest, highest = min(lowest, score), max(highest, score)
    still_to_come = reached = side = 0
    for item in range(len(tops)):
        still_to_come += tops[item] * answered[item]
        side ^= answered[item]
    log_sums[:] = IMPOSSIBLE
    log_sums[side, margin] = 0
    for item in range(len(tops)):
        if not answered[item]:
            continue
        reached += tops[item]
        still_to_come -= tops[item]
        start, stop = max(0, lowest - still_to_come), min(reached, highest) + 1
        table.spans[item, 0], table.spans[item, 1] = start, stop
        row = table.row_start[item]
        for s in range(start, stop, 8):
            peak = filled(load8(chances, (0, 0)), IMPOSSIBLE)
            for k in range(tops[item] + 1):
                peak = maximum(load8(log_sums, (side, margin + s - k)) + log_weights[k, item], peak)
            norm = filled(peak, 1e-300)
            for k in range(tops[item] + 1):
                term = exp(load8(log_sums, (side, margin + s - k)) + log_weights[k, item] - peak)
                store(chances, (row + k, s), term)
                norm += term
            store(log_sums, (1 - side, margin + s), peak + log(norm))
            scale = 1 / norm
            for k in range(tops[item] + 1):
                store(chances, (row + k, s), load8(chances, (row + k, s)) * scale)
        side = 1 - side


@Part
def expect_given_scores(
    _: int,
    log_weights: Floats,
    layout: Layout,
    totals: NDArray[np.int16],
    table: ScoreTable,
    expected: Floats,
) -> float:
    """Fill in the category counts that the totals predict, and return the log normalizer."""
    flow, margin = table.flow, table.margin
    expected[:] = 0
    log_norm = 0.0
    for pattern in range(len(layout.answered)):
        scores = totals[layout.pattern_start[pattern] : layout.pattern_start[pattern + 1]]
        tabulate(log_weights, layout.answered[pattern], scores, table)
        side = 0
        flow[side] = 0
        for score in scores:
            flow[side, margin + score] += 1
            log_norm += table.log_sums[0, margin + score]
        for item in range(len(table.tops) - 1, -1, -1):
            if not layout.answered[pattern, item]:
                continue
            flow[1 - side] = 0
            for k in range(table.tops[item] + 1):
                chose = filled(load8(flow, (0, 0)), 0)
                for s in range(table.spans[item, 0], table.spans[item, 1], 8):
                    chance = load8(table.chances, (table.row_start[item] + k, s))
                    persons = load8(flow, (side, margin + s)) * chance
                    left = (1 - side, margin + s - k)
                    store(flow, left, load8(flow, left) + persons)
                    chose += persons
                expected[k, item] += total(chose)
            side = 1 - side
    return log_norm

"""Full conditional maximum likelihood: the chance of the responses given each total score."""

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import inline_step
from q3dist.engine.given_score import ScoreTable, holds, move_to, new_score_table, tabulate
from q3dist.engine.groups import ScoreGroups, count_groups
from q3dist.engine.item_tables import Estimator, ItemTables, Sample, Trait, clear
from q3dist.engine.lanes import aligned, filled, load8, store, total
from q3dist.engine.layout import Layout
from q3dist.engine.parts import Part


def conditional_likelihood(sample: Sample, tables: ItemTables, _: Trait) -> Estimator:
    table = new_score_table(tables.tops)
    flow = aligned((2, table.sums.shape[1]), np.float64)
    return Estimator(
        sample.counts.categories,
        [count_groups.bind(sample.counted, sample.groups)],
        _expect.bind(sample.layout, sample.groups, tables, table, flow),
    )


@inline_step
def _clear_flow(flow: Floats, side: int, table: ScoreTable, row: int) -> None:
    """Zero all that the row before will read."""
    zero, margin = filled(load8(flow, (0, 0)), 0), table.margin
    for s in range(table.spans[max(row - 1, 0), 0], table.spans[row, 1] + margin + 8, 8):
        store(flow, (side, margin + s), zero)


@inline_step
def _spread_over_items(table: ScoreTable, rows: int, flow: Floats, expected: Floats) -> None:
    """From the last item to the first. `flow[0]` has the persons at each total over its chance."""
    margin, side = table.margin, 0
    for row in range(rows - 1, -1, -1):
        item = table.order[row]
        _clear_flow(flow, 1 - side, table, row)
        for k in range(table.tops[item] + 1):
            chance, chose = table.chances[k, item], filled(load8(flow, (0, 0)), 0)
            for s in range(margin + table.spans[row, 0], margin + table.spans[row, 1], 8):
                persons = load8(flow, (side, s + k)) * chance
                store(flow, (1 - side, s), load8(flow, (1 - side, s)) + persons)
                chose += persons * load8(table.sums, (row, s))
            expected[k, item] += total(chose)
        side = 1 - side


@Part
def _expect(
    with_value: int,
    layout: Layout,
    groups: ScoreGroups,
    tables: ItemTables,
    table: ScoreTable,
    flow: Floats,
) -> float:
    log_weights, log_norm = tables.log_weights, 0.0
    clear(tables.expected)
    move_to(0.0, log_weights, table)
    for pattern in range(len(layout.answered)):
        first, last = groups.start[pattern], groups.start[pattern + 1]
        lowest, highest = groups.pattern_tops[pattern], -1
        for group in range(first, last):
            if groups.sizes[group] > 0:
                score = int(groups.scores[group])
                lowest, highest = min(lowest, score), max(highest, score)
        group = first
        while group < last and highest >= 0:
            if groups.sizes[group] == 0:
                group += 1
                continue
            wanted = int(groups.scores[group])
            rows = tabulate(log_weights, layout.answered[pattern], lowest, highest, wanted, table)
            _clear_flow(flow, 0, table, rows)
            item_norms = 0.0
            for row in range(rows if with_value else 0):
                item_norms += table.log_norms[table.order[row]]
            while group < last:
                size, score = groups.sizes[group], int(groups.scores[group])
                if size > 0:
                    if score != wanted and not holds(table, rows, score):
                        break
                    chance = table.sums[rows, table.margin + score] + 1e-300
                    flow[0, table.margin + score] += size / chance
                    if with_value:
                        log_norm += size * (np.log(chance) + item_norms - score * table.location[0])
                group += 1
            _spread_over_items(table, rows, flow, tables.expected)
    return log_norm

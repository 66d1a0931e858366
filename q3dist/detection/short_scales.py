"""Replicates of a short scale, moved to the same item totals and spread of scores.

With few items, Q3 moves with both. The bootstrap of `analyze` follows each data set's own, so that
this scatter costs it no power. One bootstrap can judge all replicates only once it is taken out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.generators import Generator
from q3dist.engine.outcomes import Outcomes
from q3dist.engine.parts import Call, Part
from q3dist.engine.streams import Stream
from q3dist.null.matching import match_item_totals
from q3dist.null.runs import Run

_POWERS = np.array([2, 3, 4])  # of the scores; the item totals give the first


class Block(NamedTuple):
    """Replicates, and for each its item totals and then its sums of powers of the scores."""

    outcomes: Outcomes
    margins: Floats


@Part
def _count_scores(row: int, responses: Scores, persons: int, counts: Ints) -> None:
    for person in range(persons):
        total = 0
        for item in range(len(responses)):
            total += max(responses[item, person], 0)
        counts[row, total] += 1


@dataclass(frozen=True, eq=False)
class _Counting(Generator):
    """Another generator, which also counts the total scores in each replicate of a block."""

    source: Generator
    counts: Ints

    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        count = _count_scores.bind(responses, self.layout.persons, self.counts)
        return [*self.source.bind(responses, stream, most), count]

    def batch_size(self) -> int:
        return self.source.batch_size()


def draw_blocks(run: Run, blocks: range) -> list[Block]:
    source, drawn = run.generator, []
    counts = np.zeros((source.block_size(), source.layout.tops.sum() + 1), np.int64)
    powers = np.linspace(-1, 1, counts.shape[1])[:, None] ** _POWERS
    counting = _Counting(source.layout, source.log_weights, source, counts)
    for outcomes in replace(run, generator=counting).outcomes(blocks, keep_pairs=True):
        sums = counts[: len(outcomes.q3)] @ powers
        drawn.append(Block(outcomes, np.hstack([outcomes.item_totals, sums])))
        counts[:] = 0
    return drawn


def mean_margins(blocks: Sequence[Block]) -> Floats:
    return np.asarray(np.vstack([block.margins for block in blocks]).mean(axis=0))


def moved_to(blocks: Sequence[Block], margins: Floats) -> Outcomes:
    """The replicates, with each pair's regression on their margins moved to these."""
    items = len(margins) - len(_POWERS)
    joined = match_item_totals([block.outcomes for block in blocks], margins[:items])
    own = np.vstack([block.margins for block in blocks]) - margins
    # What the item totals leave of the sums is all that is still to be taken out.
    predictors = np.column_stack([np.ones(len(own)), own[:, :items]])
    fitted = np.linalg.lstsq(predictors, own[:, items:], rcond=1e-9)[0]
    left = own[:, items:] - own[:, :items] @ fitted[1:]
    centred = (left - left.mean(axis=0)).round(6)  # exactly 0 where the scores were given
    for q3 in joined.q3.T:
        if (tested := ~np.isnan(q3)).sum() > 2 * len(margins):
            deviations = q3[tested] - q3[tested].mean()
            q3 -= left @ np.linalg.lstsq(centred[tested], deviations, rcond=1e-5)[0]
    tested = ~np.isnan(joined.q3)
    return joined._replace(
        maxima=joined.q3.max(axis=1, where=tested, initial=-np.inf)[None],
        means=(joined.q3.sum(axis=1, where=tested) / np.maximum(tested.sum(axis=1), 1))[None],
    )

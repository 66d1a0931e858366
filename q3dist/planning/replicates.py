"""Runs of replicates, reduced to the few numbers that power needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from q3dist.arrays import Floats, Singles
from q3dist.engine.fitting import fit_identified
from q3dist.engine.generators import Generator, GivenScores, Planted
from q3dist.engine.outcomes import Outcomes
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.distribution import tie_tolerance
from q3dist.null.matching import MOST_ITEMS_MATCHED, match_item_totals
from q3dist.null.pairs import cluster_contrasts
from q3dist.null.runs import Run

_POOLED_SAMPLES, _MOST_POOLED_CELLS = 40, 20_000_000
# Every size of study uses the same streams, which keeps a power curve smooth.
_SCALES, _NULL, _PLANTED, _POOLED = ((number,) for number in range(4))

Measure = Callable[[Outcomes], Floats]
Join = Callable[[Iterable[Floats]], Floats]


def _stacked(parts: Iterable[Floats]) -> Floats:
    return np.concatenate(list(parts))


def _added(parts: Iterable[Floats]) -> Floats:
    return np.asarray(sum(parts))


@dataclass(frozen=True)
class Simulator:
    """Runs replicates by one method, seed and mapper."""

    method: Q3Method
    seed: int
    map_blocks: BlockMapper
    label: str = "Simulating"

    def with_dependence(self, planted: Planted, replicates: int) -> Floats:
        """The tested statistic and Q3,*, as (2, replicates)."""
        return self._run(planted, replicates, _PLANTED, partial(_statistics, planted, None)).T

    def by_chance(self, planted: Planted, null: Generator, replicates: int) -> Floats:
        """The same from `null`. For a pair, a third row has the largest studentized pair."""
        scales = self._scales(null, max(replicates // 8, 200)) if planted.pairs else None
        return self._run(null, replicates, _NULL, partial(_statistics, planted, scales)).T

    def _scales(self, null: Generator, replicates: int) -> Singles:
        """Each pair's mean and 1 / SD. They serve only for a maximum, so rough ones will do."""
        count, added, squares = self._run(null, replicates, _SCALES, _moments, _added)
        centre = added / np.maximum(count, 1)
        sd = np.sqrt(np.maximum(squares - added * centre, 0) / np.maximum(count - 1, 1))
        testable = sd > tie_tolerance(null.layout.persons)
        return np.array([centre, 1 / np.where(testable, sd, np.nan)], np.float32)

    def _run(
        self,
        generator: Generator,
        replicates: int,
        key: tuple[int],
        measure: Measure,
        join: Join = _stacked,
    ) -> Floats:
        run = Run.of(generator, self.method, Sampling(replicates, self.seed), key)
        if len(generator.layout.tops) > MOST_ITEMS_MATCHED:
            task = partial(_measured, run, measure, join)
            return join(self.map_blocks(task, run.tasks(), label=self.label))
        tasks = self.map_blocks(partial(_drawn, run), run.tasks(), label=self.label)
        blocks = list(chain.from_iterable(tasks))
        typical = np.vstack([block.item_totals for block in blocks]).mean(axis=0)
        return measure(match_item_totals(blocks, typical))  # as `analyze` does on a short scale


def _drawn(run: Run, blocks: range) -> list[Outcomes]:
    return list(run.outcomes(blocks, keep_pairs=True))


def _measured(run: Run, measure: Measure, join: Join, blocks: range) -> Floats:
    return join(map(measure, run.outcomes(blocks, keep_pairs=True)))


def _above_mean(outcomes: Outcomes) -> Singles:
    return np.asarray(outcomes.q3 - outcomes.means[0, :, None].astype(np.float32))


def _moments(outcomes: Outcomes) -> Floats:
    values = _above_mean(outcomes)
    tested = ~np.isnan(values)
    values[~tested] = 0
    return np.array([x.sum(axis=0, dtype=float) for x in (tested, values, values**2)])


def _statistics(planted: Planted, scales: Singles | None, outcomes: Outcomes) -> Floats:
    if planted.pairs:
        first, second, _ = planted.pairs[0]
        tested = outcomes.q3[:, second * (second - 1) // 2 + first] - outcomes.means[0]
    else:
        testlet_of = -1 - np.arange(len(planted.layout.tops))
        for number, (items, _) in enumerate(planted.testlets):
            testlet_of[list(items)] = number
        rows, columns = np.tril_indices(len(testlet_of), -1)
        tested = cluster_contrasts(testlet_of[rows] == testlet_of[columns], outcomes.q3)
    kept = [tested, outcomes.maxima[0] - outcomes.means[0]]
    if scales is not None:
        studentized = (_above_mean(outcomes) - scales[0]) * scales[1]
        kept.append(np.fmax.reduce(studentized, axis=1, initial=-np.inf))
    return np.column_stack(kept)


def typical_bootstrap(planted: Planted, seed: int) -> Generator:
    """What `analyze` would draw from, for complete data with typical estimates and scores.

    The dependence shifts both, so they are taken from many of its data sets pooled.
    """
    layout = planted.layout
    times = min(max(_MOST_POOLED_CELLS // (layout.persons * len(layout.tops)), 1), _POOLED_SAMPLES)
    pooled = planted.repeated(times)
    pipeline = Pipeline(pooled.layout, Q3Method())
    pipeline.draw_from(pooled)
    fit = fit_identified(pipeline.draw(new_stream(seed, _POOLED)), layout.tops, Q3Method())
    totals = np.repeat(fit.groups.totals, fit.groups.sizes)[times // 2 :: times]
    return GivenScores.of(layout, fit.log_weights, totals)

"""Runs of replicates, reduced to the few numbers that power needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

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
from q3dist.null.matching import MOST_ITEMS_MATCHED
from q3dist.null.runs import Run
from q3dist.null.statistics import cluster_contrasts
from q3dist.planning import short_scales

_POOLED_SAMPLES, _POOLED_CELLS = 40, (400_000, 20_000_000)
# Every size of study uses the same streams, which keeps a power curve smooth.
_SCALES, _NULL, _PLANTED, _POOLED = ((number,) for number in range(4))

Measure = Callable[[Outcomes], Floats]
Join = Callable[[Iterable[Floats]], Floats]


def _stacked(parts: Iterable[Floats]) -> Floats:
    return np.concatenate(list(parts))


def _added(parts: Iterable[Floats]) -> Floats:
    return np.asarray(sum(parts))


class Chance(NamedTuple):
    """Replicates without the dependence."""

    values: Floats  # the tested statistic, Q3,* and, for a pair, the largest studentized pair
    margins: Floats | None


@dataclass(frozen=True)
class Simulator:
    """Runs replicates by one method, seed and mapper."""

    method: Q3Method
    seed: int
    map_blocks: BlockMapper
    label: str = "Simulating"

    def by_chance(
        self, planted: Planted, null: Generator, replicates: int, *, all_pairs: bool = True
    ) -> Chance:
        """What `planted` tests, in replicates from `null`."""
        scales = None
        if planted.pairs and all_pairs:
            scales = self._scales(null, max(replicates // 8, 200))
        values, margins = self._run(null, replicates, _NULL, partial(_statistics, planted, scales))
        return Chance(values.T, margins)

    def with_dependence(self, planted: Planted, replicates: int, chance: Chance) -> Floats:
        """The tested statistic and Q3,*, as (2, replicates), to be judged by `chance`."""
        measure = partial(_statistics, planted, None)
        return self._run(planted, replicates, _PLANTED, measure, margins=chance.margins)[0].T

    def _scales(self, null: Generator, replicates: int) -> Singles:
        """Each pair's mean and 1 / SD. They serve only for a maximum, so rough ones will do."""
        count, added, squares = self._run(null, replicates, _SCALES, _moments, _added)[0]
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
        margins: Floats | None = None,
    ) -> tuple[Floats, Floats | None]:
        """The measures; and on a short scale, the margins that the replicates were moved to."""
        run = Run.of(generator, self.method, Sampling(replicates, self.seed), key)
        if len(generator.layout.tops) > MOST_ITEMS_MATCHED:
            task = partial(_measured, run, measure, join)
            return join(self.map_blocks(task, run.tasks(), label=self.label)), None
        tasks = self.map_blocks(
            partial(short_scales.draw_blocks, run), run.tasks(), label=self.label
        )
        blocks = list(chain.from_iterable(tasks))
        margins = short_scales.mean_margins(blocks) if margins is None else margins
        return measure(short_scales.moved_to(blocks, margins)), margins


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
    cells = layout.persons * len(layout.tops)
    times = max(int(np.clip(_POOLED_SAMPLES * cells, *_POOLED_CELLS)) // cells, 1)
    pooled = planted.repeated(times)
    pipeline = Pipeline(pooled.layout, Q3Method())
    pipeline.draw_from(pooled)
    fit = fit_identified(pipeline.draw(new_stream(seed, _POOLED)), layout.tops, Q3Method())
    totals = np.repeat(fit.groups.totals, fit.groups.sizes)[times // 2 :: times]
    return GivenScores.of(layout, fit.log_weights, totals)

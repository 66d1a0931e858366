"""Runs of replicates, reduced to the few numbers that power needs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Singles
from q3dist.detection import short_scales
from q3dist.engine.fitting import fit_identified
from q3dist.engine.generators import Generator, GivenScores, Planted
from q3dist.engine.outcomes import Outcomes
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper, Result
from q3dist.null.distribution import tie_tolerance
from q3dist.null.matching import MOST_ITEMS_MATCHED
from q3dist.null.runs import Run
from q3dist.null.statistics import cluster_contrasts

_POOLED_SAMPLES, _POOLED_CELLS = 40, (400_000, 20_000_000)
_KEPT_BYTES = 2**28
# Every size of study uses the same streams, which keeps a power curve smooth.
_NULL, _PLANTED, _POOLED, ANALYZED = (1,), (2,), (3,), (4,)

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
        pairs = len(null.layout.tops) * (len(null.layout.tops) - 1) // 2
        twice = all_pairs and bool(planted.pairs)
        keep = twice and 4 * pairs * replicates <= _KEPT_BYTES
        reduce, margins = self._replicates(null, replicates, _NULL, keep=keep)
        scales = _scales(reduce(_moments, _added), null.layout.persons) if twice else None
        return Chance(reduce(partial(_statistics, planted, scales), _stacked).T, margins)

    def with_dependence(self, planted: Planted, replicates: int, chance: Chance) -> Floats:
        """The tested statistic and Q3,*, as (2, replicates), to be judged by `chance`."""
        reduce, _ = self._replicates(planted, replicates, _PLANTED, margins=chance.margins)
        return reduce(partial(_statistics, planted, None), _stacked).T

    def _replicates(
        self,
        generator: Generator,
        replicates: int,
        key: tuple[int],
        *,
        keep: bool = False,
        margins: Floats | None = None,
    ) -> tuple[Callable[[Measure, Join], Floats], Floats | None]:
        """A function that measures the replicates, drawing them again unless they are kept.

        With it come the margins to which a short scale's replicates were moved.
        """
        run = Run.of(generator, self.method, Sampling(replicates, self.seed), key)

        def mapped(task: Callable[[range], Result]) -> Iterator[Result]:
            return self.map_blocks(task, run.tasks(), label=self.label)

        if len(generator.layout.tops) <= MOST_ITEMS_MATCHED:
            blocks = list(chain.from_iterable(mapped(partial(short_scales.draw_blocks, run))))
            margins = short_scales.mean_margins(blocks) if margins is None else margins
            kept = [short_scales.moved_to(blocks, margins)]
        elif keep:
            kept = list(chain.from_iterable(mapped(partial(_drawn, run))))
        else:
            return lambda measure, join: join(mapped(partial(_measured, run, measure, join))), None
        return lambda measure, join: join(map(measure, kept)), margins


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


def _scales(moments: Floats, persons: int) -> Singles:
    """Each pair's mean and 1 / SD; NaN for one that cannot be tested."""
    count, added, squares = moments
    centre = added / np.maximum(count, 1)
    sd = np.sqrt(np.maximum(squares - added * centre, 0) / np.maximum(count - 1, 1))
    return np.array([centre, 1 / np.where(sd > tie_tolerance(persons), sd, np.nan)], np.float32)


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

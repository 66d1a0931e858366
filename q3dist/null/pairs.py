"""The null of every pair, and the Westfall-Young step-down, from one run of replicates.

Studentizing needs the final SDs before the maxima, so there are two passes. The second reads the
replicates from memory if they fit, and otherwise draws them again. The numbers are the same.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints, Singles, to_json_types
from q3dist.engine import pair_tests
from q3dist.engine.generators import GivenScores
from q3dist.engine.lanes import padded
from q3dist.engine.outcomes import Outcomes
from q3dist.null.blocks import BlockMapper, Result
from q3dist.null.distribution import NullDistribution, monte_carlo_p, tie_tolerance
from q3dist.null.matching import MOST_ITEMS_MATCHED, match_item_totals
from q3dist.null.runs import Run, Summaries

PERCENTILES = (25, 50, 75, 95, 99)
KEPT_BYTES = 2**29

# From (replicates, pairs) Q3, one value a replicate. It is sent to workers, so it must pickle.
Statistic = Callable[[Singles], Floats]


def cluster_contrasts(inside: Flags, q3: Singles) -> Floats:
    """Mean Q3 inside testlets less that between. NaN where either has no tested pair."""
    tested = ~np.isnan(q3)
    with np.errstate(invalid="ignore"):
        within, between = (
            q3.sum(axis=1, where=tested & side, dtype=float) / (tested & side).sum(axis=1)
            for side in (inside, ~inside)
        )
    return np.asarray(within - between)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A bootstrap's results. Pair arrays are NaN where a pair is untested.

    Attributes
    ----------
    statistics
        By name, each further statistic's value in every replicate.
    percentiles
        (pairs, 5): the `PERCENTILES` of each pair's Q3, over the replicates that tested it.
    studentized
        The observed Q3 less the mean Q3, in SDs from its own null mean.
    """

    null: NullDistribution
    statistics: Mapping[str, Floats]
    percentiles: Floats
    studentized: Floats
    p_values: Floats
    p_adjusted: Floats

    def to_record(self) -> dict[str, Any]:
        """Strict JSON for `from_record`."""
        arrays = {part.name: to_json_types(getattr(self, part.name)) for part in fields(self)[1:]}
        return {"null": self.null.to_record(), **arrays}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Bootstrap":
        arrays = {part.name: np.array(record[part.name], float) for part in fields(cls)[2:]}
        statistics = {name: np.array(x, float) for name, x in record["statistics"].items()}
        return cls(NullDistribution.from_record(record["null"]), statistics, **arrays)


def replicates_fit(pairs: int, replicates: int) -> bool:
    """Whether every Q3 can be kept, which saves drawing the replicates twice."""
    return 4 * pairs * replicates <= KEPT_BYTES


class _FirstPass(NamedTuple):
    summaries: Summaries
    totals: Floats
    values: Floats  # (statistics, replicates)
    kept: list[Outcomes]


def _first_pass(
    least: Floats, statistics: list[Statistic], keep: bool, blocks: Iterable[Outcomes]
) -> _FirstPass:
    totals = np.zeros((6, len(least)))
    summaries, values, kept = [], [], []
    for outcomes in blocks:
        summaries.append(Summaries.of(outcomes))
        pair_tests.add_moments(outcomes.padded_q3, outcomes.means[0], least, totals)
        values.append([statistic(outcomes.q3) for statistic in statistics])
        if keep:
            kept.append(outcomes)
    return _FirstPass(Summaries.joined(summaries), totals, np.hstack(values), kept)


def _drawn(run: Run, reduce: Callable[[Iterable[Outcomes]], Result], blocks: range) -> Result:
    """One task: draw the blocks and reduce them where they are."""
    return reduce(run.outcomes(blocks, keep_pairs=True))


def _second_pass(
    ascending: Ints, scales: Singles, replicates: int, blocks: Iterable[Outcomes]
) -> tuple[Ints, NDArray[np.unsignedinteger]]:
    as_large = np.zeros(len(ascending), np.int64)
    counter = np.uint16 if replicates < 2**16 else np.uint32
    histograms = np.zeros((len(ascending), pair_tests.BINS), counter)
    for block in blocks:
        pair_tests.add_step_down(
            block.padded_q3, block.means[0], ascending, scales, as_large, histograms
        )
    return as_large, histograms


def _mean_and_sd(count: Floats, added: Floats, squares: Floats) -> tuple[Floats, Floats]:
    mean = added / np.maximum(count, 1)
    return mean, np.sqrt(np.maximum(squares - added * mean, 0) / np.maximum(count - 1, 1))


def bootstrap_pairs(
    run: Run,
    observed: Floats,
    item_totals: Ints,
    map_blocks: BlockMapper,
    *,
    statistics: Mapping[str, Statistic] = {},
    family: Flags | None = None,
    label: str = "Bootstrapping",
) -> Bootstrap:
    """Test the observed Q3 of each pair, or of those in `family`, against the run's replicates."""
    tolerance = tie_tolerance(run.generator.layout.persons)
    matches = isinstance(run.generator, GivenScores) and len(item_totals) <= MOST_ITEMS_MATCHED
    keep = matches or replicates_fit(len(observed), run.sampling.replicates)
    least = np.resize(observed - tolerance, padded(len(observed), 8))
    totals = np.zeros((6, len(least)))
    summaries, values, kept = [], [], []
    first_pass = partial(_first_pass, least, list(statistics.values()), keep)
    parts: Iterable[_FirstPass]
    if matches:
        tasks = map_blocks(partial(_drawn, run, list), run.tasks(), label=label)
        parts = [first_pass([match_item_totals(list(chain.from_iterable(tasks)), item_totals)])]
    else:
        parts = map_blocks(partial(_drawn, run, first_pass), run.tasks(), label=label)
    for part in parts:
        totals += part.totals
        summaries.append(part.summaries)
        values.append(part.values)
        kept += part.kept

    tested, raw_sum, raw_squares, centred_sum, centred_squares, own_as_large = totals[
        :, : len(observed)
    ]
    raw_mean, raw_sd = _mean_and_sd(tested, raw_sum, raw_squares)
    centred = observed - np.nanmean(observed)
    # Pooling keeps the observed data exchangeable with the replicates.
    centre, sd = _mean_and_sd(tested + 1, centred_sum + centred, centred_squares + centred**2)
    testable = (sd > tolerance) & (raw_sd > tolerance) & (True if family is None else family)
    sd = np.where(testable, sd, np.nan)
    studentized = (centred - centre) / sd
    ascending = np.argsort(studentized, kind="stable")[: testable.sum()]
    edge = raw_mean + pair_tests.LOWEST_EDGE * raw_sd
    width = np.maximum(raw_sd, tolerance) / pair_tests.BINS_PER_SD
    columns = [centre, 1 / sd, studentized - tolerance / sd, edge, 1 / width]
    scales = np.column_stack(columns)[ascending].astype(np.float32)

    as_large, histograms = _second_pass(ascending, scales, run.sampling.replicates, kept)
    if not keep:
        replay = partial(
            _drawn, run, partial(_second_pass, ascending, scales, run.sampling.replicates)
        )
        for counts, bins in map_blocks(replay, run.tasks(), label=f"{label}, second pass"):
            as_large += counts
            histograms += bins

    p_adjusted = np.full(len(observed), np.nan)
    p_adjusted[ascending[::-1]] = np.maximum.accumulate(
        monte_carlo_p(as_large, run.sampling.replicates)[::-1]
    )
    percentiles = np.full((len(observed), len(PERCENTILES)), np.nan)
    places = pair_tests.histogram_quantiles(histograms, np.array(PERCENTILES) / 100)
    percentiles[ascending] = np.clip(edge[ascending, None] + places * width[ascending, None], -1, 1)
    return Bootstrap(
        null=run.distributions(Summaries.joined(summaries))[run.method.residuals],
        statistics=dict(zip(statistics, np.hstack(values), strict=True)),
        percentiles=percentiles,
        studentized=studentized,
        p_values=np.where(testable, monte_carlo_p(own_as_large, run.sampling.replicates), np.nan),
        p_adjusted=p_adjusted,
    )

"""The null of every pair, and the Westfall-Young step-down, from one run of replicates.

Studentizing needs the final SDs before the maxima, so there are two passes. The second reads the
replicates from memory if they fit, and otherwise draws them again. The numbers are the same.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial, reduce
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
from q3dist.null.statistics import Statistic

PERCENTILES = (25, 50, 75, 95, 99)
KEPT_BYTES = 2**29
_PAIRS_AT_ONCE = 2**14
_LOWEST_PEAK = -1e6  # stands for a replicate without a tested pair, as JSON has no infinity


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A bootstrap's results. Pair arrays are NaN where a pair is untested.

    Attributes
    ----------
    statistics
        By name, each further statistic's values in the replicates.
    percentiles
        (pairs, 5): the `PERCENTILES` of each pair's Q3, over the replicates that tested it.
    distances, sds, tested
        How far the observed Q3 less the mean Q3 lies above its null mean, its null SD, and the
        number of replicates behind both.
    peaks
        Each replicate's largest studentized value.
    """

    null: NullDistribution
    statistics: Mapping[str, Floats]
    percentiles: Floats
    distances: Floats
    sds: Floats
    tested: Floats
    peaks: Floats
    p_values: Floats
    p_adjusted: Floats

    @property
    def studentized(self) -> Floats:
        """The observed Q3 less the mean Q3, in SDs from its own null mean."""
        return self.studentized_less(0)

    @property
    def null_mean_q3(self) -> float:
        tested = np.isfinite(self.null.q3_max)
        means = self.null.q3_max[tested] - self.null.q3_star[tested]
        return float(means.sum() / max(len(means), 1))

    def studentized_less(self, shifts: Floats | float, widths: Floats | float = 1) -> Floats:
        """The same, had each Q3 been lower by its shift, and its null so many times as wide."""
        return _pooled(self.distances - shifts, self.sds * widths, self.tested)[1]

    def p_adjusted_less(self, shifts: Floats, widths: Floats) -> Floats:
        """`p_adjusted`, raised by the share of the replicates whose peak the shift lets pass."""
        peaks = np.sort(self.peaks)
        passed = peaks.searchsorted(self.studentized) - peaks.searchsorted(
            self.studentized_less(shifts, widths)
        )
        return np.minimum(self.p_adjusted + passed / (len(peaks) + 1), 1)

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
    values: list[Floats]  # of each statistic
    kept: list[Outcomes]


def _first_pass(
    least: Floats,
    statistics: list[Statistic],
    keep: bool,
    before: int,
    blocks: Iterable[Outcomes],
) -> _FirstPass:
    totals = np.zeros((6, len(least)))
    summaries, values, kept = [], [], []
    for outcomes in blocks:
        summaries.append(Summaries.of(outcomes))
        pair_tests.add_moments.bind(outcomes.padded_q3, outcomes.means[0], least, totals)()
        values.append([statistic.of_block(outcomes.q3, before) for statistic in statistics])
        before += len(outcomes.q3)
        if keep:
            kept.append(outcomes)
    return _FirstPass(Summaries.joined(summaries), totals, _joined(values), kept)


def _joined(parts: list[list[Floats]]) -> list[Floats]:
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def _drawn(run: Run, digest: Callable[[int, Iterable[Outcomes]], Result], blocks: range) -> Result:
    """One task: draw the blocks, and reduce them knowing how many replicates came before."""
    return digest(blocks.start * run.generator.block_size(), run.outcomes(blocks, keep_pairs=True))


def _listed(_: int, blocks: Iterable[Outcomes]) -> list[Outcomes]:
    return list(blocks)


def all_outcomes(run: Run, map_blocks: BlockMapper, label: str) -> list[Outcomes]:
    """Every block of a small run, with its pairs."""
    tasks = map_blocks(partial(_drawn, run, _listed), run.tasks(), label=label)
    return list(chain.from_iterable(tasks))


def _added(_: int, blocks: Iterable[Outcomes]) -> Floats:
    return reduce(np.add, (_totals(block) for block in blocks))


def _totals(block: Outcomes) -> Floats:
    totals = np.zeros((6, block.padded_q3.shape[1]))
    pair_tests.add_moments.bind(block.padded_q3, block.means[0], totals[0].copy(), totals)()
    return totals[:, : block.q3.shape[1]]


def pair_moments(run: Run, map_blocks: BlockMapper, label: str) -> tuple[Floats, Floats]:
    """Each pair's mean Q3, NaN if no replicate tested it, and the SD of its Q3 less the mean Q3."""
    tasks = map_blocks(partial(_drawn, run, _added), run.tasks(), label=label)
    tested, added, _, centred, squares, _ = reduce(np.add, tasks)
    means = np.where(tested > 0, added / np.maximum(tested, 1), np.nan)
    return means, _mean_and_sd(tested, centred, squares)[1]


def _no_maxima(block: Outcomes) -> Singles:
    return np.full((2, padded(len(block.q3), 16)), -np.inf, np.float32)


def _step_down(
    ascending: Ints, scales: Singles, replicates: int, blocks: Iterable[tuple[Outcomes, Singles]]
) -> tuple[Ints, NDArray[np.unsignedinteger], list[Singles]]:
    """Each block comes with its maxima over weaker pairs."""
    as_large, peaks = np.zeros(len(ascending), np.int64), []
    counter = np.uint16 if replicates < 2**16 else np.uint32
    histograms = np.zeros((len(ascending), pair_tests.BINS), counter)
    scratch = pair_tests.new_scratch()
    for block, maxima in blocks:
        into = as_large, maxima, histograms
        pair_tests.add_step_down.bind(
            block.padded_q3, block.means[0], ascending, scales, *into, *scratch
        )()
        peaks.append(maxima[1, : len(block.q3)])
    return as_large, histograms, peaks


def _places(histograms: NDArray[np.unsignedinteger]) -> Floats:
    places = np.empty((len(histograms), len(PERCENTILES)))
    pair_tests.fill_quantiles.bind(histograms, np.array(PERCENTILES) / 100, places)()
    return places


def _second_pass_from_memory(
    ascending: Ints, scales: Singles, replicates: int, kept: list[Outcomes]
) -> tuple[Ints, Floats, list[Singles]]:
    """Some pairs at a time, so that their histograms stay in the processor's cache."""
    blocks = [(block, _no_maxima(block)) for block in kept]
    as_large, places = np.empty_like(ascending), np.empty((len(ascending), len(PERCENTILES)))
    for start in range(0, len(ascending) or 1, _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        as_large[some], bins, peaks = _step_down(ascending[some], scales[some], replicates, blocks)
        places[some] = _places(bins)
    return as_large, places, peaks


def _replayed(
    ascending: Ints, scales: Singles, replicates: int, _: int, blocks: Iterable[Outcomes]
) -> tuple[Ints, NDArray[np.unsignedinteger], list[Singles]]:
    return _step_down(ascending, scales, replicates, ((x, _no_maxima(x)) for x in blocks))


def _second_pass_drawn_again(
    ascending: Ints, scales: Singles, run: Run, map_blocks: BlockMapper, label: str
) -> tuple[Ints, Floats, list[Singles]]:
    replay = partial(_drawn, run, partial(_replayed, ascending, scales, run.sampling.replicates))
    parts = map_blocks(replay, run.tasks(), label=f"{label}, second pass")
    as_large, histograms, peaks = next(parts)
    as_large, histograms = as_large.copy(), histograms.copy()  # a cluster's are read-only
    for counts, bins, more in parts:
        as_large += counts
        histograms += bins
        peaks += more
    return as_large, _places(histograms), peaks


def _pooled(distances: Floats, sds: Floats, replicates: Floats) -> tuple[Floats, Floats]:
    """The SD and the studentized value with the observed data among the replicates.

    Pooling keeps the two exchangeable.
    """
    pooled = np.sqrt(sds**2 * (1 - 1 / replicates) + distances**2 / (replicates + 1))
    return pooled, distances * replicates / (replicates + 1) / pooled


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
        parts = [
            first_pass(0, [match_item_totals(all_outcomes(run, map_blocks, label), item_totals)])
        ]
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
    null_mean, null_sd = _mean_and_sd(tested, centred_sum, centred_squares)
    testable = ~np.isnan(observed) & (raw_sd > tolerance) & (True if family is None else family)
    distances = np.where(testable, centred - null_mean, np.nan)
    null_sd, tested = np.maximum(null_sd, tolerance), np.maximum(tested, 2)
    sd, studentized = _pooled(distances, null_sd, tested)
    centre = centred - studentized * sd
    ascending = np.argsort(studentized, kind="stable")[: testable.sum()]
    edge = raw_mean + pair_tests.LOWEST_EDGE * raw_sd
    width = np.maximum(raw_sd, tolerance) / pair_tests.BINS_PER_SD
    columns = [
        centre,
        1 / sd,
        studentized - tolerance / sd,
        edge,
        1 / width,
        null_mean,
        1 / null_sd,
    ]
    scales = np.stack(columns, axis=1, dtype=np.float32)[ascending]

    as_large, places, peaks = (
        _second_pass_from_memory(ascending, scales, run.sampling.replicates, kept)
        if keep
        else _second_pass_drawn_again(ascending, scales, run, map_blocks, label)
    )
    p_adjusted = np.full(len(observed), np.nan)
    p_adjusted[ascending[::-1]] = np.maximum.accumulate(
        monte_carlo_p(as_large, run.sampling.replicates)[::-1]
    )
    percentiles = np.full((len(observed), len(PERCENTILES)), np.nan)
    percentiles[ascending] = np.clip(edge[ascending, None] + places * width[ascending, None], -1, 1)
    return Bootstrap(
        null=run.distribution(summaries),
        statistics=dict(zip(statistics, _joined(values), strict=True)),
        percentiles=percentiles,
        distances=distances,
        sds=null_sd,
        tested=tested,
        peaks=np.maximum(np.concatenate(peaks), _LOWEST_PEAK).astype(float),
        p_values=np.where(testable, monte_carlo_p(own_as_large, run.sampling.replicates), np.nan),
        p_adjusted=p_adjusted,
    )

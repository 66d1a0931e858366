"""The parametric bootstrap of the likelihood-ratio tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import MISSING, Floats, Ints, Scores
from q3dist.null.blocks import BlockMapper
from q3dist.testlet.fitting import MarginalFit, fit_from, likelihood_ratio
from q3dist.testlet.likelihood import MarginalLikelihood
from q3dist.testlet.simulation import draw_scores
from q3dist.testlet.tally import distinct_rows, tally_scores

MAX_BOOTSTRAP = 100_000

_BLOCK_SIZE = 25


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That the variances of some dimensions are zero, with the fit under it."""

    dimensions: tuple[int, ...]
    statistic: float
    log_weights: Floats
    variances: Floats
    refinement: int

    @classmethod
    def of(cls, dimensions: tuple[int, ...], null: MarginalFit, full: MarginalFit) -> "Hypothesis":
        variances = np.zeros(full.likelihood.n_variances)
        variances[: len(null.variances)] = null.variances
        statistic = likelihood_ratio(null, full)
        return cls(dimensions, statistic, null.log_weights, variances, null.likelihood.refinement)


@dataclass(frozen=True, eq=False)
class _Task:
    hypothesis: Hypothesis
    blocks: Ints
    gaps: NDArray[np.uint8]  # the distinct patterns of missing cells, as bits
    gap_counts: Ints
    seed: int
    stream: tuple[int, int]
    size: int


def _statistics(task: _Task) -> Floats:
    hypothesis, n_items = task.hypothesis, len(task.blocks)
    rng = np.random.default_rng(np.random.SeedSequence(task.seed, spawn_key=task.stream))
    gaps = np.unpackbits(task.gaps, axis=1, count=n_items).astype(bool).repeat(task.gap_counts, 0)
    statistics = np.empty(task.size)
    first: MarginalFit | None = None
    for replicate in range(task.size):
        scores = draw_scores(
            hypothesis.log_weights, hypothesis.variances, task.blocks, len(gaps), rng
        )
        scores[gaps] = MISSING
        tally = tally_scores(scores, task.blocks, len(hypothesis.variances) - 1)
        is_like_first = first and np.array_equal(
            tally.counts > 0, first.likelihood.tally.counts > 0
        )
        null = fit_from(
            MarginalLikelihood(tally, hypothesis.refinement),
            hypothesis.variances,
            dict.fromkeys(hypothesis.dimensions, 0.0),
            first.inverse_hessian if first and is_like_first else None,
        )
        first = first or null
        statistics[replicate] = likelihood_ratio(null, null.refit({}))
    return statistics


def bootstrap_p_values(
    hypotheses: list[Hypothesis],
    scores: Scores,
    blocks: Ints,
    *,
    replicates: int,
    seed: int,
    mapper: BlockMapper,
) -> Floats:
    """Draw from each hypothesis's own fit, with the same cells missing, and refit both models."""
    gaps = np.packbits(scores == MISSING, axis=1)
    first, which = distinct_rows(gaps)
    patterns, counts = gaps[first], np.bincount(which)
    tasks = [
        _Task(
            hypothesis,
            blocks,
            patterns,
            counts,
            seed,
            (number, block),
            min(_BLOCK_SIZE, replicates - done),
        )
        for number, hypothesis in enumerate(hypotheses)
        if hypothesis.statistic > 0  # otherwise every replicate is as extreme
        for block, done in enumerate(range(0, replicates, _BLOCK_SIZE))
    ]
    less_extreme = np.zeros(len(hypotheses))
    results = mapper(_statistics, tasks, label="Likelihood-ratio bootstrap")
    for statistics, task in zip(results, tasks, strict=True):
        less_extreme[task.stream[0]] += np.sum(statistics < task.hypothesis.statistic)
    return (1 + replicates - less_extreme) / (1 + replicates)

"""The parametric bootstrap of the likelihood-ratio tests."""

from dataclasses import dataclass

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.generators import Planted
from q3dist.engine.layout import Layout
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method
from q3dist.null.blocks import BlockMapper
from q3dist.testlet.fitting import MarginalFit, fit_from, likelihood_ratio
from q3dist.testlet.likelihood import MarginalLikelihood
from q3dist.testlet.tally import tally_scores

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
    layout: Layout
    seed: int
    stream: tuple[int, int]
    size: int


def _statistics(task: _Task) -> Floats:
    hypothesis, (trait, *effects) = task.hypothesis, task.hypothesis.variances
    generator = Planted(
        task.layout,
        hypothesis.log_weights,
        centres=np.zeros(task.layout.persons),
        sd=trait**0.5,
        testlets=[(np.flatnonzero(task.blocks == d).tolist(), v) for d, v in enumerate(effects)],
    )
    pipeline, stream = Pipeline(task.layout, Q3Method()), new_stream(task.seed, task.stream)
    pipeline.draw_from(generator)
    statistics = np.empty(task.size)
    first: MarginalFit | None = None
    for replicate in range(task.size):
        tally = tally_scores(pipeline.draw(stream), task.blocks, len(effects))
        null = fit_from(
            MarginalLikelihood(tally, hypothesis.refinement),
            hypothesis.variances,
            dict.fromkeys(hypothesis.dimensions, 0.0),
            first.inverse_hessian if first and tally.is_like(first.likelihood.tally) else None,
        )
        first = first or null
        statistics[replicate] = likelihood_ratio(null, null.refit({}))
    return statistics


def bootstrap_p_values(
    hypotheses: list[Hypothesis],
    layout: Layout,
    blocks: Ints,
    *,
    replicates: int,
    seed: int,
    mapper: BlockMapper,
) -> Floats:
    """Draw from each hypothesis's own fit, with the same cells missing, and refit both models."""
    tasks = [
        _Task(
            hypothesis, blocks, layout, seed, (number, block), min(_BLOCK_SIZE, replicates - done)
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

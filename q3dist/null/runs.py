"""A run of replicates, cut into blocks with their own streams and tasks of several blocks.

Blocks and tasks depend on the run alone, and are reduced in order. So the numbers do not depend
on threads, workers, retries or timing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.generators import Generator
from q3dist.engine.outcomes import Outcomes
from q3dist.engine.pipeline import Pipeline, find_shortcut
from q3dist.engine.shortcut import Shortcut
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import checkpoint
from q3dist.null.cost import shape_seconds
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution, SparseCounts

_SHORTEST_TASK, _LONGEST_TASK = 0.03, 2.0  # seconds
_TASKS_WANTED = 48


class Summaries(NamedTuple):
    """What every kind of run keeps of its replicates."""

    maxima: Floats  # (residual types, replicates)
    means: Floats
    sparse: Ints

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Summaries":
        return cls(outcomes.maxima, outcomes.means, outcomes.sparse.sum(axis=0))

    @classmethod
    def joined(cls, parts: Sequence["Summaries"]) -> "Summaries":
        maxima, means, sparse = zip(*parts, strict=True)
        return cls(np.hstack(maxima), np.hstack(means), np.sum(sparse, axis=0))


@dataclass(frozen=True, eq=False)
class Run:
    """A generator's replicates, measured by a method."""

    generator: Generator
    method: Q3Method
    sampling: Sampling
    key: tuple[int, ...]  # sets this run's streams apart from others with the same seed
    residuals: Sequence[str]
    shortcut: Shortcut

    @classmethod
    def of(
        cls,
        generator: Generator,
        method: Q3Method,
        sampling: Sampling,
        key: tuple[int, ...],
        residuals: Sequence[str] = (),
    ) -> Self:
        """`residuals` lists the types to correlate, if there are more than the method's own."""
        shortcut = find_shortcut(generator, method)
        return cls(generator, method, sampling, key, residuals or [method.residuals], shortcut)

    def tasks(self) -> list[range]:
        """The block numbers of each task."""
        layout, size = self.generator.layout, self.generator.block_size()
        blocks = -(-self.sampling.replicates // size)
        block_seconds = size * shape_seconds(layout.persons, len(layout.tops), layout.tops.sum())
        seconds = min(max(blocks * block_seconds / _TASKS_WANTED, _SHORTEST_TASK), _LONGEST_TASK)
        tasks = min(max(round(blocks * block_seconds / seconds / 2) * 2, 2), blocks)
        return [range(blocks * at // tasks, blocks * (at + 1) // tasks) for at in range(tasks)]

    def outcomes(self, blocks: range, *, keep_pairs: bool = False) -> Iterator[Outcomes]:
        """Draw and measure the blocks, one after the other."""
        pipeline = Pipeline(self.generator.layout, self.method, self.shortcut, self.residuals)
        pipeline.draw_from(self.generator)
        size = self.generator.block_size()
        for block in blocks:
            stream = new_stream(self.sampling.seed, (*self.key, block))
            count = min(size, self.sampling.replicates - block * size)
            yield pipeline.run(stream, count, keep_pairs=keep_pairs, pause=checkpoint)

    def summaries(self, blocks: range) -> Summaries:
        return Summaries.joined([Summaries.of(outcomes) for outcomes in self.outcomes(blocks)])

    def distributions(
        self, summaries: Summaries, design: Design | None = None
    ) -> dict[str, NullDistribution]:
        """The null distribution of each residual type."""
        return {
            kind: NullDistribution(
                q3_max=maxima,
                q3_star=maxima - means,
                seed=self.sampling.seed,
                method=replace(self.method, residuals=kind),
                sparse=SparseCounts(*summaries.sparse.tolist()),
                items=len(self.generator.layout.tops),
                n=self.generator.layout.persons,
                design=design,
            )
            for kind, maxima, means in zip(self.residuals, *summaries[:2], strict=True)
        }

"""A run of replicates, cut into blocks with their own streams and tasks of several blocks.

Blocks and tasks depend on the run alone, and are reduced in order. So the numbers do not depend
on threads, workers, retries or timing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.generators import Generator
from q3dist.engine.layout import Layout
from q3dist.engine.outcomes import Outcomes
from q3dist.engine.pipeline import Pilot, Pipeline
from q3dist.engine.shortcut import Shortcut
from q3dist.engine.streams import Stream, new_stream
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

    def distribution(
        self, layout: Layout, method: Q3Method, seed: int, design: Design | None, kind: int = 0
    ) -> NullDistribution:
        """Of the residual type at position `kind`."""
        return NullDistribution(
            q3_max=self.maxima[kind],
            q3_star=self.maxima[kind] - self.means[kind],
            seed=seed,
            method=method,
            sparse=SparseCounts(*self.sparse.tolist()),
            items=len(layout.tops),
            n=layout.persons,
            design=design,
        )


def streams(
    generator: Generator, sampling: Sampling, key: tuple[int, ...], blocks: range | None = None
) -> Iterator[tuple[Stream, int]]:
    """The stream and the number of replicates of some blocks, or of all."""
    size = generator.block_size()
    for block in blocks or range(-(-sampling.replicates // size)):
        count = min(size, sampling.replicates - block * size)
        yield new_stream(sampling.seed, (*key, block)), count


@dataclass(frozen=True, eq=False)
class Run:
    """A generator's replicates, measured by a method."""

    generator: Generator
    method: Q3Method
    sampling: Sampling
    key: tuple[int, ...]  # sets this run's streams apart from others with the same seed
    shortcut: Shortcut | None
    _idle: list[Pipeline] = field(default_factory=list, init=False)  # for this process's next tasks

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_idle": []}

    @classmethod
    def of(
        cls, generator: Generator, method: Q3Method, sampling: Sampling, key: tuple[int, ...]
    ) -> Self:
        shortcut = Pilot(generator.layout, method).learn(generator, sampling.replicates)
        return cls(generator, method, sampling, key, shortcut)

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
        try:
            pipeline = self._idle.pop()
        except IndexError:
            pipeline = Pipeline(self.generator.layout, self.method, self.shortcut)
            pipeline.draw_from(self.generator, most=self.sampling.replicates)
        for stream, count in streams(self.generator, self.sampling, self.key, blocks):
            yield pipeline.run(stream, count, keep_pairs=keep_pairs, pause=checkpoint)
        self._idle.append(pipeline)

    def summaries(self, blocks: range) -> Summaries:
        return Summaries.joined([Summaries.of(outcomes) for outcomes in self.outcomes(blocks)])

    def distribution(
        self, parts: Sequence[Summaries], design: Design | None = None
    ) -> NullDistribution:
        layout, seed = self.generator.layout, self.sampling.seed
        return Summaries.joined(parts).distribution(layout, self.method, seed, design)

"""A run of replicates, cut into blocks with their own streams and tasks of several blocks.

Blocks and tasks depend on the run alone, and are reduced in order. So the numbers do not depend
on threads, workers, retries or timing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.pipeline import Outcomes, Rules
from q3dist.engine.shortcut import Shortcut
from q3dist.engine.sources import Runner, Source, find_shortcut
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method
from q3dist.null.cost import shape_seconds
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution, SparseCounts

_SHORTEST_TASK, _LONGEST_TASK = 0.012, 2.0  # seconds
_TASKS_WANTED = 48


def rules_for(method: Q3Method, *, pairwise: bool = True, residuals: Sequence[str] = ()) -> Rules:
    """The conventions in the engine's terms, for their own residual type or for several."""
    kinds = tuple(kind == "standardized" for kind in residuals or [method.residuals])
    return Rules(pairwise, kinds, method.extremes == "drop", method.min_pair_n)


class Extremes(NamedTuple):
    """What every kind of run keeps of its replicates."""

    maxima: Floats  # (residual types, replicates)
    means: Floats
    sparse: Ints

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Extremes":
        return cls(outcomes.maxima, outcomes.means, outcomes.sparse.sum(axis=0))

    @classmethod
    def joined(cls, parts: Sequence["Extremes"]) -> "Extremes":
        maxima, means, sparse = zip(*parts, strict=True)
        return cls(np.hstack(maxima), np.hstack(means), np.sum(sparse, axis=0))


@dataclass(frozen=True, eq=False)
class Run:
    source: Source
    rules: Rules
    shortcut: Shortcut
    replicates: int
    seed: int
    key: tuple[int, ...]  # sets this run's streams apart from others with the same seed

    @classmethod
    def of(
        cls, source: Source, rules: Rules, replicates: int, seed: int, key: tuple[int, ...]
    ) -> "Run":
        return cls(source, rules, find_shortcut(source, rules), replicates, seed, key)

    def tasks(self) -> list[range]:
        """The block numbers of each task."""
        layout, size = self.source.layout, self.source.block_size()
        blocks = -(-self.replicates // size)
        block_seconds = size * shape_seconds(layout.persons, len(layout.tops), layout.tops.sum())
        seconds = min(max(blocks * block_seconds / _TASKS_WANTED, _SHORTEST_TASK), _LONGEST_TASK)
        tasks = min(max(round(blocks * block_seconds / seconds / 2) * 2, 2), blocks)
        return [range(blocks * at // tasks, blocks * (at + 1) // tasks) for at in range(tasks)]

    def outcomes(self, blocks: range, *, keep_pairs: bool = False) -> Iterator[Outcomes]:
        """Draw and measure the blocks, one after the other."""
        runner, size = Runner(self.source, self.rules), self.source.block_size()
        for block in blocks:
            stream = new_stream(self.seed, (*self.key, block))
            count = min(size, self.replicates - block * size)
            yield runner.run(stream, count, self.shortcut, keep_pairs=keep_pairs)

    def extremes(self, blocks: range) -> Extremes:
        return Extremes.joined([Extremes.of(outcomes) for outcomes in self.outcomes(blocks)])

    def distribution(
        self,
        extremes: Extremes,
        method: Q3Method,
        *,
        kind: int = 0,
        design: Design | None = None,
    ) -> NullDistribution:
        """The null distribution of the run's `kind`-th residual type."""
        return NullDistribution(
            q3_max=extremes.maxima[kind],
            q3_star=extremes.maxima[kind] - extremes.means[kind],
            seed=self.seed,
            method=method,
            sparse=SparseCounts(*extremes.sparse.tolist()),
            items=len(self.source.layout.tops),
            n=self.source.layout.persons,
            design=design,
        )

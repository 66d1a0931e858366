"""Replicates amended for what their generator cannot draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.outcomes import Outcomes
from q3dist.null.matching import summarized
from q3dist.null.runs import Run


class Widening(NamedTuple):
    """Each pair's Q3 lies `factors` times as far from its mean."""

    means: Floats
    factors: Floats


class Replacement(NamedTuple):
    """These pairs take the (replicates, pairs) `q3`, which were drawn elsewhere."""

    pairs: Ints
    q3: Floats


@dataclass(frozen=True, eq=False)
class AmendedRun(Run):
    replacement: Replacement | None = None
    widening: Widening | None = None

    def outcomes(self, blocks: range, *, keep_pairs: bool = True) -> Iterator[Outcomes]:
        before = blocks.start * self.generator.block_size()
        for outcomes in super().outcomes(blocks, keep_pairs=True):
            q3 = outcomes.q3
            if self.replacement:
                q3[:, self.replacement.pairs] = self.replacement.q3[before : before + len(q3)]
            if self.widening:
                means, factors = self.widening
                q3[:] = np.clip(means + (q3 - means) * factors, -1, 1)
            before += len(q3)
            yield summarized(outcomes) if self.replacement or self.widening else outcomes

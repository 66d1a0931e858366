"""What is kept of each data set that went through the pipeline."""

from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Singles
from q3dist.engine.correlate import Correlator
from q3dist.engine.lanes import load8, padded, store
from q3dist.engine.parts import Part

# The columns of `Outcomes.sparse`, in the order of `SparseCounts`.
UNUSED_CATEGORY, CONSTANT_ITEM, UNTESTED_PAIR, BOUNDED, NO_TESTED_PAIR = range(5)


class Outcomes(NamedTuple):
    """One row a data set. With no tested pair, the maximum is -inf and the mean 0."""

    maxima: Floats  # (residual types, data sets)
    means: Floats
    sparse: Flags  # (data sets, 5): which rules for sparse data applied
    item_totals: Ints  # (data sets, items)
    padded_q3: Singles  # `q3`, to whole vectors; no rows unless the pairs are kept

    @property
    def q3(self) -> Singles:
        """(data sets, pairs), in the order of `numpy.tril_indices(items, -1)`. NaN is untested."""
        items = self.item_totals.shape[1]
        return self.padded_q3[:, : items * (items - 1) // 2]


def new_outcomes(items: int, types: int, count: int, *, keep_pairs: bool) -> Outcomes:
    return Outcomes(
        maxima=np.empty((types, count)),
        means=np.empty((types, count)),
        sparse=np.zeros((count, 5), bool),
        item_totals=np.zeros((count, items), np.int64),
        padded_q3=np.empty((count * keep_pairs, padded(items * (items - 1) // 2, 8)), np.float32),
    )


@Part
def record(
    row: int,
    kind: int,
    tops: Ints,
    categories: Floats,
    bounded: Flags,
    correlator: Correlator,
    outcomes: Outcomes,
) -> None:
    """Keep the correlations of residual type `kind`, and what they were computed from."""
    tested = correlator.tested[0]
    outcomes.maxima[kind, row] = correlator.largest[0]
    outcomes.means[kind, row] = correlator.added[0] / max(tested, 1)
    for pair in range(0, outcomes.padded_q3.shape[1] if len(outcomes.padded_q3) else 0, 8):
        store(outcomes.padded_q3, (row, pair), load8(correlator.q3, pair))
    varying = 0
    for item in range(len(tops)):
        varying += correlator.varies[item] > 0
        item_total = 0.0
        for k in range(tops[item] + 1):
            outcomes.sparse[row, UNUSED_CATEGORY] |= categories[k, item] == 0
            item_total += k * categories[k, item]
        outcomes.item_totals[row, item] = item_total
    outcomes.sparse[row, CONSTANT_ITEM] = varying < len(tops)
    outcomes.sparse[row, UNTESTED_PAIR] = tested < varying * (varying - 1) // 2
    outcomes.sparse[row, BOUNDED] = bounded[0]
    outcomes.sparse[row, NO_TESTED_PAIR] = tested == 0

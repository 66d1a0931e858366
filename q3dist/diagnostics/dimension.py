"""The first contrast of the residual correlations, as a second dimension."""

import numpy as np

from q3dist.arrays import Flags, Floats, Ints
from q3dist.diagnostics.findings import Dimension, ScaleTest
from q3dist.null.statistics import lower_triangles

_SALIENT = 0.5  # of the loadings' root mean square
_FEWEST_FLAGS = _FEWEST_ON_A_SIDE = 3
_MOST_FLAGS, _WHOLE_SIDE, _FAR_ABOVE = 0.9, 0.5, 3


def describe_dimension(
    test: ScaleTest,
    q3: Floats,
    excess: Floats,
    flagged: Flags,
    pair_items: Ints,
    names: tuple[str, ...],
) -> Dimension:
    """The loadings of `q3`, with the largest positive. `excess` is Q3 less its value by chance."""
    values, vectors = np.linalg.eigh(lower_triangles(q3[None])[0])
    vector = vectors[:, -1] * np.sign(vectors[np.abs(vectors[:, -1]).argmax(), -1])
    side_of = np.sign(vector) * (np.abs(vector) >= _SALIENT / np.sqrt(len(vector)))
    order = np.argsort(-np.abs(vector), kind="stable")
    first, second = (tuple(names[at] for at in order if side_of[at] == side) for side in (1, -1))
    covered = np.zeros(len(flagged), bool)
    for side, members in (1, first), (-1, second):
        inside = (side_of[pair_items] == side).all(axis=1) & ~np.isnan(excess)
        if len(members) >= _FEWEST_ON_A_SIDE and (inside & flagged).any():
            # Separate pairs that fall on one side stand far above its other pairs.
            typical = np.median(excess[inside])
            if typical >= _WHOLE_SIDE * np.median(excess[inside & flagged]):
                covered |= inside & (excess <= _FAR_ABOVE * typical)
    describes = flagged.sum() >= _FEWEST_FLAGS and covered[flagged].mean() >= _MOST_FLAGS
    loadings = vector * np.sqrt(values[-1])
    return Dimension(test, loadings, (first, second), bool(test.significant and describes))

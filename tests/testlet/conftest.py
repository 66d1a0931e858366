import numpy as np
import plain_rasch
import pytest

from q3dist.responses.model import Responses


def as_responses(scores, max_scores=None):
    scores = np.ascontiguousarray(scores, dtype=np.int8)
    items = tuple(f"I{item}" for item in range(scores.shape[1]))
    tops = scores.max(axis=0).astype(int) if max_scores is None else np.array(max_scores)
    return Responses(scores, items, tops, range(len(scores)))


@pytest.fixture(scope="session")
def responses_from():
    return as_responses


@pytest.fixture(scope="session")
def simulated():
    """Scores and each item's block, with the testlets' items scattered over the columns."""

    def draw(persons, sizes, variances, *, lone=0, tops=(1,), missing=0.0, seed=0):
        rng = np.random.default_rng(seed)
        blocks = rng.permutation(np.repeat(np.arange(len(sizes) + 1), [*sizes, lone]))
        thresholds = rng.uniform(-1.5, 1.5, (len(blocks), 1)) + 0.6 * np.arange(max(tops))
        thresholds = [
            row[:top] for row, top in zip(thresholds, np.resize(tops, len(blocks)), strict=True)
        ]
        effects = rng.normal(0, np.sqrt([*variances, 0]), (persons, len(variances) + 1))
        traits = effects[:, :1] + effects[:, 1 + blocks]
        return plain_rasch.draw(rng, thresholds, traits, missing), blocks

    return draw


@pytest.fixture(scope="session")
def map_of():
    def to_map(blocks, n_testlets):
        return {f"T{d}": np.flatnonzero(blocks == d).tolist() for d in range(n_testlets)}

    return to_map

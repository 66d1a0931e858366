import numpy as np
import pytest


@pytest.fixture(scope="session")
def respond():
    """Partial credit scores at (persons, items) logits, with thresholds one logit apart."""

    def draw(rng, logits, categories=2):
        k = np.arange(categories)
        weights = logits[..., None] * k - k * (k + 1 - categories) / 2
        return (weights + rng.gumbel(size=weights.shape)).argmax(axis=-1).astype(np.int8)

    return draw

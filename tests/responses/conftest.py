import numpy as np
import pandas as pd
import pytest

from q3dist import InputError, read_responses


@pytest.fixture(scope="session")
def follow():
    """Reads data that must stop once, by the suggested options as they would be typed."""

    def read(data, **options):
        with pytest.raises(InputError) as stop:
            read_responses(data, **options)
        assert stop.value.suggested, stop.value
        return read_responses(data, **options | {x.name: x.typed() for x in stop.value.suggested})

    return read


@pytest.fixture(scope="session")
def draw():
    """Simulates the partial credit model by Gumbel maxima, independently of the engine."""

    def responses(rng, persons, thresholds, mean=0.0, sd=1.2):
        trait = rng.normal(mean, sd, size=(persons, 1))
        columns = {}
        for number, steps in enumerate(thresholds, start=1):
            logits = trait * np.arange(len(steps) + 1) - np.cumsum([0, *steps])
            columns[f"q{number}"] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        return pd.DataFrame(columns)

    return responses


@pytest.fixture(scope="session")
def scale(draw):
    """Simulates items with these highest scores, spread over three logits."""

    def responses(rng, persons, tops, **trait):
        locations = rng.permutation(np.linspace(-1.5, 1.5, len(tops)))
        thresholds = [
            location + (np.arange(top) - (top - 1) / 2) * min(1, 3 / top)
            for location, top in zip(locations, tops, strict=True)
        ]
        return draw(rng, persons, thresholds, **trait)

    return responses

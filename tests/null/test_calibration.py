"""Under the Rasch model, p-values are uniform, whatever the distribution of the trait.

The data come from plain NumPy. With over six items, nothing is matched on the item totals.
"""

import numpy as np
import plain_rasch as plain
import pytest
from scipy import stats

import q3dist

DATA_SETS, REPLICATES = 300, 99
LEVEL = 0.001  # of each check; the seeds are fixed, but change with the method


def assert_calibrated(p_values, name):
    """The whole distribution, and the tail on which verdicts rest."""
    step = 1 / (REPLICATES + 1)
    smoothed = p_values - step * np.random.default_rng(0).random(len(p_values))
    assert stats.kstest(smoothed, "uniform").pvalue > LEVEL, name
    assert stats.binomtest(np.sum(p_values <= 0.05), len(p_values), 0.05).pvalue > LEVEL, name


def skewed_trait(rng, persons, mean):
    return mean + (rng.gamma(4, size=persons) - 4) / 2


@pytest.mark.parametrize(
    ("tops", "mean", "missing", "options"),
    [
        ([1] * 12, 1.0, 0, {}),
        ([3] * 8, 0.0, 0.1, {"residuals": "standardized"}),
        ([1, 2, 4] * 4, -0.5, 0, {"extremes": "drop"}),
    ],
    ids=["dichotomous off target", "polytomous with gaps", "mixed"],
)
def test_the_p_values_of_analyze_are_uniform(tops, mean, missing, options):
    rng = np.random.default_rng(len(tops) + max(tops))
    thresholds = [
        location + 0.8 * (np.arange(top) - (top - 1) / 2)
        for location, top in zip(np.linspace(-1.2, 1.2, len(tops)), tops, strict=True)
    ]
    found = []
    for seed in range(DATA_SETS):
        scores = plain.with_nan(plain.draw(rng, thresholds, skewed_trait(rng, 250, mean), missing))
        result = q3dist.analyze(
            scores,
            testlets=4,
            replicates=REPLICATES,
            seed=seed,
            workers=1,
            confirm=False,
            **options,
        ).to_dict()
        found.append(
            {
                **{name: result[name]["p_value"] for name in ("q3_max", "q3_star", "clusters")},
                "one pair": result["pairs"][seed % len(result["pairs"])]["p_value"],
                "any pair": min(pair["p_adjusted"] for pair in result["pairs"]),
            }
        )
    for name in found[0]:
        assert_calibrated(np.array([each[name] for each in found]), name)

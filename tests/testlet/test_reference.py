"""Against R's TAM and mirt, and against the tables of Ha, Nguyen & Stoeckel (2025)."""

import numpy as np
import pytest

from q3dist.responses.reader import read_responses
from q3dist.responses.testlets import resolve_testlets
from q3dist.testlet.comparison import compare_models
from q3dist.testlet.fitting import fit_unidimensional
from q3dist.testlet.models import Criteria


def compare(reference, name):
    data = reference(name)
    responses = read_responses(data.path)
    testlets = resolve_testlets(data.expected["testlet"]["map"], responses)
    return compare_models(responses, testlets).to_dict(), data.expected


@pytest.mark.parametrize(
    "name", ["testlets", "polytomous_testlets", "reading", "pisa_math", "verbal_aggression"]
)
def test_both_models_match_r(reference, name):
    result, expected = compare(reference, name)
    for found, wanted in (
        (result["unidimensional"], expected["mml"]),
        (result["testlet"], expected["testlet"]),
    ):
        for key in found.keys() & wanted.keys() - {"thresholds"}:
            assert found[key] == pytest.approx(wanted[key], abs=1e-3), key
        thresholds = (np.concatenate(each["thresholds"]) for each in (found, wanted))
        np.testing.assert_allclose(*thresholds, atol=1e-3)


def test_unidimensional_model_matches_tam(reference_set):
    data = reference_set
    fit, expected = fit_unidimensional(read_responses(data.path).scores), data.expected["mml"]
    assert fit.deviance == pytest.approx(expected["deviance"], abs=1e-3)
    assert fit.variances[0] == pytest.approx(expected["variance"], abs=1e-3)
    assert len(fit.point.position) == expected["n_parameters"]
    for row, thresholds in zip(fit.log_weights, expected["thresholds"], strict=True):
        np.testing.assert_allclose(-np.diff(row[np.isfinite(row)]), thresholds, atol=1e-3)


@pytest.mark.parametrize("name", ["testlets", "reading"])
def test_a_variance_on_the_boundary_is_exactly_zero_and_not_dependent(reference, name):
    result, _ = compare(reference, name)
    b = result["testlets"][1]
    assert (b["variance"], b["statistic"], b["p_value"], b["variance_interval"][0]) == (0, 0, 1, 0)
    assert b["variance_interval"][1] > 0
    assert result["dependent"] == ["A", "C"]


@pytest.mark.parametrize(
    ("deviance", "parameters", "persons", "printed"),
    [
        (2951.51, 31, 311, (3013.51, 3020.63, 3129.45)),
        (2881.92, 41, 311, (2963.92, 2976.72, 3117.25)),
        (7479.97, 31, 311, (7541.97, 7549.08, 7657.90)),
        (7358.68, 41, 311, (7440.68, 7453.48, 7594.01)),
        (8796.96, 31, 311, (8858.96, 8866.07, 8974.89)),
        (8726.40, 41, 311, (8808.40, 8821.21, 8961.73)),
        (9073.48, 31, 311, (9135.48, 9142.59, 9251.42)),
        (9005.15, 41, 311, (9087.15, 9099.95, 9240.48)),
        (8735.34, 31, 311, (8797.34, 8804.45, 8913.28)),
        (8618.37, 41, 311, (8700.37, 8713.18, 8853.71)),
        (19023.25, 91, 275, (19205.25, 19296.75, 19534.38)),
        (18872.66, 94, 275, (19060.66, 19159.88, 19400.63)),
    ],
)
def test_printed_deviances_give_printed_criteria(deviance, parameters, persons, printed):
    criteria = Criteria(deviance, parameters, persons)
    # Both the deviance and the criteria were rounded to two decimals.
    assert (criteria.aic, criteria.aicc, criteria.bic) == pytest.approx(printed, abs=0.01)

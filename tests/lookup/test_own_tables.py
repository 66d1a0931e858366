"""The null distribution from a user's own item and person tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import q3dist
from q3dist import InputError
from q3dist.engine.fitting import fit_rasch
from q3dist.engine.parameters import thresholds_from
from q3dist.lookup.matrix import MatrixJudgement
from q3dist.method import Q3Method
from q3dist.null.own_tables import Parameters
from q3dist.null.scores_behind import without_joint_bias

R = Path(__file__).parent / "printouts"
MIRT = {"thresholds": R / "items_mirt_list.txt", "persons": R / "persons_mirt_eap.txt"}


def tables_of(scores, **method):
    tops = scores.max(axis=0).astype(np.int64)
    fit = fit_rasch(scores, tops, Q3Method(**method))
    return thresholds_from(fit.log_weights, tops), fit.locations


@pytest.mark.parametrize("name", ["dichotomous", "polytomous", "mixed"])
def test_joint_ml_thresholds_are_turned_into_r_s_conditional_ml_ones(reference, name):
    data = reference(name)
    joint, _ = tables_of(data.scores, item_estimator="jml", estimator="ml", extremes="drop")
    expected = np.concatenate(data.expected["cml"]["thresholds"])
    corrected = without_joint_bias(joint, data.scores.sum(axis=1))
    assert np.ptp(np.concatenate(corrected) - expected) < 0.01
    assert np.ptp(np.concatenate(joint) - expected) > 0.1


@pytest.mark.parametrize("missing", [0, 0.08])
def test_the_null_is_that_of_the_responses(reference, missing):
    scores = reference("polytomous").scores
    answered = np.random.default_rng(0).random(scores.shape) >= missing
    thresholds, locations = tables_of(np.where(answered, scores, np.int8(-1)))
    persons = pd.DataFrame(
        {
            "theta": locations.round(2),
            "score": (scores * answered).sum(axis=1),
            "count": answered.sum(axis=1),
        }
    )
    found = q3dist.critical_value(thresholds=thresholds, persons=persons)
    assert found.own_tables["generator"] == "conditional"
    assert found.own_tables["missing"] == pytest.approx(1 - answered.mean())
    own = q3dist.analyze(np.where(answered, scores, np.nan), seed=1).null
    assert 0.04 < own.p_value("q3_star", found.value) < 0.065


def test_a_matrix_is_judged_by_the_null_that_simulate_gives(cli, home):
    options = [f"--{name}={path}" for name, path in MIRT.items()]
    options += ["--program=mirt", "--replicates=999", "--json"]
    found = cli("lookup", "--matrix", R / "q3_mirt.txt", *options).json
    assert found["q3_star"]["value"] == cli("simulate", *options).json["q3_star"]["value"]
    assert (found["verdict"], found["q3_star"]["design"]) == ("no_evidence", None)
    judged = MatrixJudgement.from_dict(found)
    assert "80 persons answer all 9 items" in judged.methods_text()
    assert not home.exists()
    with pytest.raises(InputError, match="the matrix has 3 items, not 9"):
        q3dist.judge_matrix([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]], **MIRT)


def test_locations_that_belong_to_no_score_are_taken_as_they_are():
    thresholds = np.linspace(-1, 1, 8)
    for persons in (np.random.default_rng(0).normal(size=100), np.zeros(100)):
        assert Parameters.read(thresholds, persons, "conditional").scores is None
    assert Parameters.read(*MIRT.values(), "plugin").scores is None


def test_the_tables_model_replaces_the_program_s_default():
    tables = Parameters.read(*MIRT.values(), "conditional")
    assert tables.method(Q3Method.of(program="winsteps")).model == "partial_credit"
    again = Parameters.from_dict(json.loads(json.dumps(tables.to_dict())))
    assert again.to_dict() == tables.to_dict()
    with pytest.raises(InputError, match="possible score"):
        Parameters.from_dict(tables.to_dict() | {"scores": [99] * 80})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(PersonScores=table.PersonScores * 3), "do not go with"),
        (lambda table: table.assign(**{"N.items": 5}), "44% of the answers are missing"),
        (lambda table: table[["PersonScores"]], "raw scores"),
        (lambda table: pd.DataFrame({"F1": np.linspace(-2, 2, 80)}), "not the EAP"),
    ],
)
def test_tables_that_do_not_go_together_are_refused(change, message):
    persons = change(pd.read_csv(R / "persons_tam_wle.csv"))
    with pytest.raises(InputError, match=message):
        q3dist.simulate(thresholds=MIRT["thresholds"], persons=persons)

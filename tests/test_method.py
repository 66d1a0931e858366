import inspect

import pytest

import q3dist
from q3dist.method import PROGRAMS, Q3Method


def test_options_beside_a_program_override_it():
    method = Q3Method.of(program="TAM", estimator="WLE")
    assert (method.program, method.item_estimator, method.estimator) == ("tam", "mml", "wle")


@pytest.mark.parametrize("program", [None, *PROGRAMS])
@pytest.mark.parametrize("model", ["partial_credit", "rating_scale"])
def test_a_method_survives_its_record(program, model):
    method = Q3Method.take({"program": program, "model": model, "residuals": "raw"})
    assert Q3Method.take(method.to_dict()) == method


def test_a_control_files_model_yields_only_to_the_users():
    assert Q3Method.of(program="winsteps").for_data("partial_credit").model == "partial_credit"
    assert Q3Method.of(program="winsteps").for_data(None).model == "rating_scale"
    assert Q3Method.of(model="rating_scale").for_data("partial_credit").model == "rating_scale"


def test_posterior_persons_need_marginal_ml():
    assert Q3Method.of(estimator="eap").item_estimator == "mml"
    with pytest.raises(q3dist.InputError, match="item_estimator='mml'"):
        Q3Method.of(program="winsteps", estimator="eap")


@pytest.mark.parametrize("name", ["analyze", "simulate", "fit_testlets", "compare_remedies"])
def test_public_calls_list_their_keywords_and_name_a_wrong_one(name):
    function = getattr(q3dist, name)
    assert inspect.signature(function).parameters["min_pair_n"].default == 20
    assert "min_pair_n\n    Pairs answered by fewer persons" in function.__doc__
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument 'item'"):
        function(item="q1:q8")

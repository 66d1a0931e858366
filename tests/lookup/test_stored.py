"""Requests that no grid serves."""

import json

import pytest

import q3dist
from q3dist import InputError
from q3dist.db.keys import ResultKey
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver
from q3dist.null.blocks import map_in_turn

OFF_GRID = {"items": 6, "n": 150, "categories": 2, "targeting": 0.7, "person_sd": 3}
STATED = {"residuals": "raw", "extremes": "keep", "estimator": "wle", "item_spread": 2}


def fail(*_):
    pytest.fail("It simulated.")


def test_a_design_is_simulated_once_and_then_serves_every_question():
    first = q3dist.critical_value(**OFF_GRID)
    null = q3dist.simulate(**OFF_GRID, replicates=first.replicates)
    assert (first.source, first.value) == ("simulated", null.critical_value().value)
    for statistic, alpha in (("q3_star", 0.001), ("q3_max", 0.05), ("q3_max", 0.5)):
        mirrored = OFF_GRID | {"targeting": -0.7, "item_spread": 2, "threshold_gap": 0.4}
        again = q3dist.critical_value(**mirrored, statistic=statistic, alpha=alpha, progress=fail)
        assert (again.source, again.result_id) == ("stored", first.result_id)
        assert again.value == null.critical_value(statistic, alpha).value


@pytest.mark.parametrize("change", [{"seed": 1}, {"residuals": "standardized"}, {"n": 151}])
def test_another_question_is_not_given_a_stored_answer(change):
    q3dist.critical_value(**OFF_GRID, replicates=999)
    assert q3dist.critical_value(**OFF_GRID | change, replicates=999).source == "simulated"


def test_a_tighter_tolerance_is_met_and_changes_no_other_answer():
    usual = q3dist.critical_value(**OFF_GRID)
    tight = q3dist.critical_value(**OFF_GRID, tolerance=0.006)
    assert tight.source == "simulated"
    assert tight.error <= 0.006 * tight.value < usual.error
    assert q3dist.critical_value(**OFF_GRID, tolerance=0.006, progress=fail).value == tight.value
    assert q3dist.critical_value(**OFF_GRID, progress=fail).value == usual.value
    with pytest.raises(InputError, match="would take about"):
        q3dist.critical_value(**OFF_GRID, tolerance=1e-5, progress=fail)


def test_answering_now_is_apart_from_simulating():
    resolver, request = Resolver(), Request(**OFF_GRID, replicates=999, observed=1.5, **STATED)
    key = resolver.answer_now(Request.from_dict(json.loads(json.dumps(request.to_dict()))))
    assert key == ResultKey(request.design, request.method, 999, 0)
    resolver.simulate(key, map_in_turn)
    found = resolver.answer_now(request)
    resolver.close()
    assert (found.source, found.p_value, found.test.p_bound) == ("stored", 1 / 1000, "below")
    assert CriticalValue.from_dict(json.loads(json.dumps(found.to_dict()))) == found


def test_a_sample_at_the_ceiling_cannot_detect_dependence(cli):
    study = "--items 40 --n 50 --categories 2 --targeting 3 --person-sd 0.5 --item-spread 2.5"
    stated = "--observed 0.7 --residuals raw --extremes keep --estimator wle"
    found = cli("lookup", *study.split(), *stated.split(), "--json").json
    assert (found["source"], found["can_detect"]) == ("simulated", False)
    assert found["verdict"] == "cannot_detect"
    assert "cannot detect" in " ".join(cli("lookup", *study.split()).out.split())


def test_a_value_tied_with_the_ceiling_is_not_dependence():
    study = {"items": 40, "n": 50, "categories": 2, "targeting": 3, "person_sd": 0.5}
    found = q3dist.critical_value(
        **study, **STATED | {"item_spread": 2.5}, largest=1, replicates=999
    )
    assert (found.verdict, found.is_exceeded) == ("cannot_detect", False)
    assert found.p_value > 0.05


def test_a_design_without_testable_pairs_is_refused():
    with pytest.raises(InputError, match="no critical value"):
        q3dist.critical_value(items=3, n=20, categories=2, targeting=10)

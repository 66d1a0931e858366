"""Verdicts from the numbers on a user's screen, and the words for them."""

import json
import re

import numpy as np
import pytest

import q3dist
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver
from q3dist.method import PROGRAMS

STUDY = {"items": 20, "n": 300, "categories": 2, "targeting": 0.5}
RATINGS = {"items": 8, "n": 200, "categories": 4, "targeting": 0.5}
STATED = {"residuals": "raw", "extremes": "keep", "estimator": "wle"}
WHOLE = {"person_sd": 1, "item_spread": 2, "threshold_gap": 1}


def words(cli, **keywords):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
    return " ".join(cli("lookup", *options).out.split())


def test_the_largest_and_the_mean_give_q3_star_and_the_largest_alone_q3_max(cli):
    both = q3dist.critical_value(**STUDY, **STATED, largest=0.21, mean=-0.08)
    assert (both.statistic, both.test.observed, both.verdict) == ("q3_star", 0.29, "dependence")
    assert both.p_value == q3dist.critical_value(**STUDY, **STATED, observed=0.29).p_value
    assert CriticalValue.from_dict(json.loads(json.dumps(both.to_dict()))) == both
    assert "0.210 - (-0.080) = 0.290" in words(cli, **STUDY, **STATED, largest=0.21, mean=-0.08)

    alone = q3dist.critical_value(**STUDY, **STATED, **WHOLE, largest=0.19)
    assert (alone.statistic, alone.verdict) == ("q3_max", "dependence")
    mistaken = words(cli, **STUDY, **STATED, **WHOLE, observed=0.19)
    assert mistaken.startswith("No evidence")
    assert "--largest 0.19" in mistaken


def test_a_mean_without_its_minus_sign_is_doubted():
    assert "sign" in q3dist.critical_value(**STUDY, **STATED, largest=0.21, mean=0.05).notes[0]


def test_on_the_grid_a_verdict_must_hold_over_the_range(home):
    def judged(observed, **keywords):
        test = q3dist.critical_value(**STUDY | STATED | keywords, observed=observed).test
        return test.verdict, test.needs

    usual = q3dist.critical_value(**STUDY)
    low, high = usual.range
    assert judged(high * 1.1) == ("dependence", ())
    assert judged(low * 0.9) == ("no_evidence", ())
    assert judged(high) == ("undecided", ("person_sd", "item_spread"))
    assert judged(usual.value * 1.04, **WHOLE) == ("dependence", ())
    assert judged(usual.value, **WHOLE) == ("borderline", ())
    assert not home.exists()


def test_off_the_grid_few_replicates_settle_a_clear_value_and_are_stored():
    asked = RATINGS | STATED | {"estimator": "ml", "replicates": 2000}
    found = q3dist.critical_value(**asked, observed=0.6)
    assert found.verdict == "dependence"
    assert found.test.checked["threshold_gap"] == (0.25, 2)
    resolver = Resolver()
    counts = sorted(row.key.replicates for row in resolver.results._results.newest_first())
    assert counts == [250] * 8 + [2000]
    assert resolver.answer_now(Request(**asked, observed=0.05)).verdict == "no_evidence"
    resolver.close()


def test_what_is_asked_for_settles_the_verdict():
    asked = RATINGS | STATED | {"person_sd": 0.5, "item_spread": 2.5}
    cut_offs = [q3dist.critical_value(**asked, threshold_gap=gap).value for gap in (0, 2)]
    observed = np.mean(cut_offs)
    assert q3dist.critical_value(**asked, observed=observed).test.needs == ("threshold_gap",)
    verdicts = [
        q3dist.critical_value(**asked, threshold_gap=gap, observed=observed).verdict
        for gap in (0, 2)
    ]
    assert verdicts == ["no_evidence", "dependence"]


def test_without_a_program_the_verdict_must_hold_for_all():
    asked = {"items": 6, "n": 300, "categories": 2, "targeting": 2, **WHOLE, "replicates": 2000}
    cut_offs = [q3dist.critical_value(**asked, program=name).value for name in (None, *PROGRAMS)]
    clear = q3dist.critical_value(**asked, observed=1.3 * max(cut_offs))
    assert (clear.verdict, clear.test.checked) == ("dependence", {"program": tuple(PROGRAMS)})
    between = q3dist.critical_value(**asked, observed=(min(cut_offs) + max(cut_offs)) / 2)
    assert (between.verdict, between.test.needs) == ("undecided", ("program",))


def test_a_verdict_for_rumm_must_hold_with_extreme_persons_kept_too(cli):
    asked = {"items": 6, "n": 300, "categories": 2, "targeting": 2, "program": "RUMM", **WHOLE}
    dropped, kept = (q3dist.critical_value(**asked, extremes=x).value for x in ("drop", "keep"))
    between = q3dist.critical_value(**asked, observed=(dropped + kept) / 2)
    assert (between.value, between.verdict) == (dropped, "undecided")
    assert between.test.needs == ("extremes",)
    assert (
        q3dist.critical_value(**asked, observed=0.8 * min(dropped, kept)).verdict == "no_evidence"
    )
    text = words(cli, **asked, observed=1.3 * max(dropped, kept))
    assert text.startswith("Local dependence")
    assert "dropped or kept" in text
    assert "approximate" in text


@pytest.mark.parametrize("estimator", ["wle", "eap"])
def test_the_sd_of_the_estimates_is_corrected_to_the_trait_s(estimator):
    rng = np.random.default_rng(0)
    trait = rng.normal(0, 1.2, 200_000)
    estimates = trait + rng.normal(0, 0.7, len(trait))
    reliability = np.corrcoef(trait, estimates)[0, 1] ** 2
    sd = (estimates * (reliability if estimator == "eap" else 1)).std()
    stated = {"estimator": estimator, "item_estimator": "mml", "reliability": reliability}
    assert Request(**STUDY, **stated, person_sd=sd).design.person_sd == pytest.approx(1.2, abs=0.01)


def test_the_items_sd_gives_the_spread():
    request = Request(**STUDY, item_sd=0.9)
    assert request.design.thresholds().std() == pytest.approx(0.9, abs=1e-3)
    assert request.omitted == ("person_sd",)


def numbers_in(text):
    paragraph = re.sub(r"Q3,?|95%|\([^()]*, \d{4}\)|q3dist \S+", "", text.split("\n")[0])
    return [float(x.replace(",", "")) for x in re.findall(r"-?\d[\d,]*(?:\.\d+)?", paragraph)]


@pytest.mark.parametrize(
    ("largest", "stated", "conclusion"),
    [
        (0.3, {}, "This is evidence of local dependence."),
        (0.1, {}, "There was no evidence"),
        (0.16, {}, "it depends on the trait SD and the item spread."),
        (0.16, WHOLE, "within the error"),
    ],
)
def test_every_number_of_the_results_paragraph(largest, stated, conclusion):
    found = q3dist.critical_value(**STUDY, **STATED, **stated, largest=largest, mean=-0.05)
    text = found.results_text()
    expected = [largest, -0.05, largest + 0.05, found.value, 0.05, found.error, found.p_value]
    assert numbers_in(text) == pytest.approx(expected, abs=5e-4)
    assert conclusion in text
    assert ("did not exceed" in text) == (found.test.observed <= found.value)


def test_the_paragraphs_of_a_matrix(cli, tmp_path):
    q3 = np.full((6, 6), -0.22) + 1.22 * np.eye(6)
    q3[1, 4] = q3[4, 1] = 0.3
    study = {"n": 400, "categories": 3, "targeting": 0.4, "person_sd": 3, "replicates": 999}
    judged = q3dist.judge_matrix(q3, **STATED, **study, item_spread=1.5, threshold_gap=0.7, seed=4)
    found = judged.q3_star
    test = [found.test.observed, found.value, 0.05, found.error, found.p_value]
    assert numbers_in(judged.results_text()) == pytest.approx(
        [0.3, judged.mean_q3, *test, 2, 5, 0.3], abs=5e-4
    )
    assert numbers_in(judged.methods_text()) == [0.05, 999, 4, 400, 6, 3, 0.4, 3, 1.5, 0.7]
    assert "Yen, W. M. (1984)" in judged.methods_text()

    np.savetxt(tmp_path / "q3.txt", q3)
    files = {"matrix": tmp_path / "q3.txt", "report": tmp_path / "q3.html"}
    words(cli, **files, **STATED, n=400, categories=2, targeting=0, tables=tmp_path / "q3.xlsx")
    assert "One pair lay over the cut-off" in files["report"].read_text("utf-8")
    assert (tmp_path / "q3.xlsx").exists()

"""Testlet variances that come from misfit, and rows that repeat a person."""

import numpy as np
import pandas as pd
import pytest
from plain_rasch import draw, with_nan

import q3dist
from q3dist.report.testlets.verdict import headline

PERSONS = 2000
FIRST, SECOND = (np.arange(12) // 3 == number for number in (0, 1))
SEX = np.arange(PERSONS) % 2


def answers(slopes=1, shifts=0, second_sd=0):
    """Four testlets of three items."""
    rng = np.random.default_rng(0)
    traits = rng.normal(0, 1.2, (PERSONS, 1)) * slopes + shifts
    traits = traits + rng.normal(0, second_sd, (PERSONS, 1)) * SECOND
    return with_nan(
        draw(rng, [[at - 1, at, at + 1] for at in np.resize([-0.5, 0, 0.5], 12)], traits)
    )


FLAT, EASIER = {"slopes": 1 - 0.6 * FIRST}, {"shifts": np.outer(SEX, FIRST)}


@pytest.mark.parametrize(
    ("cause", "misfit", "second_sd"),
    [("discrimination", FLAT, 0), ("group", EASIER, 0), ("group", EASIER, 0.8)],
)
def test_misfit_is_told_from_a_real_effect(cause, misfit, second_sd):
    result = q3dist.fit_testlets(answers(**misfit, second_sd=second_sd), 3, group=SEX, replicates=0)
    first = result.effects[0]
    assert first.p_adjusted < 0.001
    assert first.explained_by == cause
    assert first.variance_from_misfit == pytest.approx(first.variance, rel=0.35)
    assert result.dependent == ("T2",) * bool(second_sd)
    assert headline(result).startswith("Local dependence" if second_sd else "No clear testlet")
    assert "could account for the significant variance of T1" in result.results_text()


def test_a_real_effect_stands_beside_flat_items():
    real = q3dist.fit_testlets(answers(**FLAT, second_sd=0.8), 3, replicates=0).effects[1]
    assert real.dependent
    assert real.variance_from_misfit < 0.05


def test_repeating_every_person_changes_no_test():
    once = pd.DataFrame(answers()[:300]).add_prefix("Q").assign(visitor=range(1000, 1300))
    single, stacked = (
        q3dist.fit_testlets(data, 3, person="visitor", replicates=0)
        for data in (once, pd.concat([once] * 4))
    )
    assert stacked.testlet.n_persons == 300
    assert stacked.testlet.deviance == pytest.approx(single.testlet.deviance, abs=1e-4)


def test_the_program_changes_q3_and_not_the_models(reference):
    data = reference("testlets")
    plain, as_mirt = (
        q3dist.fit_testlets(data.path, 4, program=program, replicates=99)
        for program in (None, "mirt")
    )
    assert as_mirt.testlet.deviance == plain.testlet.deviance
    below = np.tril_indices(12, -1)
    expected = np.array(data.programs["mirt"], float)
    np.testing.assert_allclose(as_mirt.analysis.q3[below], expected[below], atol=0.002)

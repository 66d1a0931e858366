"""Andersen's test against eRm, and item-restscore fit against enumeration."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plain_rasch import (
    conditional_log_likelihood,
    draw,
    maximum_of,
    patterns_given_score,
)

import q3dist
from q3dist.engine.fitting import fit_conditional
from q3dist.explanations.labels import Split
from q3dist.remedies.andersen import andersen_test, median_split
from q3dist.remedies.given_totals import GivenTotals
from q3dist.remedies.restscore import item_restscore_fit

DATA = Path(__file__).with_name("data")
ERM = pd.read_csv(DATA / "erm.tsv", sep="\t")


def simulate(seed, tops, persons, *, missing=0.0, targeting=0.0, spread=1.0):
    rng = np.random.default_rng(seed)
    places = np.linspace(-spread, spread, len(tops))
    thresholds = [at + np.arange(t) - (t - 1) / 2 for at, t in zip(places, tops, strict=True)]
    return draw(rng, thresholds, rng.normal(targeting, 1, persons), missing)


def prepare(scores, tops):
    names = [f"I{item}" for item in range(len(tops))]
    return names, scores, GivenTotals(fit_conditional(scores, np.array(tops)))


@pytest.mark.parametrize("case", list(ERM.itertuples()), ids=list(ERM.file + "-" + ERM.split))
def test_andersen_agrees_with_erm(case):
    group = "group" if case.split == "group" else None
    result = q3dist.compare_remedies(DATA / case.file, [], group=group, items="Q*", replicates=19)
    test = result.original.andersen_group or result.original.andersen
    assert test.statistic == pytest.approx(case.statistic, abs=2e-3)
    assert test.p_value == pytest.approx(case.p_value, abs=1e-4)
    assert test.df == case.df
    assert len(result.original.items) - len(test.left_out) == case.items


def test_all_items_statistic_is_the_plain_likelihood_ratio():
    tops = np.array([3, 3, 3, 3])
    names, scores, groups = prepare(simulate(1, tops, 150), tops)
    split = median_split(groups)
    test = andersen_test(names, scores, groups, split)
    whole, low, high = (
        maximum_of(conditional_log_likelihood, part, tops)
        for part in (scores, scores[split.of_person == 0], scores[split.of_person == 1])
    )
    assert test.incomplete
    assert test.all_items.statistic == pytest.approx(2 * (low + high - whole), abs=5e-3)


def test_booklets_as_groups_count_only_the_shared_items():
    tops = [1] * 8
    scores = simulate(2, tops, 4000)
    scores[:2000, :2] = scores[2000:, -2:] = -1
    split = Split("booklet", ("a", "b"), np.repeat([0, 1], 2000))
    test = andersen_test(*prepare(scores, tops), split)
    assert test.left_out == ("I0", "I1", "I6", "I7")
    assert test.df == 3
    assert test.all_items.df == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("tops", "conditions"), [([1] * 5, {"targeting": -3.5}), ([1] * 30, {"missing": 0.3})]
)
def test_a_floor_or_scattered_missing_answers_still_give_two_groups(tops, conditions):
    names, scores, groups = prepare(simulate(3, tops, 400, **conditions), tops)
    test = andersen_test(names, scores, groups, median_split(groups))
    assert test.split == "median location"
    assert test.df > 0
    assert test.all_items.p_value > 0.01


def test_chances_given_the_total_hold_on_a_long_test():
    tops = [3] * 60
    _, scores, groups = prepare(simulate(4, tops, 300, spread=2.5), tops)
    item, score = groups.cells
    np.testing.assert_allclose(groups.chances @ score, groups.totals, atol=1e-7)
    counts = (scores[:, item] == score).sum(axis=0)
    np.testing.assert_allclose(groups.sizes @ groups.chances, counts, atol=1e-4)


def gamma_of(counts):
    cells, weights = np.array(list(counts)), np.array(list(counts.values()))
    signs = np.sign(cells[:, None] - cells).prod(axis=2)
    return weights @ signs @ weights / (weights @ np.abs(signs) @ weights)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_gammas_and_errors_match_enumeration(missing):
    tops = np.array([1, 2, 1, 3])
    names, scores, groups = prepare(simulate(5, tops, 120, missing=missing), tops)
    weights = [row[: top + 1] for row, top in zip(groups.fit.log_weights, tops, strict=True)]
    possible = []  # of each person: every pattern with the same total, and its chance
    for row in scores:
        asked = np.flatnonzero(row >= 0)
        chances = patterns_given_score([weights[i] for i in asked], row[asked].sum())
        patterns = np.full((len(chances), len(tops)), -1)
        patterns[:, asked] = list(chances)
        possible.append((patterns, np.array(list(chances.values()))))

    for item, fit in enumerate(item_restscore_fit(names, scores, groups)):

        def cell(row, item=item):
            others = (row >= 0) & (np.arange(len(tops)) != item)
            if row[item] < 0 or not others.any():
                return None
            return row[item], round(row[others].sum() * (7 - tops[item]) / tops[others].sum())

        def table(weighted_rows):
            counts = {}
            for row, weight in weighted_rows:
                if (place := cell(row)) is not None:
                    counts[place] = counts.get(place, 0) + weight
            return counts

        expected = table(itertools.chain(*(zip(*each, strict=True) for each in possible)))
        assert fit.observed == pytest.approx(gamma_of(table((row, 1) for row in scores)))
        assert fit.expected == pytest.approx(gamma_of(expected))

        slope = {
            place: (gamma_of({**expected, place: count + 1e-5}) - gamma_of(expected)) / 1e-5
            for place, count in expected.items()
        }
        covariance = 0
        for patterns, chances in possible:
            effects = [slope.get(cell(row), 0) for row in patterns]
            terms = np.column_stack([effects, *(patterns == k for k in range(4))])
            terms = terms - chances @ terms
            covariance += terms.T * chances @ terms
        inverse = np.linalg.pinv(covariance[1:, 1:], rcond=1e-9)
        variance = covariance[0, 0] - covariance[0, 1:] @ inverse @ covariance[0, 1:]
        assert fit.error == pytest.approx(np.sqrt(variance), rel=1e-3)


def test_both_tests_hold_their_level_with_rare_categories():
    tops, items, scales = [3] * 6, [], []
    for seed in range(300):
        names, scores, groups = prepare(simulate(seed, tops, 200, spread=2), tops)
        items += [fit.p_value <= 0.05 for fit in item_restscore_fit(names, scores, groups)]
        scales.append(andersen_test(names, scores, groups, median_split(groups)).all_items)
    assert 0.03 <= np.mean(items) <= 0.07
    assert np.mean([t.statistic - t.df for t in scales]) == pytest.approx(0, abs=1)


def test_an_item_that_measures_nothing_fails_both_tests():
    tops = [1] * 8
    scores = simulate(6, tops, 800)
    scores[:, 3] = np.random.default_rng(0).permutation(scores[:, 3])
    names, scores, groups = prepare(scores, tops)
    fits = item_restscore_fit(names, scores, groups)
    assert min(fits, key=lambda fit: fit.z).item == "I3"
    assert fits[3].p_adjusted < 1e-4
    assert andersen_test(names, scores, groups, median_split(groups)).p_value < 1e-4


def test_an_item_that_nearly_everyone_answers_alike_is_untested():
    tops = [1] * 5
    scores = simulate(7, tops, 200)
    scores[:, 0] = np.arange(200) > 2
    first, *others = item_restscore_fit(*prepare(scores, tops))
    assert np.isnan(first.p_value)
    assert [fit.p_adjusted for fit in others] == [min(4 * fit.p_value, 1) for fit in others]

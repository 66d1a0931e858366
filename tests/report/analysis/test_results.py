"""Every number of the results paragraph, in order, against the JSON of the result."""

import re
from pathlib import Path

import numpy as np

import q3dist

DATA = Path(__file__).parents[2] / "diagnostics" / "data"
NUMBER = re.compile(r'(?<![\w"*,.])-?\d+(?:\.\d+)?')


def check(result, *wanted):
    text = result.results_text()
    shown = NUMBER.findall(text.split("\n")[0])
    assert len(shown) == len(wanted), text
    for number, value in zip(shown, wanted, strict=True):
        assert abs(float(number) - value) <= 0.51 * 10 ** -len(number.partition(".")[2]), text
    return text


def of_test(test):
    retest = [test["p_retest"]] * bool(test["explained_by"])
    return 5, test["critical_value"], test["p_value"], *retest


def opening(record):
    star = record["q3_star"]
    means = record["mean_q3"]["observed"], record["q3_max"]["observed"]
    return *means, star["observed"], *of_test(star), len(record["pairs"])


def eigenvalue(record):
    return record["dimension"]["observed"], *of_test(record["dimension"])


def power(result):
    return 80, result.detectable.dependence, result.detectable.excess


def test_dependent_pairs_and_testlets(simulate):
    data = simulate(700, list("abcdefgh"), [(0, 1), (2, 4)])
    result = q3dist.analyze(data, testlets={"t": ["a", "b"]}, replicates=499, workers=1)
    record = result.to_dict()
    pairs = [
        number
        for x in result.flagged
        for number in (
            x.q3,
            x.q3 - record["mean_q3"]["observed"],
            x.d,
            95,
            x.d_low,
            x.d_high,
            x.p_adjusted,
        )
    ]
    clusters, reliability = record["clusters"], record["reliability"]
    text = check(
        result, *opening(record), 2, *pairs, clusters["within"], clusters["between"],
        *of_test(clusters), *eigenvalue(record),
        reliability["persons"]["reliability"], reliability["corrected"],
    )  # fmt: skip
    assert "2 were flagged" in text and "did not exceed" not in text


def test_nothing_found(simulate):
    result = q3dist.analyze(simulate(60, list("abcdefgh")), replicates=499, workers=1)
    record = result.to_dict()
    text = check(result, *opening(record), *eigenvalue(record), *power(result))
    assert "none was flagged" in text and "did not exceed" in text
    assert result.detectable.dependence > 1


def test_unequal_slopes():
    result = q3dist.analyze(DATA / "unequal_slopes.csv", replicates=499, workers=1)
    record, found = result.to_dict(), result.discrimination
    slopes = [found.slopes[item] for item in (*found.higher, *found.lower)]
    text = check(result, *opening(record), *slopes, *eigenvalue(record), *power(result))
    assert text.count("unequal discrimination could explain") == 3


def test_a_group():
    result = q3dist.analyze(DATA / "group_difference.csv", group="sex", replicates=499, workers=1)
    record, logits = result.to_dict(), [each.logits for each in result.group.differences]
    text = check(result, *opening(record), *logits, *eigenvalue(record), *power(result))
    assert "the difference by sex could explain" in text


def test_the_reviewers_tables(analysis, page_of):
    text, null = page_of(analysis).text, analysis.null
    upper = analysis.q3[np.triu_indices(len(analysis.items), 1)]
    assert f"{np.sort(null.q3_star)[-5]:.3f}" in text  # the 1% value of 499 replicates
    for rule, observed, replicates in zip(
        analysis.rules,
        (upper - upper.mean() > 0.2, upper > 0.2, upper > 0.3),
        (null.q3_star > 0.2, null.q3_max > 0.2, null.q3_max > 0.3),
        strict=True,
    ):
        assert (rule.pairs_above, rule.false_alarms) == (observed.sum(), replicates.mean())
        assert f"{replicates.mean():.1%}" in text


def test_every_flagged_pair_is_listed(simulate, page_of):
    names = [f"i{number}" for number in range(30)]
    result = q3dist.analyze(simulate(1500, names, [range(11)]), replicates=99, workers=1)
    text = page_of(result).text
    assert len(result.flagged) >= 55
    assert all(" & ".join(pair.items) + " " in text for pair in result.flagged)
    assert "and 1 more" not in text

import re

import pytest

import q3dist
from q3dist.errors import Setting
from q3dist.report.content import report_of


def test_variances_are_drawn_with_their_intervals(testlets, drawn):
    segments = drawn(testlets).collections[0].get_segments()
    dimensions = [testlets.testlet.general, *testlets.effects]
    assert [tuple(ends[:, 0]) for ends in segments] == [each.interval for each in dimensions]


def test_testlets_without_a_bootstrap_report_the_models_only(frame, testlets, page_of):
    groups = {effect.name: effect.items for effect in testlets.effects}
    result = q3dist.fit_testlets(frame, groups, replicates=0)
    page = page_of(result)
    assert len(page.addresses) == 1
    assert "Q3" not in page.text.split("Methods")[0]
    assert list(result.tables()) == ["testlets", "models", "items", "persons", "about"]


@pytest.mark.parametrize("dependent", [[], [(0, 1, 2)], [(0, 1, 2), (3, 4, 5), (6, 7, 8)]])
def test_every_number_of_the_results_paragraph(simulate, dependent):
    data = simulate(600, list("ABCDEFGHIJKL"), dependent)
    result = q3dist.fit_testlets(data, "x=A:C;y=D:F;z=G:I", replicates=99, workers=1)
    record = result.to_dict()
    plain, full, test = (record[key] for key in ("unidimensional", "testlet", "likelihood_ratio"))
    assert record["dependent"] == list("xyz"[: len(dependent)])
    numbers = [test["statistic"], 3, max(test["p_value"], 1e-4)]
    numbers += [full["aic"], plain["aic"], full["bic"], plain["bic"], full["general_variance"]]
    numbers += [len(dependent), 3] * bool(dependent)
    others = sorted(record["testlets"][len(dependent) :], key=lambda each: -each["variance"])
    for each in record["testlets"][: len(dependent)] + others[:1]:
        numbers += [each["variance"], 95, *each["variance_interval"], max(each["p_adjusted"], 1e-4)]
    numbers += [plain["eap_reliability"], full["eap_reliability"]]
    numbers += [record["clusters"][key] for key in ("within", "between", "p_value")]
    printed = re.findall(r"(?<!\w)-?\d+(?:\.\d+)?", result.results_text())
    for word, number in zip(printed, numbers, strict=True):
        assert word == f"{number:z.{len(word.partition('.')[2])}f}"


def test_every_testlet_is_listed(simulate, page_of):
    data = simulate(150, [f"q{at}" for at in range(90)])
    words = page_of(q3dist.fit_testlets(data, 2, replicates=0)).pieces
    assert {f"T{number}" for number in range(1, 46)} <= {word.strip() for word in words}


def test_a_negative_q3_shares_no_variance(testlets):
    parts = report_of(testlets, Setting.in_python).summary
    (table,) = (part for part in parts if "Shared variance" in getattr(part, "headings", ()))
    shown = {row["Q3"].startswith("-"): bool(row["Shared variance"]) for row in table.rows}
    assert shown == {True: False, False: True}

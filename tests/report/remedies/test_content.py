import re

import numpy as np
import pytest

import q3dist


def test_curves_that_dependence_inflates_are_dashed(remedies, drawn):
    lines = drawn(remedies).lines
    assert lines[0].get_linestyle() == "--"
    for line, model in zip(lines, remedies.leading, strict=True):
        assert line.get_label().startswith(model.title[:7])
        assert (line.get_linestyle() == "--") == bool(model.dependent)
        assert np.array_equal(line.get_ydata(), model.information.values)


def test_remedies_with_nothing_to_repair(simulate, page_of):
    result = q3dist.compare_remedies(simulate(200, list("ABCDE")), replicates=99, workers=1)
    assert "nothing to repair" in page_of(result).text
    assert "deleting" not in result.methods_text()
    assert "adjusted to the observed item totals" in result.methods_text()


@pytest.mark.parametrize(
    ("dependent", "options", "outcome"),
    [
        ([], {}, "No repair was needed"),
        ([], {"pairs": "A+B"}, "No repair was needed"),
        ([(0, 1)], {"group": [0, 1] * 300}, "Merging was preferred"),
        ([(0, 1, 2)], {"testlets": ["A:C"]}, "Merging was preferred"),
    ],
)
def test_every_number_of_the_results_paragraph(simulate, dependent, options, outcome):
    data = simulate(600, list("ABCDEFGH"), dependent)
    result = q3dist.compare_remedies(data, **options, replicates=99, workers=1)
    record, text = result.to_dict(), result.results_text()
    models = {model["name"]: model for model in record["models"]}
    numbers = []
    for shown in result.leading:
        model = models[shown.name]
        numbers += [len(model["items"]), *[len(model["dependent"])] * bool(model["dependent"])]
        numbers.append(model["reliability"]["persons"]["reliability"])
        if shown is result.original and (clusters := shown.analysis.clusters):
            numbers += [clusters.within, clusters.between, clusters.p_value]
    favoured = models[record["recommendation"]["model"]]
    numbers += [len(favoured["misfitting"])] * bool(favoured["misfitting"])
    for test in filter(None, (favoured["andersen"], favoured["andersen_group"])):
        statistic, df, p_value = test["all_items"].values()
        numbers += [statistic, df, max(p_value, 1e-4)]
    printed = re.findall(r"(?<!\w)-?\d+(?:\.\d+)?", text)
    assert outcome in text
    for word, number in zip(printed, numbers, strict=True):
        assert word == f"{number:z.{len(word.partition('.')[2])}f}"


def test_few_models_are_shown_and_all_are_saved(remedies, page_of):
    text, table = page_of(remedies).text, remedies.tables()["models"]
    assert [model.kind for model in remedies.leading] == ["original", "merged", "deletion"]
    assert list(table["model"]) == [model.name for model in remedies.models]
    assert len(table) == 6
    assert "Items merged" in text
    assert "The best of 4 ways" in text

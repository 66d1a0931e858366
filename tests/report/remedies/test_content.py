import numpy as np

import q3dist


def test_curves_that_dependence_inflates_are_dashed(remedies, drawn):
    lines = drawn(remedies).lines
    assert lines[0].get_linestyle() == "--"
    for line in lines:
        model = remedies.model(line.get_label().split(".")[0])
        assert (line.get_linestyle() == "--") == bool(model.dependent)
        assert np.array_equal(line.get_ydata(), model.information.values)


def test_remedies_with_nothing_to_repair(simulate, page_of):
    result = q3dist.compare_remedies(simulate(200, list("ABCDE")), replicates=99, workers=1)
    assert "nothing to repair" in page_of(result).text
    assert "deleting" not in result.methods_text()
    assert "adjusted to the observed item totals" in result.methods_text()

from matplotlib.collections import EllipseCollection

import q3dist


def test_unconfirmed_flags_of_the_testlet_report_are_not_drawn(testlets, drawn):
    assert testlets.analysis.flagged
    assert not drawn(testlets, "heat_map").findobj(EllipseCollection)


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

import numpy as np
import pytest
from matplotlib.path import Path

import q3dist


def item_at(ax):
    ticks = [*ax.get_xticklabels(), *ax.get_yticklabels()]
    places = [*ax.get_xticks(), *ax.get_yticks()]
    return {int(place): tick.get_text() for place, tick in zip(places, ticks, strict=True)}


def test_the_heat_map_puts_values_rings_and_outlines_on_the_right_pairs(simulate, drawn):
    names = list("ABCDEFG")
    testlets = {"far": ["A", "D", "G"], "near": ["B", "C"]}
    data = simulate(800, names, [(0, 3)])
    result = q3dist.analyze(data, testlets=testlets, replicates=199, workers=1)
    ax = drawn(result)
    item, (mesh, rings) = item_at(ax), ax.collections
    outlines = [Path(line.get_xydata()) for line in ax.lines]
    assert [{item[x], item[y]} for x, y in rings.get_offsets()] == [{"A", "D"}]
    for y, x in zip(*np.tril_indices(len(names), -1), strict=True):
        assert mesh.get_array()[y, x] == result.q3[names.index(item[y]), names.index(item[x])]
        inside = [{item[x], item[y]} <= set(members) for members in testlets.values()]
        assert [outline.contains_point((x, y)) for outline in outlines] == inside


@pytest.mark.parametrize("statistic", ["q3_max", "q3_star"])
def test_a_null_holds_all_replicates_and_both_lines(analysis, statistic, drawn):
    ax, test = drawn(analysis, statistic), getattr(analysis, statistic)
    assert ax.patches[0].get_data().values.sum() == pytest.approx(100)
    assert [line.get_xdata()[0] for line in ax.lines] == [test.critical_value, test.observed]


def test_information_is_the_sum_of_the_items_binomial_variances(analysis, drawn):
    locations, information = drawn(analysis, "information").lines[0].get_data()
    chances = 1 / (1 + np.exp(analysis.item_locations - locations[:, None]))
    assert information == pytest.approx((chances * (1 - chances)).sum(axis=1))


def test_the_targeting_map_names_each_item_at_its_location(simulate, drawn):
    result = q3dist.analyze(simulate(200, list("ABCDE")), replicates=19, workers=1)
    ax = drawn(result, "targeting")
    name_of = {tick.get_position()[1]: tick.get_text() for tick in ax.get_yticklabels()}
    (line,) = (line for line in ax.lines if line.get_label() == "item location")
    shown = {name_of[y]: x for x, y in line.get_xydata()}
    assert shown == dict(zip(result.items, result.item_locations, strict=True))

from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import q3dist
from q3dist.report.content import Chart
from q3dist.report.drawing import labels
from q3dist.report.rendering import render_chart


def test_a_wrong_name_lists_the_figures(analysis):
    with pytest.raises(q3dist.InputError, match="heat_map, pairs, q3_max"):
        analysis.plot("heatmap")


@given(
    st.lists(st.text(st.sampled_from("a$\\{_^<&\x00\n é"), max_size=40), max_size=5, unique=True)
)
def test_any_names_give_a_well_formed_figure(names):
    shown = labels(names)
    chart = Chart(lambda _, ax: ax.set_yticks(range(len(shown)), shown), lambda _: (6, 2))
    assert ElementTree.fromstring(render_chart(chart, None, "svg")).tag.endswith("svg")


def test_long_names_that_differ_in_the_middle_stay_apart():
    names = [f"How hard is it for you to {verb} on an ordinary day?" for verb in ("eat", "sit")]
    assert len(set(labels(names))) == 2

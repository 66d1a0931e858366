"""Interpolation in grids that users build."""

from pathlib import Path

import numpy as np
import pytest
import xarray
import zarr
from hypothesis import given
from hypothesis import strategies as st

import q3dist
from q3dist.grid.scales import CUBIC, SCALES, Axis

STUDY = {"items": 12, "n": 328, "categories": 2, "targeting": 1.2}
NODE = {"items": 10, "n": 200, "categories": 2, "targeting": -2}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    store = tmp_path_factory.mktemp("small")
    q3dist.build_grid(Path(__file__).parents[2] / "examples" / "small.toml", store)
    return store


@given(
    name=st.sampled_from(list(SCALES)),
    nodes=st.sets(st.integers(3, 30), min_size=2, max_size=7),
    share=st.floats(0, 1),
)
def test_weights_reproduce_a_polynomial_on_the_axis_scale(name, nodes, share):
    axis = Axis(name, sorted(nodes))
    value = min(nodes) + share * (max(nodes) - min(nodes))
    polynomial = np.polynomial.Polynomial([1, -2, 0.5, 0.1][: len(nodes)])
    used, weights, remoteness, _ = axis.stencil(value, CUBIC)
    at_nodes = polynomial(np.array(axis.positions))
    assert weights @ at_nodes[used] == pytest.approx(polynomial(axis.scale(value)), abs=1e-6)
    assert 0 <= remoteness <= 1


@pytest.mark.parametrize("statistic", ["q3_star", "q3_max"])
@pytest.mark.parametrize("residuals", ["raw", "standardized"])
def test_a_node_gives_its_cell(small, statistic, residuals):
    found = q3dist.critical_value(**NODE, statistic=statistic, residuals=residuals, grid=small)
    cell = xarray.open_zarr(small)[statistic].sel(NODE | {"targeting": 2}).sel(residuals=residuals)
    assert found.source == "grid"
    assert found.value == pytest.approx(cell.sel(probability=0.95).values.item(), abs=1e-6)
    null = q3dist.simulate(**NODE, residuals=residuals, replicates=5000)
    assert 0.6 < found.error / null.critical_value(statistic).error < 1.7


@pytest.mark.parametrize("statistic", ["q3_star", "q3_max"])
@pytest.mark.parametrize("alpha", [0.3, 0.05, 0.013])
def test_between_nodes_the_error_covers_a_fresh_simulation(small, home, statistic, alpha):
    found = q3dist.critical_value(**STUDY, statistic=statistic, alpha=alpha, grid=small)
    fresh = q3dist.simulate(**STUDY, replicates=40_000, seed=8).critical_value(statistic, alpha)
    assert (found.source, found.range) == ("interpolated", None)
    assert abs(found.value - fresh.value) < found.error < 0.015
    assert not home.exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"items": 16}, "it covers items 10 to 15, not 16"),
        ({"n": 199}, "not 199"),
        ({"categories": 3}, "it covers categories 2, not 3"),
        ({"targeting": -2.001}, "targeting"),
        ({"person_sd": 1.01}, "it covers person sd 1, not 1.01"),
        ({"item_spread": 1.99}, "item spread"),
        ({"extremes": "drop"}, "extremes keep (not drop)"),
        ({"tolerance": 0.015}, "over the tolerance"),
    ],
)
def test_nothing_is_extrapolated_or_snapped(small, change, reason):
    found = q3dist.critical_value(**STUDY | change, grid=small)
    assert found.source == "simulated"
    assert found.notes[0].startswith(f"The grid {small} was not used")
    assert reason in found.notes[0]


def test_only_unfinished_cells_that_are_needed_cause_a_simulation(tmp_path):
    spec = {"items": 6, "n": [100, 200, 400, 800], "categories": 2, "targeting": 0}
    q3dist.build_grid(spec | {"replicates": 2000}, tmp_path / "grid")
    zarr.open_array(tmp_path / "grid" / "replicates")[0, 3] = 0
    sources = [
        q3dist.critical_value(**spec | {"n": n}, grid=tmp_path / "grid").source
        for n in (150, 300, 400, 500, 800)
    ]
    assert sources == ["interpolated", "interpolated", "grid", "simulated", "simulated"]


def test_few_replicates_serve_only_the_alphas_that_they_reach(tmp_path):
    q3dist.build_grid(NODE | {"targeting": 0, "replicates": 200}, tmp_path / "grid")
    asked = NODE | {"targeting": 0, "grid": tmp_path / "grid"}
    found = q3dist.critical_value(
        **asked, observed=0.9, residuals="raw", extremes="keep", estimator="wle"
    )
    assert (found.source, found.test.p_bound) == ("grid", "below")
    assert found.p_value >= 1 / 201
    assert q3dist.critical_value(**asked, alpha=0.001).source == "simulated"


def test_a_narrow_range_does_not_settle_a_verdict(tmp_path):
    q3dist.build_grid(NODE | {"person_sd": [0.9, 1.1], "replicates": 20_000}, tmp_path / "grid")
    stated = {"residuals": "raw", "extremes": "keep", "estimator": "wle", "item_spread": 2}
    asked = NODE | stated | {"grid": tmp_path / "grid"}
    found = q3dist.critical_value(**asked)
    assert found.range_over == {"person_sd": (0.9, 1.1)}
    wide = q3dist.critical_value(**NODE, **stated)
    between = wide.range[1]
    assert found.range[1] + 2 * found.error < between
    assert q3dist.critical_value(**asked, observed=between).test.needs == ("person_sd",)

"""Grids with several threshold gaps and several methods."""

import numpy as np
import pytest
import xarray
from zarr.storage import ZipStore

import q3dist
from q3dist.api.grids import publish_grid
from q3dist.grid.pairing import TERMS, paired_difference
from q3dist.grid.spec import GridSpec, read_spec

STUDY = {"items": 8, "n": 150, "categories": 3, "targeting": 0.5}
CELLS = {
    "items": [7, 10],
    "n": [120, 180],
    "categories": [3, 4, 6],
    "targeting": [0, 0.7, 1.4],
    "person_sd": [0.8, 1.1, 1.4],
    "item_spread": [1, 1.5, 2],
    "threshold_gap": [0.7, 1.1],
}
CHAIN = [
    {"program": "rumm", "against": {"residuals": "standardized"}},
    {"program": "erm", "against": "rumm"},
]


def test_gaps_and_programs_are_dimensions_that_hold_what_simulate_gives(tmp_path):
    lists = {"categories": [2, 3], "threshold_gap": [0.5, 1.5], "program": ["winsteps", "mirt"]}
    spec = read_spec(STUDY | lists | {"replicates": 199})
    assert GridSpec.from_dict(spec.to_dict()) == spec
    q3dist.build_grid(spec.to_dict(), tmp_path / "grid")
    grid = xarray.open_zarr(tmp_path / "grid").q3_star.sel(probability=0.95).squeeze()
    assert grid.dims == ("categories", "threshold_gap", "method")
    for (categories, gap, program), value in grid.to_series().items():
        asked = STUDY | {"categories": categories, "threshold_gap": gap, "program": program}
        null = q3dist.simulate(**asked, replicates=199)
        found = q3dist.critical_value(**asked, grid=tmp_path / "grid", tolerance=1)
        assert found.source == "grid"
        assert [value, found.value] == pytest.approx([null.critical_value().value] * 2, abs=1e-5)
    other = q3dist.critical_value(**STUDY, program="tam", grid=tmp_path / "grid", replicates=199)
    assert other.notes[0].endswith("its methods are winsteps; mirt.")


def test_an_unstated_gap_gives_a_range(tmp_path):
    gaps = [0.25, 1, 2]
    q3dist.build_grid(STUDY | {"threshold_gap": gaps, "replicates": 2000}, tmp_path / "grid")
    found = q3dist.critical_value(**STUDY, grid=tmp_path / "grid")
    table = q3dist.critical_values(**STUDY, threshold_gap=gaps, grid=tmp_path / "grid")
    assert found.range_over == {"threshold_gap": (0.25, 2)}
    assert found.range == pytest.approx(np.quantile(table.value, [0, 1]))


def test_a_paired_difference_has_the_scatter_that_its_error_states():
    def difference(seed):
        nulls = (q3dist.simulate(**STUDY, program=x, replicates=400, seed=seed) for x in programs)
        return paired_difference(*nulls)

    programs = "easyrasch2", None
    found = dict(zip(TERMS, np.transpose([difference(seed) for seed in range(60)]), strict=True))
    for term in ("log_q3_star", "shift"):
        stated = np.sqrt(np.mean(found[f"{term}_error"] ** 2, axis=1))
        assert (np.abs(np.log(stated / found[term].std(axis=1))) < np.log(1.6)).all()


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    specs = {
        "default": CELLS | {"categories": [3, 5], "n": [120, 150, 180], "replicates": 100},
        "programs": CELLS | {"methods": CHAIN, "replicates": 40},
    }
    for name, spec in specs.items():
        q3dist.build_grid(spec, folder / name, workers=1)
        publish_grid(folder / name, folder / f"{name}.zip", compact=True)
    return [folder / f"{name}.zip" for name in specs]


@pytest.mark.parametrize("categories", [3, 5])
def test_differences_are_added_to_another_grid(published, categories):
    design = STUDY | {"categories": categories, "targeting": 1.4, "person_sd": 1.4}
    asked = design | {"item_spread": 1.2, "threshold_gap": 0.7}
    methods = {"program": "erm"}, {"residuals": "standardized"}
    found = [q3dist.critical_value(**asked, **x, grid=published, tolerance=0.2) for x in methods]
    fresh = [q3dist.simulate(**asked, **x, replicates=20_000).critical_value() for x in methods]
    assert found[0].source == "interpolated"
    assert abs(found[0].value - fresh[0].value) < found[0].error > found[1].error
    ratio = found[0].value / found[1].value
    assert ratio == pytest.approx(fresh[0].value / fresh[1].value, abs=0.015)


def test_a_difference_alone_says_what_it_lacks(published):
    found = q3dist.critical_value(**STUDY, program="erm", grid=published[1], replicates=199)
    assert found.source == "simulated"
    assert "a difference from default, residuals=standardized" in found.notes[0]


def test_a_compact_grid_opens_in_xarray_and_is_complete(published):
    with ZipStore(published[1], mode="r") as store:
        grid = xarray.open_zarr(store, chunks=None)
        assert grid.q3_star.sel(STUDY | {"items": 7}, method="nearest").notnull().all()
        assert grid["method"].values.tolist() == ["rumm", "erm"]
    assert q3dist.grid_status(published[1]).complete


def test_two_categories_count_once_however_many_gaps_are_published(tmp_path):
    cells = CELLS | {"categories": [2], "n": [100, 130, 160, 200], "items": [6, 7, 8, 9, 10]}
    asked, found = STUDY | {"categories": 2, "person_sd": 1, "item_spread": 1.2}, []
    for name, gaps in ("one", [1]), ("two", [0.5, 2]):
        q3dist.build_grid(cells | {"threshold_gap": gaps, "replicates": 100}, tmp_path / name)
        publish_grid(tmp_path / name, tmp_path / f"{name}.zip")
        found.append(q3dist.critical_value(**asked, grid=tmp_path / f"{name}.zip", tolerance=0.2))
    assert found[0].source == "interpolated"
    one, two = ((each.value, each.error) for each in found)
    assert two == pytest.approx(one, rel=1e-6)

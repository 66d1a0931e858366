import json
from pathlib import Path

import numpy as np
import pytest
import xarray

import q3dist
from q3dist import InputError
from q3dist.grid.build import plan_batches
from q3dist.grid.spec import read_spec
from q3dist.grid.status import GridStatus, cell_seconds, find_unfinished
from q3dist.grid.store import FORMAT_VERSION
from q3dist.version import METHOD_VERSION

SPEC = {
    "items": [4, 6],
    "n": [60, 120],
    "categories": [2, 3],
    "targeting": [-1, 0, 1],
    "replicates": 199,
    "seed": 3,
}
ROOT = Path(__file__).parents[2]


@pytest.fixture
def store(tmp_path):
    q3dist.build_grid(SPEC, tmp_path / "grid.zarr", workers=1)
    return tmp_path / "grid.zarr"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("residuals", ["raw", "standardized"])
def test_plain_xarray_shows_what_simulate_gives(store, residuals):
    design = {"items": 6, "n": 60, "categories": 3, "targeting": -1}
    null = q3dist.simulate(**design, residuals=residuals, replicates=199, seed=3)
    grid = xarray.open_zarr(store)
    cell = grid.sel(**design, residuals=residuals).squeeze()
    for statistic in ("q3_max", "q3_star"):
        expected = [null.critical_value(statistic, alpha).value for alpha in (0.5, 0.05, 0.01)]
        assert np.allclose(cell[statistic].sel(probability=[0.5, 0.95, 0.99]), expected, atol=1e-6)
    assert cell.sparse.to_series().to_dict() == null.sparse.to_dict()
    assert (int(cell.replicates), grid.attrs["seed"], grid.attrs["method_version"]) == (
        199,
        3,
        METHOD_VERSION,
    )
    assert np.array_equal(grid.q3_star.sel(targeting=1), grid.q3_star.sel(targeting=-1))


def test_two_threads_write_the_same_bytes_and_a_rerun_computes_nothing(store, tmp_path, files_of):
    assert q3dist.build_grid(SPEC, tmp_path / "two.zarr", workers=2).computed == 24
    assert q3dist.build_grid(SPEC, tmp_path / "two.zarr").computed == 0
    assert files_of(tmp_path / "two.zarr") == files_of(store)


def test_an_interrupted_build_keeps_its_cells_and_resumes(store, tmp_path, files_of):
    def interrupt(label, done, total):
        if done == 4:
            raise KeyboardInterrupt

    stopped = tmp_path / "stopped.zarr"
    with pytest.raises(KeyboardInterrupt):
        q3dist.build_grid(SPEC, stopped, progress=interrupt)
    status = q3dist.grid_status(stopped)
    assert 0 < status.finished < status.cells
    assert 0 < status.core_hours_left < status.core_hours
    unfinished = xarray.open_zarr(stopped).q3_star.isnull().all(["residuals", "probability"])
    assert int(unfinished.sum()) == 24 - status.finished
    assert q3dist.build_grid(SPEC, stopped).computed == 24 - status.finished
    assert files_of(stopped) == files_of(store)


@pytest.mark.parametrize("variable", ["q3_max", "q3_star", "sparse", "replicates"])
@pytest.mark.parametrize("harm", ["deleted", "emptied", "flipped"])
def test_a_damaged_chunk_is_computed_again(store, files_of, variable, harm):
    whole = files_of(store)
    chunk = min(path for path in (store / variable / "c").rglob("*") if path.is_file())
    content = bytearray(chunk.read_bytes())
    content[-8] ^= 1
    chunk.write_bytes(content if harm == "flipped" else b"")
    if harm == "deleted":
        chunk.unlink()
    (chunk.parent / "0.abc.partial").write_bytes(b"torn")
    assert q3dist.build_grid(SPEC, store).computed == 3
    assert files_of(store) == whole


@pytest.mark.parametrize("file", ["q3_star/zarr.json", "probability/zarr.json", "n/c/0"])
def test_a_truncated_description_is_written_again_and_no_cell_is_lost(store, files_of, file):
    whole = files_of(store)
    (store / file).write_bytes((store / file).read_bytes()[:10])
    assert q3dist.build_grid(SPEC, store).computed == 0
    assert files_of(store) == whole


@pytest.mark.parametrize("content", [b"", b'{"attributes": {"for', b"{}", b"[]"])
def test_cells_of_an_unknown_spec_are_never_continued(store, files_of, content):
    (store / "zarr.json").write_bytes(content)
    before = files_of(store)
    with pytest.raises(InputError, match=r"no readable grid|not a q3dist grid"):
        q3dist.build_grid(SPEC, store)
    assert files_of(store) == before


def test_a_rename_that_is_refused_at_first_is_tried_again(store, tmp_path, files_of, monkeypatch):
    replace, refused = Path.replace, set()

    def refuse_once(source, target):
        if target not in refused:
            refused.add(target)
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_once)
    q3dist.build_grid(SPEC, tmp_path / "again.zarr")
    assert refused
    assert files_of(tmp_path / "again.zarr") == files_of(store)


def test_a_file_url_is_decoded(store):
    moved = store.rename(store.with_name("my grid é.zarr"))
    assert q3dist.grid_status(moved.as_uri()).complete


def test_a_build_killed_while_laying_out_resumes(store, tmp_path, files_of):
    begun = tmp_path / "begun.zarr"
    begun.mkdir()
    (begun / "zarr.json").write_bytes((store / "zarr.json").read_bytes())
    assert q3dist.grid_status(begun).finished == 0
    q3dist.build_grid(SPEC, begun)
    assert files_of(begun) == files_of(store)


@pytest.mark.parametrize("change", [{"seed": 4}, {"replicates": 200}, {"n": [60, 120, 240]}])
def test_another_spec_is_refused_and_the_store_untouched(store, files_of, change):
    before = files_of(store)
    with pytest.raises(InputError, match=f"another spec .{next(iter(change))}"):
        q3dist.build_grid(SPEC | change, store)
    assert files_of(store) == before


def test_another_method_can_be_read_but_not_continued_and_a_newer_format_not_read(store):
    def rewrite(**attributes):
        root = json.loads((store / "zarr.json").read_text())
        root["attributes"] |= attributes
        (store / "zarr.json").write_text(json.dumps(root))

    rewrite(method_version=0)
    assert q3dist.grid_status(store).complete
    with pytest.raises(InputError, match="method version 0"):
        q3dist.build_grid(SPEC, store)
    rewrite(format_version=FORMAT_VERSION + 1)
    with pytest.raises(InputError, match="newer q3dist"):
        q3dist.grid_status(store)


def test_a_half_built_grid_of_an_earlier_method_gets_no_new_cells(store, files_of, cli):
    root = json.loads((store / "zarr.json").read_bytes())
    root["attributes"]["method_version"] = METHOD_VERSION - 1
    (store / "zarr.json").write_text(json.dumps(root), encoding="utf-8")
    min(path for path in (store / "q3_star" / "c").rglob("*") if path.is_file()).unlink()
    before = files_of(store)
    with pytest.raises(InputError, match="name a new store"):
        q3dist.build_grid(SPEC, store)
    assert files_of(store) == before
    assert "not add to them" in " ".join(cli("grid", "status", store).out.split())


def test_a_grid_holds_its_programs_q3_and_answers_for_no_other(tmp_path):
    study = {"items": 5, "n": 80, "categories": 2, "targeting": 0}
    q3dist.build_grid(study | {"program": "mirt", "replicates": 2_000}, tmp_path / "mirt.zarr")
    asked = study | {"grid": tmp_path / "mirt.zarr", "replicates": 200}
    found = q3dist.critical_value(**asked, program="mirt")
    own = q3dist.simulate(**study, program="mirt", replicates=2_000).critical_value()
    assert (found.source, found.value) == ("grid", pytest.approx(own.value, abs=1e-5))
    assert q3dist.critical_value(**asked).source == "simulated"
    with pytest.raises(InputError, match="another spec"):
        q3dist.build_grid(study | {"replicates": 2_000}, tmp_path / "mirt.zarr")


def test_other_files_are_never_built_over(tmp_path, files_of):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.txt").write_text("mine")
    xarray.Dataset({"a": 1}).to_zarr(tmp_path / "other.zarr", consolidated=False)
    before = files_of(tmp_path)
    for place in ("thesis", "thesis/draft.txt", "other.zarr", "new.zip"):
        with pytest.raises(InputError):
            q3dist.build_grid(SPEC, tmp_path / place)
        with pytest.raises(InputError):
            q3dist.grid_status(tmp_path / place)
    assert files_of(tmp_path) == before


def test_a_url_holds_a_grid(store):
    q3dist.build_grid(SPEC, "memory://grids/test.zarr")
    request = {"items": 5, "n": 99, "categories": 2, "targeting": 0.5, "tolerance": 1}
    remote = q3dist.critical_value(**request, grid="memory://grids/test.zarr")
    assert remote == q3dist.critical_value(**request, grid=store)
    assert remote.source == "interpolated"


def test_tasks_cost_about_the_same_and_cover_each_design_once():
    spec = read_spec(ROOT / "lookup" / "dichotomous-long.toml")
    batches = plan_batches(spec, find_unfinished(spec, None))
    cells = [(batch.slab, *cell) for batch in batches for cell in batch.cells.tolist()]
    assert len(cells) == len(set(cells)) == np.prod(spec.shape)
    seconds = [len(batch.cells) * cell_seconds(spec, batch.slab) for batch in batches]
    assert np.median(seconds) > 1.5
    assert max(seconds) < 3


def test_a_dry_run_writes_nothing_and_predicts_the_size(cli, tmp_path, files_of):
    arguments = ("grid", "build", ROOT / "examples" / "small.toml", tmp_path / "small.zarr")
    planned = cli(*arguments, "--dry-run", "--json").json
    assert (planned["cells"], planned["finished"], list(tmp_path.iterdir())) == (12, 0, [])
    assert "12 cells" in cli(*arguments).out
    chunks = [data for path, data in files_of(tmp_path).items() if path.suffix != ".json"]
    assert 0.5 < sum(map(len, chunks)) / 1e6 / planned["megabytes"] < 2
    status = cli("grid", "status", tmp_path / "small.zarr", "--json").json
    assert GridStatus.from_dict(status) == q3dist.grid_status(tmp_path / "small.zarr")
    assert status["complete"]

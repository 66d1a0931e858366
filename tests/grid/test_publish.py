import numpy as np
import pytest
import xarray
from zarr.storage import ZipStore

import q3dist
from q3dist import InputError
from q3dist.api.grids import publish_grid
from q3dist.grid.curves import KNOTS, RawQuantiles
from q3dist.grid.denoising import denoise
from q3dist.grid.scales import interpolated_axes
from q3dist.grid.smoothing import smooth
from q3dist.grid.spec import read_spec
from q3dist.grid.store import ALPHAS
from q3dist.null.distribution import upper_quantile

SPEC = {
    "items": [8, 10, 13, 16],
    "n": [100, 150, 220, 300],
    "categories": [2],
    "targeting": [0, 0.5, 1, 1.5],
    "person_sd": [0.5, 1, 1.5],
    "item_spread": [1, 1.5, 2],
    "replicates": 400,
}


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_the_filter_removes_most_noise_and_knows_what_is_left():
    x, y, z, w = np.meshgrid(*[np.linspace(0, 1, 8)] * 4, indexing="ij")
    truth, noise = np.sin(2 * x + y) * np.exp(z * w), 0.05 * (1 + x) * (2 - z)
    fit = denoise(np.random.default_rng(0).normal(truth, noise), noise)
    miss = rms(fit.values - truth)
    assert miss < rms(noise) / 4
    assert 0.7 < np.sqrt(np.mean(fit.variances @ fit.loadings.T**2)) / miss < 2.5


def test_smoothing_recovers_known_quantiles_beyond_the_replicates_of_one_cell():
    """log Q3,* is Gumbel here, so its quantiles are known."""
    spec, replicates, rng = read_spec(SPEC), 400, np.random.default_rng(1)
    items, n, _, targeting, sd, spread = np.meshgrid(
        *(getattr(spec, name) for name in spec.axes), indexing="ij"
    )
    centre = (np.log(items) / 4 - np.log(n) / 2 + targeting**2 * spread / 20 / sd)[..., None]
    scale = (0.08 + 0.03 * targeting)[..., None]
    samples = np.sort(rng.gumbel(centre, scale, (*spec.shape, replicates)))
    quantiles = np.apply_along_axis(
        lambda row: [upper_quantile(row, a) for a in ALPHAS], -1, samples
    )
    alphas, counts = np.array(ALPHAS), np.full(centre.shape, replicates)
    raw = RawQuantiles(
        quantiles, np.ones_like(quantiles), counts, np.floor(alphas * (counts + 1)), alphas
    )

    curves = smooth(raw, interpolated_axes(spec)[:-1])
    truth = centre - scale * np.log(-np.log(KNOTS))
    misses = curves.log_q3_star - truth
    assert (np.diff(curves.log_q3_star) > 0).all()
    at_99 = KNOTS.index(0.99)
    assert rms(misses[..., at_99]) < rms(quantiles[..., ALPHAS.index(0.01)] - truth[..., at_99]) / 3
    assert np.abs(misses[..., : at_99 + 1].mean(axis=tuple(range(6)))).max() < 0.005
    assert (np.abs(misses) < np.exp(curves.log_error_on_node)).mean() > 0.93


def test_a_published_grid_keeps_its_quantiles_and_answers_more_precisely(cli, tmp_path):
    store, file = tmp_path / "grid.zarr", tmp_path / "grid.zip"
    q3dist.build_grid(SPEC, store)
    assert cli("grid", "publish", store, file, "--json").json["complete"]
    with ZipStore(file, mode="r") as archive:
        published, built = xarray.open_zarr(archive, chunks=None), xarray.open_zarr(store)
        xarray.testing.assert_allclose(published[list(built)], built, atol=1e-4, rtol=0)

    study = {"items": 12, "n": 180, "categories": 2, "targeting": 0.8, "tolerance": 0.2}
    rough, fine = (q3dist.critical_value(**study, grid=place) for place in (store, file))
    del study["tolerance"]
    fresh = q3dist.simulate(**study, replicates=40_000, seed=1).critical_value()
    assert abs(fine.value - fresh.value) < fine.error < rough.error / 1.5

    content = file.read_bytes()
    publish_grid(store, file)
    mine = tmp_path / "mine.zip"
    mine.write_bytes(b"my own")
    with pytest.raises(InputError, match="overwrite=True"):
        publish_grid(store, tmp_path / "absent" / ".." / "mine.zip")
    assert mine.read_bytes() == b"my own"
    publish_grid(store, mine, overwrite=True)
    assert content == file.read_bytes() == mine.read_bytes()


def test_a_small_or_unfinished_grid_is_not_published(tmp_path):
    store = tmp_path / "grid.zarr"
    q3dist.build_grid(SPEC | {"items": 8, "n": 100, "replicates": 100}, store)
    with pytest.raises(InputError, match="Smoothing needs"):
        publish_grid(store, tmp_path / "grid.zip")
    (store / "replicates" / "c").rename(tmp_path / "lost")
    with pytest.raises(InputError, match="Finish the build"):
        publish_grid(store, tmp_path / "grid.zip")

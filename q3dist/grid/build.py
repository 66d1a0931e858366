"""Computes a grid's unfinished cells."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from zarr.storage import LocalStore

from q3dist.arrays import Flags
from q3dist.grid.spec import GridSpec, Slab
from q3dist.grid.status import cell_seconds, find_unfinished
from q3dist.grid.store import ALPHAS, GridStore, Values
from q3dist.method import RESIDUALS, Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.design import STATISTICS
from q3dist.null.distribution import upper_quantile
from q3dist.null.simulation import simulate_residual_types

TASK_SECONDS = (0.05, 2.0)  # long beside a scheduler's overhead, short beside a whole build
MIN_TASKS = 64  # so that a small build still spreads evenly over its workers
SAVE_SECONDS = 1.0


@dataclass(frozen=True)
class Batch:
    """One task: cells of one slab, as positions on its three axes."""

    slab: Slab
    cells: NDArray[np.int16]


def build(grid: GridStore, map_blocks: BlockMapper) -> int:
    """Compute and save every unfinished cell, and return how many there were."""
    spec = grid.spec
    leftovers = _partial_files(grid)
    unfinished = find_unfinished(spec, grid)
    batches = plan_batches(spec, unfinished)
    results = map_blocks(partial(compute_batch, spec), batches, label="Building the grid")
    for slab, done in groupby(zip(batches, results, strict=True), key=lambda pair: pair[0].slab):
        _save_slab(grid, slab, done)
    for path in leftovers:
        with suppress(OSError):
            path.unlink()
    return sum(int(cells.sum()) for cells in unfinished.values())


def plan_batches(spec: GridSpec, unfinished: dict[Slab, Flags]) -> list[Batch]:
    """Tasks of about equal cost. Costly slabs go first, so that the build ends on short tasks."""
    cells = {slab: _one_side(spec, flags) for slab, flags in unfinished.items()}
    seconds = {slab: cell_seconds(spec, slab) for slab in cells}
    total = sum(seconds[slab] * len(cells[slab]) for slab in cells)
    task_seconds = float(np.clip(total / MIN_TASKS, *TASK_SECONDS))
    batches = []
    for slab in sorted(cells, key=seconds.__getitem__, reverse=True):
        size = max(1, round(task_seconds / seconds[slab]))
        starts = range(0, len(cells[slab]), size)
        batches += [Batch(slab, cells[slab][start : start + size]) for start in starts]
    return batches


def compute_batch(spec: GridSpec, batch: Batch) -> list[Values]:
    """Simulate a batch's cells. Only their quantiles and counts leave the worker."""
    replicates = spec.replicates_in(batch.slab)
    results = []
    for cell in batch.cells:
        design = spec.design(batch.slab, tuple(cell))
        by_type = simulate_residual_types(design, spec.method, Sampling(replicates, spec.seed))
        nulls = [by_type[residuals] for residuals in RESIDUALS]
        values: Values = {
            "sparse": np.array([astuple(null.sparse) for null in nulls]),
            "replicates": np.array(replicates),
        }
        for statistic in STATISTICS:
            samples = [np.sort(getattr(null, statistic)) for null in nulls]
            values[statistic] = np.array(
                [[upper_quantile(sample, alpha) for alpha in ALPHAS] for sample in samples]
            )
        results.append(values)
    return results


def _one_side(spec: GridSpec, unfinished: Flags) -> NDArray[np.int16]:
    """The cells to simulate: a targeting and its negative share one simulation."""
    wanted = np.zeros_like(unfinished)
    for size, position in zip(*spec.distinct_targeting(), strict=True):
        wanted[position] = unfinished[np.abs(spec.targeting) == size].any(axis=0)
    return np.argwhere(wanted).astype(np.int16)


def _save_slab(grid: GridStore, slab: Slab, done: Iterator[tuple[Batch, list[Values]]]) -> None:
    values = grid.read_slab(slab)
    sizes = np.abs(grid.spec.targeting)
    save_at = time.monotonic() + SAVE_SECONDS
    try:
        for batch, results in done:
            for (targeting, *others), result in zip(batch.cells, results, strict=True):
                for name, value in result.items():
                    values[name][(sizes == sizes[targeting], *others)] = value
            if time.monotonic() >= save_at:
                grid.write_slab(slab, values)
                save_at = time.monotonic() + SAVE_SECONDS
    finally:
        grid.write_slab(slab, values)


def _partial_files(grid: GridStore) -> list[Path]:
    """Files that Zarr was writing when an earlier build was killed."""
    store = grid.group.store
    return list(store.root.rglob("*.partial")) if isinstance(store, LocalStore) else []

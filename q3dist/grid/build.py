"""Computes a grid's unfinished cells."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from zarr.storage import LocalStore

from q3dist.arrays import Flags, Ints
from q3dist.grid.methods import unnamed
from q3dist.grid.pairing import paired_difference
from q3dist.grid.spec import GridSpec, Slab
from q3dist.grid.status import cell_seconds, find_unfinished
from q3dist.grid.store import ALPHAS, GridStore, Values
from q3dist.method import Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.design import STATISTICS
from q3dist.null.distribution import NullDistribution, upper_quantile

TASK_SECONDS = (0.05, 2.0)  # long beside a scheduler's overhead, short beside a whole build
MIN_TASKS = 64  # so that a small build still spreads evenly over its workers
SAVE_SECONDS = 1.0


@dataclass(frozen=True)
class Batch:
    """One task: cells of one slab, as positions on its axes."""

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
    cells = {slab: _to_simulate(spec, slab, flags) for slab, flags in unfinished.items()}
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
    from q3dist.null.side_by_side import SideBySide  # late, so that only a build loads numba

    sampling = Sampling(spec.replicates_in(batch.slab), spec.seed)
    designs = [spec.design(batch.slab, tuple(cell)) for cell in batch.cells]
    methods = SideBySide(designs[0], spec.runs())
    entries = [(unnamed(own), unnamed(against or own)) for own, against in spec.methods]
    results = []
    for design in designs:
        nulls = methods.simulate(design, sampling)
        values = _quantiles([nulls[method] for method, _ in entries])
        if spec.has_differences:
            values["difference"] = np.array(
                [paired_difference(nulls[own], nulls[against]) for own, against in entries]
            )
        results.append(values)
    return results


def _quantiles(nulls: list[NullDistribution]) -> Values:
    values: Values = {
        "sparse": np.array([list(vars(null.sparse).values()) for null in nulls]),
        "replicates": np.array(nulls[0].replicates),
    }
    ranks = _ranks(nulls[0].replicates)
    for statistic in STATISTICS:
        values[statistic] = np.sort([getattr(null, statistic) for null in nulls])[:, ranks]
    return values


@lru_cache
def _ranks(replicates: int) -> list[int]:
    return [int(upper_quantile(np.arange(float(replicates)), alpha)) for alpha in ALPHAS]


def _originals(spec: GridSpec, slab: Slab) -> Ints:
    """For each cell, the flat position of the first with the same null, which stands for it.

    The sign of the targeting never matters, nor the gap with two categories.
    """
    sizes, positions = spec.distinct_targeting()
    cells = np.arange(math.prod(spec.shape[3:])).reshape(spec.shape[3:])
    cells = cells[[positions[sizes.index(abs(each))] for each in spec.targeting]]
    if spec.categories[slab.categories] == 2 and "threshold_gap" in spec.axes:
        cells[...] = cells[..., :1]
    return cells


def _to_simulate(spec: GridSpec, slab: Slab, unfinished: Flags) -> NDArray[np.int16]:
    wanted = np.unique(_originals(spec, slab)[unfinished])
    return np.column_stack(np.unravel_index(wanted, unfinished.shape)).astype(np.int16)


def _save_slab(grid: GridStore, slab: Slab, done: Iterator[tuple[Batch, list[Values]]]) -> None:
    values, originals = grid.read_slab(slab), _originals(grid.spec, slab)
    save_at = time.monotonic() + SAVE_SECONDS
    try:
        for batch, results in done:
            for cell, result in zip(batch.cells, results, strict=True):
                same = np.nonzero(originals == originals[tuple(cell)])
                for name, value in result.items():
                    values[name][same] = value
            if time.monotonic() >= save_at:
                grid.write_slab(slab, values)
                save_at = time.monotonic() + SAVE_SECONDS
    finally:
        grid.write_slab(slab, values)


def _partial_files(grid: GridStore) -> list[Path]:
    """Files that Zarr was writing when an earlier build was killed."""
    store = grid.group.store
    return list(store.root.rglob("*.partial")) if isinstance(store, LocalStore) else []

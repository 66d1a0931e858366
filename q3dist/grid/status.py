"""How far a grid has come, and what the rest will cost."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from q3dist.arrays import Flags
from q3dist.grid.curves import SMOOTHED
from q3dist.grid.spec import GridSpec, Slab
from q3dist.grid.store import PROBABILITIES, GridStore, finished_cells
from q3dist.null.cost import replicate_seconds
from q3dist.null.design import STATISTICS
from q3dist.version import METHOD_VERSION

BOTH_RESIDUALS_FACTOR = 1.3
RUN_OVERHEAD_SECONDS = 0.0012
BYTES_A_QUANTILE = 3.3
BYTES_A_SLAB = 600


@dataclass(frozen=True)
class GridStatus:
    """The state of a grid. Times and sizes are estimates, good to a factor of about two."""

    store: str | None
    spec: GridSpec
    method_version: int
    cells: int
    finished: int
    computed: int  # by this call
    core_hours: float
    core_hours_left: float
    megabytes: float

    @property
    def complete(self) -> bool:
        return self.finished == self.cells

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "spec": self.spec.to_dict(), "complete": self.complete}

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "GridStatus":
        values = {key: value for key, value in given.items() if key != "complete"}
        return cls(**{**values, "spec": GridSpec.from_dict(given["spec"])})


def cell_seconds(spec: GridSpec, slab: Slab) -> float:
    """The rough CPU time of one of a slab's cells."""
    middle = tuple(length // 2 for length in spec.shape[3:])
    seconds = spec.replicates_in(slab) * replicate_seconds(spec.design(slab, middle))
    return sum(
        RUN_OVERHEAD_SECONDS + seconds * BOTH_RESIDUALS_FACTOR ** (len(kinds) - 1)
        for kinds in spec.runs().values()
    )


def find_unfinished(spec: GridSpec, grid: GridStore | None) -> dict[Slab, Flags]:
    """The unfinished cells of each slab that has any."""
    if grid is None:
        return dict.fromkeys(spec.slabs(), np.ones(spec.shape[3:], bool))
    if grid.group.attrs.get(SMOOTHED):  # only a finished grid is published
        return {}
    gaps = ((slab, ~finished_cells(grid.read_slab(slab))) for slab in spec.slabs())
    return {slab: cells for slab, cells in gaps if cells.any()}


def survey(spec: GridSpec, grid: GridStore | None, *, computed: int = 0) -> GridStatus:
    """The status of `grid`, or of a build that has not begun."""
    unfinished = {slab: int(cells.sum()) for slab, cells in find_unfinished(spec, grid).items()}
    distinct_share = len(spec.distinct_targeting()[0]) / len(spec.targeting)
    hours = {slab: distinct_share * cell_seconds(spec, slab) / 3600 for slab in spec.slabs()}
    cells = math.prod(spec.shape)
    quantiles = cells * len(STATISTICS) * len(spec.methods) * len(PROBABILITIES)
    return GridStatus(
        store=None if grid is None else grid.name,
        spec=spec,
        method_version=METHOD_VERSION if grid is None else grid.method_version,
        cells=cells,
        finished=cells - sum(unfinished.values()),
        computed=computed,
        core_hours=math.prod(spec.shape[3:]) * sum(hours.values()),
        core_hours_left=math.fsum(count * hours[slab] for slab, count in unfinished.items()),
        megabytes=(BYTES_A_QUANTILE * quantiles + BYTES_A_SLAB * len(hours)) / 1e6,
    )

"""The service's grids and stored results, and the grids that jobs add to them."""

import hashlib
import json
import logging
from dataclasses import replace

from q3dist.db.grids import complete_grids, record_grid
from q3dist.db.keys import ResultKey
from q3dist.db.results import ResultStore
from q3dist.errors import InputError
from q3dist.grid.build import build
from q3dist.grid.spec import GridSpec
from q3dist.grid.status import GridStatus, survey
from q3dist.grid.store import GridStore
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.options import Grids
from q3dist.lookup.request import Request, default_tolerance
from q3dist.lookup.resolver import Resolver
from q3dist.lookup.surface import Surface
from q3dist.null.blocks import BlockMapper
from q3dist.null.cost import replicate_seconds
from q3dist.null.distribution import NullDistribution
from q3dist.service.settings import Settings
from q3dist.version import METHOD_VERSION

log = logging.getLogger(__name__)


class _LimitedResolver(Resolver):
    """An answer can need more simulations than were foreseen. Each is held to the limits."""

    def __init__(self, grid: Grids, results: ResultStore, settings: Settings) -> None:
        super().__init__(grid, results=results)
        self._settings = settings

    def simulate(self, key: ResultKey, map_blocks: BlockMapper) -> NullDistribution:
        self._settings.check_cost(key_seconds(key))
        self._settings.check_replicates(key.replicates)
        return super().simulate(key, map_blocks)


def key_seconds(key: ResultKey) -> float:
    return key.replicates * replicate_seconds(key.design)


class Lookups:
    """Safe to share among threads."""

    def __init__(self, settings: Settings) -> None:
        self.results = ResultStore(settings.database, settings.store, evictable=True)
        self._grids = _LimitedResolver(settings.grid or None, self.results, settings)
        self.stored = _LimitedResolver(False, self.results, settings)
        self._extensions: dict[str, Surface] = {}

    def close(self) -> None:
        self.results.close()

    def from_grid(self, request: Request) -> CriticalValue | None:
        """The answer of the shipped or configured grid. It is quick enough for the event loop."""
        return self._grids.from_grid(request)

    def answer_now(self, request: Request, *, grid: bool = True) -> CriticalValue | ResultKey:
        """The answer if it takes no simulation; else the key of the next one that it needs."""
        if not grid:
            return self.stored.answer_now(request)
        found = self.from_grid(request) or self._from_extensions(request)
        return found or self._grids.answer_now(request)

    def answer(self, request: Request, map_blocks: BlockMapper, *, grid: bool) -> CriticalValue:
        """The answer, after the simulations that it needs."""
        return (self._grids if grid else self.stored).answer(request, map_blocks)

    def extend(self, spec: GridSpec, map_blocks: BlockMapper) -> GridStatus:
        """Build a grid, or the rest of it, in a place that follows from its spec alone."""
        identity = json.dumps([METHOD_VERSION, spec.to_dict()], sort_keys=True)
        grid_id = hashlib.sha256(identity.encode()).hexdigest()[:32]
        size = round(survey(spec, None).megabytes * 1e6)
        record_grid(self.results.database, grid_id, size, complete=False)
        grid = GridStore.prepare(self._place(grid_id), spec)
        status = survey(spec, grid, computed=build(grid, map_blocks))
        if not status.complete:
            raise RuntimeError("An earlier attempt overwrote part of the grid.")
        record_grid(self.results.database, grid_id, size, complete=True)
        return replace(status, store=f"grids/{grid_id}")

    def _place(self, grid_id: str) -> str:
        return f"{self.results.location.rstrip('/')}/grids/{grid_id}"

    def _from_extensions(self, request: Request) -> CriticalValue | None:
        if not (listed := complete_grids(self.results.database)):
            return None
        # One user's rough grid must not make everybody's answers rough.
        strict = request.changed(tolerance=request.tolerance or default_tolerance(request.alpha))
        resolver = Resolver(False)
        before = self._extensions
        opened = self._extensions = {each: before[each] for each in listed if each in before}
        for grid_id in listed:
            try:
                if grid_id not in opened:
                    opened[grid_id] = Surface.open(self._place(grid_id))
                resolver.surfaces = [opened[grid_id]]
                if found := resolver.from_grid(strict):
                    return found
            except InputError as error:
                log.warning("Passing over a grid: %s", error)
        return None

"""Answers a request from a grid, else from a stored result, else by a simulation."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any, Final

from q3dist.db.keys import ResultKey
from q3dist.grid.locations import Location
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.answering import (
    answer_to,
    first_replicates,
    observed_test,
    precise_enough,
    simulated_answer,
)
from q3dist.lookup.estimate import Estimate
from q3dist.lookup.layers import estimates, why_unused
from q3dist.lookup.options import Grids
from q3dist.lookup.request import Request, default_tolerance
from q3dist.lookup.surface import Surface, shipped_surfaces
from q3dist.lookup.verdicts import UNSURE, Case, Sample, judge, side_of
from q3dist.method import Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.distribution import NullDistribution
from q3dist.null.simulation import simulate_design
from q3dist.version import METHOD_VERSION

if TYPE_CHECKING:
    from q3dist.db.cache import ResultCache
    from q3dist.db.results import ResultStore

OWN_GRID_TOLERANCE: Final = 0.2  # whoever builds a grid has chosen its precision
_REMEMBERED: Final = 500  # small samples, of which one verdict may read dozens many times over
_SMALL: Final = 4_000

Simulate = Callable[[ResultKey], NullDistribution]


class _NotStored(Exception):
    """Raised with the key of a simulation that is needed, where none may be started."""


def _refuse(key: ResultKey) -> NullDistribution:
    raise _NotStored(key)


class Resolver:
    """Holds the grids and the stored results, for requests without tables. Safe among threads.

    Parameters
    ----------
    grid
        Paths or URLs of grids to use instead of the shipped one; False for no grid.
    database, store, results
        Where results are kept: see `ResultStore`. They are opened only when a grid cannot answer.
    """

    def __init__(
        self,
        grid: Grids = None,
        database: str | None = None,
        store: Location | None = None,
        results: "ResultStore | ResultCache | None" = None,
    ) -> None:
        self.surfaces: Sequence[Surface]
        self._own_grids: Sequence[Location] = ()
        if grid is None or isinstance(grid, bool):
            self.surfaces = () if grid is False else shipped_surfaces()
        else:
            is_list = isinstance(grid, Sequence) and not isinstance(grid, str)
            self._own_grids = grid if is_list else [grid]  # type: ignore[assignment, list-item]
            self.surfaces = [Surface.open(place) for place in self._own_grids]
        self._places, self._results, self._opening = (database, store), results, Lock()
        self._samples: dict[ResultKey, NullDistribution] = {}

    @property
    def results(self) -> "ResultStore | ResultCache":
        with self._opening:
            if self._results is None:
                from q3dist.db.cache import ResultCache

                self._results = ResultCache(*self._places)
            return self._results

    def close(self) -> None:
        if self._results is not None:
            self._results.close()

    def from_grid(self, request: Request) -> CriticalValue | None:
        """The answer, if the grids alone give it. This never touches the database."""
        try:
            return self._grid_answer(
                request, lambda case, count: _refuse(_key(request, case, count))
            )
        except _NotStored:
            return None

    def answer_now(self, request: Request) -> CriticalValue | ResultKey:
        """The answer if it takes no simulation; else the key of the next one that it needs."""
        try:
            return self._answer(request, _refuse)
        except _NotStored as lacking:
            key: ResultKey = lacking.args[0]
            return key

    def answer(self, request: Request, map_blocks: BlockMapper) -> CriticalValue:
        """The answer, after as many simulations as it needs."""
        return self._answer(request, partial(self.simulate, map_blocks=map_blocks))

    def simulate(self, key: ResultKey, map_blocks: BlockMapper) -> NullDistribution:
        """Compute a distribution and store it."""
        results = self.results  # a database that cannot be used should fail before the work
        sampling = Sampling(key.replicates, key.seed)
        null = simulate_design(key.design, key.method, sampling, map_blocks)
        results.save(key, null)
        return null

    def _answer(self, request: Request, simulate: Simulate) -> CriticalValue:
        def sample(case: Case, count: int) -> NullDistribution:
            key = _key(request, case, count)
            null = self._samples.get(key) or self.results.load(key) or simulate(key)
            if count <= _SMALL:
                if len(self._samples) > _REMEMBERED:
                    self._samples = {}
                self._samples[key] = null
            return null

        if found := self._grid_answer(request, sample):
            return found
        origin: dict[str, Any] = {}

        def own_sample(count: int) -> NullDistribution:
            key = _key(request, Case(request.design, request.method), count)
            # What an earlier version stored is a sample of the same distribution.
            usual = request.first_replicates if count == first_replicates(request) else count
            earlier = range(METHOD_VERSION - 1, 0, -1)
            for each in (key, *(replace(key, replicates=usual, method_version=x) for x in earlier)):
                if null := self.results.load(each):
                    break
            else:
                each = key
            source = "stored" if null else "simulated"
            origin.update(source=source, result_id=each.id, method_version=each.method_version)
            return null or simulate(key)

        null = precise_enough(request, own_sample)
        # A grid too rough for the value can still show how much the omitted axes matter.
        spread = next((x.range for x, _ in estimates(self.surfaces, request) if x.range), None)
        notes = [
            f"The grid {place} was not used: {why_unused(surface, self.surfaces, request)}."
            for place, surface in zip(self._own_grids, self.surfaces, strict=False)
        ]
        sides = partial(self._side_on_grid, request)
        return simulated_answer(request, null, sample, spread, sides, notes=notes, **origin)

    def _grid_answer(self, request: Request, sample: Sample) -> CriticalValue | None:
        for found, surface in estimates(self.surfaces, request):
            if _is_precise(found, surface, request) and not found.near_ceiling:
                break
        else:
            return None
        spread, test = found.range, None
        if (observed := request.observed) is not None:
            side = side_of(observed, found.value - found.error, found.value + found.error)
            judged = judge(request, side, spread, sample, partial(self._side_on_grid, request))
            test = observed_test(request, *found.p_value(observed), judged)
        return answer_to(
            request,
            test,
            value=found.value,
            error=found.error,
            source="grid" if found.on_node else "interpolated",
            range=spread and (spread.low, spread.high),
            range_over=spread.over if spread else {},
            can_detect=True,
            seed=surface.spec.seed,
            method_version=surface.grid.method_version,
        )

    def _side_on_grid(self, request: Request, case: Case) -> int:
        assert case.design is not None and request.observed is not None
        asked = copy(request)
        asked.study, asked.method, asked.omitted = case.design, case.method, ()
        for found, _ in estimates(self.surfaces, asked):
            if not found.near_ceiling:
                return side_of(
                    request.observed, found.value - found.error, found.value + found.error
                )
        return UNSURE


def _key(request: Request, case: Case, replicates: int) -> ResultKey:
    assert case.design is not None
    return ResultKey(case.design, case.method, replicates, request.seed)


def _is_precise(found: Estimate, surface: Surface, request: Request) -> bool:
    usual = default_tolerance(request.alpha) if surface.is_smoothed else OWN_GRID_TOLERANCE
    return found.relative_error <= (request.tolerance or usual)

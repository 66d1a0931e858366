"""Answers a request from a grid, else from a stored result, else by a simulation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING, Final

from q3dist import limits
from q3dist.db.keys import ResultKey
from q3dist.errors import InputError, Setting
from q3dist.grid.locations import Location
from q3dist.grid.store import GridStore
from q3dist.lookup.answer import CriticalValue, ObservedTest, Source
from q3dist.lookup.estimate import Estimate, Range
from q3dist.lookup.options import Grids
from q3dist.lookup.request import Request, default_tolerance
from q3dist.lookup.surface import Surface, shipped_surfaces
from q3dist.lookup.verdicts import judge
from q3dist.method import Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.distribution import NullDistribution, monte_carlo_p
from q3dist.null.simulation import simulate_design

if TYPE_CHECKING:
    from q3dist.db.results import ResultStore

OWN_GRID_TOLERANCE: Final = 0.2  # whoever builds a grid has chosen its precision
GROWTH: Final = 4  # of the replicates, which halves the error
# Unless a tolerance is stated, a simulation grows no further than either of these.
USUAL_MOST_REPLICATES: Final = 160_000
USUAL_MOST_RESPONSES: Final = 2e10


class Resolver:
    """Holds the grids and the stored results. Safe to share among threads.

    Parameters
    ----------
    grid
        Paths or URLs of grids to use instead of the shipped one; False for no grid.
    database, store
        Where results are kept: see `ResultStore`. They are opened only when a grid cannot answer.
    """

    def __init__(
        self, grid: Grids = None, database: str | None = None, store: Location | None = None
    ) -> None:
        self.surfaces: Sequence[Surface]
        if grid is None or isinstance(grid, bool):
            self.surfaces = () if grid is False else shipped_surfaces()
        else:
            places = grid if isinstance(grid, Sequence) and not isinstance(grid, str) else [grid]
            self.surfaces = [Surface(GridStore.open(place)) for place in places]
        self._places = database, store
        self._results: ResultStore | None = None
        self._opening = Lock()

    @property
    def results(self) -> "ResultStore":
        with self._opening:
            if self._results is None:
                from q3dist.db.results import ResultStore

                self._results = ResultStore(*self._places)
            return self._results

    def close(self) -> None:
        if self._results is not None:
            self._results.close()

    def from_grid(self, request: Request) -> CriticalValue | None:
        """The answer of a grid that meets the tolerance. This never touches the database."""
        for surface in self.surfaces:
            if not surface.covers(request):
                continue
            estimate = surface.estimate(request)
            usual = default_tolerance(request.alpha) if surface.is_smoothed else OWN_GRID_TOLERANCE
            if (
                estimate
                and estimate.relative_error <= (request.tolerance or usual)
                and not estimate.near_ceiling
            ):
                return _grid_answer(request, estimate, surface.grid)
        return None

    def answer_now(self, request: Request) -> CriticalValue | ResultKey:
        """The answer if it takes no simulation; else the key of the next one that it needs."""
        return self.from_grid(request) or self._from_results(request, {})

    def simulate(self, key: ResultKey, map_blocks: BlockMapper) -> NullDistribution:
        """Compute a distribution and store it."""
        results = self.results  # a database that cannot be used should fail before the work
        null = simulate_design(
            key.design, key.method, Sampling(key.replicates, key.seed), map_blocks
        )
        results.save(key, null)
        return null

    def answer(self, request: Request, map_blocks: BlockMapper) -> CriticalValue:
        """The answer, after as many simulations as it needs."""
        fresh: dict[ResultKey, NullDistribution] = {}
        found = self.answer_now(request)
        while isinstance(found, ResultKey):
            fresh[found] = self.simulate(found, map_blocks)
            found = self._from_results(request, fresh)
        return found

    def _from_results(
        self, request: Request, fresh: dict[ResultKey, NullDistribution]
    ) -> CriticalValue | ResultKey:
        """Climb a fixed ladder of replicates, so that no answer depends on earlier questions."""
        key = ResultKey(request.design, request.method, request.first_replicates, request.seed)
        while null := fresh.get(key) or self.results.load(key):
            replicates = _replicates_needed(request, null)
            if replicates == key.replicates:
                source: Source = "simulated" if key in fresh else "stored"
                return _simulated_answer(request, key, null, source, self._range(request))
            key = replace(key, replicates=replicates)
        return key

    def _range(self, request: Request) -> Range | None:
        """A grid too rough for the value can still show how much the omitted axes matter."""
        covering = (surface for surface in self.surfaces if surface.covers(request))
        estimates = (surface.estimate(request) for surface in covering)
        return next((found.range for found in estimates if found and found.range), None)


def _replicates_needed(request: Request, null: NullDistribution) -> int:
    def excess(statistic: str, alpha: float, tolerance: float) -> float:
        scale = null.critical_value("q3_star", alpha).value
        error = null.critical_value(statistic, alpha).error
        return error / (tolerance * scale) if scale > 0 and math.isfinite(error) else 0

    replicates = null.replicates
    if request.tolerance is not None:
        wanted = replicates * excess(request.statistic, request.alpha, request.tolerance) ** 2
        if wanted > limits.MAX_REPLICATES:
            raise InputError(
                Setting("tolerance", request.tolerance),
                f" would take about {wanted:,.0f} replicates "
                f"here; the limit is {limits.MAX_REPLICATES:,}.",
            )
        while replicates < wanted:
            replicates = min(replicates * GROWTH, limits.MAX_REPLICATES)
        return replicates

    # The same test whatever was asked, so that another alpha or statistic computes nothing.
    most = min(USUAL_MOST_REPLICATES, USUAL_MOST_RESPONSES / (null.items * null.n))
    if request.replicates is None and replicates * GROWTH <= most:
        for alpha in (0.05, 0.01):
            if excess("q3_star", alpha, default_tolerance(alpha)) > 1:
                return replicates * GROWTH
    return replicates


def _grid_answer(request: Request, estimate: Estimate, grid: GridStore) -> CriticalValue:
    spread, test = estimate.range, None
    if (observed := request.observed) is not None:
        verdict = judge(request, observed, estimate.value, estimate.error, spread)
        test = ObservedTest(observed, *estimate.p_value(observed), *verdict)
    return CriticalValue(
        request.statistic,
        request.alpha,
        estimate.value,
        estimate.error,
        "grid" if estimate.on_node else "interpolated",
        request.design,
        request.method,
        request.omitted,
        range=spread and (spread.low, spread.high),
        range_over=spread.over if spread else {},
        can_detect=True,
        seed=grid.spec.seed,
        method_version=grid.method_version,
        test=test,
    )


def _simulated_answer(
    request: Request, key: ResultKey, null: NullDistribution, source: Source, spread: Range | None
) -> CriticalValue:
    found = null.critical_value(request.statistic, request.alpha)
    if not math.isfinite(found.value):
        raise InputError(
            "This design has no critical value: nearly all of its data sets have no pair of items "
            "that can be tested. It is too small, or too far off target."
        )
    test = None
    if (observed := request.observed) is not None:
        p_value = null.p_value(request.statistic, observed)
        is_bound = p_value == monte_carlo_p(0, null.replicates)
        verdict, needs = judge(request, observed, found.value, found.error, spread)
        if not found.can_detect and verdict not in ("dependence", "undecided"):
            verdict = "cannot_detect"
        test = ObservedTest(observed, p_value, "below" if is_bound else None, verdict, needs)
    return CriticalValue(
        request.statistic,
        request.alpha,
        found.value,
        found.error,
        source,
        request.design,
        request.method,
        request.omitted,
        range=spread and (min(spread.low, found.value), max(spread.high, found.value)),
        range_over=spread.over if spread else {},
        can_detect=found.can_detect,
        seed=key.seed,
        method_version=key.method_version,
        replicates=key.replicates,
        result_id=key.id,
        test=test,
    )

"""Turns a grid's estimate or a simulated distribution into an answer."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Final

from q3dist import limits
from q3dist.errors import InputError, Setting
from q3dist.lookup.answer import CriticalValue, ObservedTest
from q3dist.lookup.estimate import Range
from q3dist.lookup.request import Request, default_tolerance
from q3dist.lookup.verdicts import MANY_ITEMS, UNSURE, Case, Judgement, Sample, judge, side_of
from q3dist.method import Q3Method, Sampling
from q3dist.null.distribution import NullDistribution, monte_carlo_p, tie_tolerance
from q3dist.null.own_tables import Parameters
from q3dist.version import METHOD_VERSION

Ask = Callable[[Request], CriticalValue]

GROWTH: Final = 4  # of the replicates, which halves the error
# Unless a tolerance is stated, a simulation grows no further than either of these.
USUAL_MOST_REPLICATES: Final = 160_000
USUAL_MOST_RESPONSES: Final = 2e10
FEW_REPLICATES: Final = 625  # for many items: the largest of so many pairs varies little


def answer_to(request: Request, test: ObservedTest | None, **found: Any) -> CriticalValue:
    """The answer with the fields in `found`, and the rest from the request."""
    tables = request.tables
    return CriticalValue(
        statistic=request.statistic,
        alpha=request.alpha,
        design=None if tables else request.design,
        method=request.method,
        omitted=request.omitted,
        own_tables=tables.summary() if tables else None,
        test=test,
        notes=(*request.notes, *found.pop("notes", ()), *_cautions(request)),
        **found,
    )


def observed_test(request: Request, p_value: float, bound: Any, judged: Judgement) -> ObservedTest:
    assert request.observed is not None
    return ObservedTest(request.observed, p_value, bound, *judged, request.largest, request.mean)


def _cautions(request: Request) -> list[str]:
    notes = []
    if request.method.program == "rumm":
        notes.append(
            "This is approximate for RUMM: its computation is not published, and no output of it "
            "could be checked."
        )
    if request.mean is not None:
        usual = -1 / (request.items - 1)
        # Shrunken person estimates leave less of the negative bias.
        is_shrunken = request.method.estimator in ("eap", "posterior")
        if request.mean > usual / (50 if is_shrunken else 4):
            expected = "a negative one" if is_shrunken else f"about {usual:.3f}"
            notes.append(
                f"The mean Q3 is {request.mean:z.3f}, where {expected} is usual. Check its sign, "
                "and that these are residual correlations that were not centred (aQ3)."
            )
    return notes


def first_replicates(request: Request) -> int:
    if request.items < MANY_ITEMS or "replicates" in request.stated:
        return request.first_replicates
    count = FEW_REPLICATES
    while count * request.alpha < 25 and count < request.first_replicates:
        count *= GROWTH
    return count


def precise_enough(request: Request, sample: Callable[[int], NullDistribution]) -> NullDistribution:
    """Climb a fixed ladder of replicates, so that no answer depends on earlier questions."""
    null = sample(first_replicates(request))
    while (count := _replicates_needed(request, null)) > null.replicates:
        null = sample(count)
    return null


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
                f" would take about {wanted:,.0f} replicates here; the limit is "
                f"{limits.MAX_REPLICATES:,}.",
            )
        while replicates < wanted:
            replicates = min(replicates * GROWTH, limits.MAX_REPLICATES)
        return replicates

    # The same test whatever was asked, so that another alpha or statistic computes nothing.
    levels = (0.05, 0.01) if request.items < MANY_ITEMS else (request.alpha,)
    most = min(USUAL_MOST_REPLICATES, USUAL_MOST_RESPONSES / (null.items * null.n))
    may_grow = "replicates" not in request.stated and replicates * GROWTH <= most
    if may_grow and any(excess("q3_star", x, default_tolerance(x)) > 1 for x in levels):
        return replicates * GROWTH
    return replicates


def simulated_answer(
    request: Request,
    null: NullDistribution,
    sample: Sample,
    spread: Range | None = None,
    side_on_grid: Callable[[Case], int] = lambda _: UNSURE,
    **origin: Any,
) -> CriticalValue:
    found = null.critical_value(request.statistic, request.alpha)
    if not math.isfinite(found.value):
        raise InputError(
            "This design has no critical value: nearly all of its data sets have no pair of items "
            "that can be tested. It is too small, or too far off target."
        )
    test = None
    if (observed := request.observed) is not None:
        margin = max(found.error, tie_tolerance(null.n))
        side = side_of(observed, found.value - margin, found.value + margin)
        judged = judge(request, side, spread, sample, side_on_grid)
        if not found.can_detect and judged.verdict not in ("dependence", "undecided"):
            judged = judged._replace(verdict="cannot_detect")
        p_value = null.p_value(request.statistic, observed)
        is_bound = p_value == monte_carlo_p(0, null.replicates)
        test = observed_test(request, p_value, "below" if is_bound else None, judged)
    return answer_to(
        request,
        test,
        value=found.value,
        error=found.error,
        range=spread and (min(spread.low, found.value), max(spread.high, found.value)),
        range_over=spread.over if spread else {},
        can_detect=found.can_detect,
        seed=request.seed,
        replicates=null.replicates,
        **origin,
    )


def with_own_tables(
    ask: Ask, simulate: Callable[[Parameters, Q3Method, Sampling], NullDistribution]
) -> Ask:
    """`ask`, extended to requests with a user's own tables. Their simulations are not stored."""
    simulated = cache(simulate)

    def answer(request: Request) -> CriticalValue:
        if (tables := request.tables) is None:
            return ask(request)

        def sample(case: Case, count: int) -> NullDistribution:
            return simulated(tables, case.method, Sampling(count, request.seed))

        null = precise_enough(request, lambda count: sample(Case(None, request.method), count))
        origin: dict[str, Any] = {"source": "simulated", "method_version": METHOD_VERSION}
        return simulated_answer(request, null, sample, **origin)

    return answer

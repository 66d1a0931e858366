"""A verdict is given where it holds under everything that was left unstated."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, Final, NamedTuple

from q3dist.errors import InputError
from q3dist.lookup.answer import Verdict
from q3dist.lookup.estimate import Range
from q3dist.lookup.request import Request
from q3dist.method import METHOD_OPTIONS, PROGRAMS, Q3Method
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution

USUAL_SPANS: Final = {
    "person_sd": (0.5, 2.5),
    "item_spread": (0.25, 3.0),
    "threshold_gap": (0.25, 2.0),
}
WIDEST_ITEM: Final = 6.0  # logits from its first threshold to its last
MANY_ITEMS: Final = 500  # from here each replicate is slow
WHOLE_METHOD: Final = frozenset({"residuals", "extremes", "estimator"})
# Fixed numbers of replicates, so that other questions about a study find them stored.
_LADDER: Final = (250, 1_000, 4_000, 16_000, 64_000)
_STEPS: Final = 3
_SURE_EARLY, _SURE = 3.0, 1.96  # standard errors

BELOW, UNSURE, ABOVE = -1, 0, 1
_VERDICTS: Final[dict[int, Verdict]] = {BELOW: "no_evidence", ABOVE: "dependence"}


class Case(NamedTuple):
    """One way to fill in what was not stated. The design is None for a user's own tables."""

    design: Design | None
    method: Q3Method


Sample = Callable[[Case, int], NullDistribution]


class Judgement(NamedTuple):
    verdict: Verdict
    needs: tuple[str, ...]
    checked: dict[str, tuple[Any, ...]]


def side_of(observed: float, low: float, high: float) -> int:
    return (observed > high) - (observed < low)


def judge(
    request: Request,
    side: int,
    spread: Range | None,
    sample: Sample,
    side_on_grid: Callable[[Case], int] = lambda _: UNSURE,
) -> Judgement:
    """Judge a value that lies on `side` of the request's own critical value.

    If the verdict varies with the design, then some value of one axis brings the cut-off so near
    that every other omission decides. So all are asked for at once.
    """
    assert request.observed is not None
    (name, choices), methods = _open_methods(request)
    spans = {axis: _span(axis, request.design) for axis in request.omitted}
    checked: dict[str, tuple[Any, ...]] = ({name: choices} if len(methods) > 1 else {}) | spans
    everything = tuple(each for each in checked if each != "extremes")
    unsettled = Judgement("undecided" if everything else "borderline", everything, {})
    if side == UNSURE or (
        spread and side_of(request.observed, spread.safely_low, spread.safely_high) != side
    ):
        return unsettled

    if len(methods) == 1 and _covers(spread, spans):
        return Judgement(_VERDICTS[side], (), checked)
    if "program" in checked and request.items >= MANY_ITEMS:
        return unsettled  # to try every program would take minutes, where the user knows which

    sides = {method: set[int]() for method in methods} | {request.method: {side}}
    cases = _cases(request, methods, spans, spread)
    most = request.stated.get("replicates", math.inf)
    ladder = [count for count in _LADDER if count * request.alpha >= 10][:_STEPS]
    ladder = [count for count in ladder if count <= most] or [request.first_replicates]
    for count in (0, *ladder):
        sure = _SURE if count == ladder[-1] else _SURE_EARLY
        tell = partial(_side_in_sample, request, sample, count, sure) if count else side_on_grid
        cases, left = [], cases
        for case in left:
            if (found := tell(case)) == UNSURE and count != ladder[-1]:
                cases.append(case)
                continue
            sides[case.method].add(found)
            if spans and (len(sides[case.method]) > 1 or found == UNSURE):
                return unsettled
    if any(found != {side} for found in sides.values()):
        return Judgement("undecided", (name,), {})
    return Judgement(_VERDICTS[side], (), checked)


def _open_methods(request: Request) -> tuple[tuple[str, tuple[str, ...]], list[Q3Method]]:
    """The option that is open, with its values, and the methods that remain possible."""
    own, stated = request.method, request.stated
    if own.program == "rumm" and "extremes" not in stated:  # what RUMM does is not known
        return ("extremes", ("drop", "keep")), [own, replace(own, extremes="keep")]
    if own.program or stated.keys() >= WHOLE_METHOD:
        return ("program", ()), [own]
    methods, options = {own: own}, {name: stated[name] for name in stated.keys() & METHOD_OPTIONS}
    for program in PROGRAMS:
        with suppress(InputError):  # estimators that do not go together
            method = Q3Method.of(program=program, **options)
            method = request.tables.method(method) if request.tables else method
            methods.setdefault(replace(method, program=None), method)
    return ("program", tuple(PROGRAMS)), list(methods.values())


def _span(axis: str, design: Design) -> tuple[float, float]:
    low, high = USUAL_SPANS[axis]
    if axis == "threshold_gap":
        high = round(min(high, WIDEST_ITEM / (design.categories - 2)), 2)
    return min(low, high / 2), high


def _cases(
    request: Request,
    methods: list[Q3Method],
    spans: dict[str, tuple[float, float]],
    spread: Range | None,
) -> list[Case]:
    """Each method at the reference design and at the corners, but for those already known."""
    reference = None if request.tables else request.design
    corners = list(_corners(reference, spans)) if reference and spans else []
    own = [] if _covers(spread, spans) else [Case(design, request.method) for design in corners]
    return own + [Case(design, x) for x in methods[1:] for design in (reference, *corners)]


def _covers(spread: Range | None, spans: dict[str, tuple[float, float]]) -> bool:
    """Whether a grid's range already holds every design that is left open."""
    over = spread.over if spread else {}
    return all(
        axis in over and over[axis][0] <= low and high <= over[axis][1]
        for axis, (low, high) in spans.items()
    )


def _corners(design: Design, spans: dict[str, tuple[float, float]]) -> Iterator[Design]:
    for corner in product(*spans.values()):
        with suppress(InputError):  # thresholds too far apart to simulate
            yield replace(design, **dict(zip(spans, corner, strict=True)))  # type: ignore[arg-type]


def _side_in_sample(request: Request, sample: Sample, count: int, sure: float, case: Case) -> int:
    """Whether clearly fewer, or more, than a share alpha of the replicates reach the value."""
    assert request.observed is not None
    alpha = request.alpha
    margin = sure * math.sqrt(alpha * (1 - alpha) / count)
    p_value = sample(case, count).p_value(request.statistic, request.observed)
    return -side_of(p_value, alpha - margin, alpha + margin)

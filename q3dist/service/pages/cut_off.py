"""The calculator's answers. They never start a job, so a link cannot make the server compute."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Final

from fastapi import APIRouter

from q3dist.errors import InputError, Setting
from q3dist.formats.matrix.reader import Q3Matrix, read_matrix
from q3dist.formats.sources import Upload
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.matrix import MatrixJudgement, judge_pairs, matrix_request
from q3dist.lookup.request import Request
from q3dist.report.lookup import content, verdict
from q3dist.service.lookups import Lookups
from q3dist.service.pages.answers import Asked, Reply, needs, templates
from q3dist.service.pages.fields import choice_text
from q3dist.service.pages.programs import SCREENS
from q3dist.service.schemas import LookupQuery
from q3dist.service.state import ServiceDep
from q3dist.service.work import to_request

# The curve's numbers of persons: those worth a simulation, and more where a grid has them.
MAIN_SIZES: Final = (50, 100, 200, 500, 1000, 2000, 5000)
FINER_SIZES: Final = (60, 75, 125, 150, 250, 300, 400, 700, 1500, 3000, 7000, 10_000)
MAX_PASTED_CHARACTERS: Final = 2_000_000  # the server's own process reads them

router = APIRouter()


@dataclass
class _NotSimulated(Exception):
    request: Request

    def reply(self) -> Reply:
        # The observed values are no part of the subject: adding one must not restart the job.
        subject = _untested(self.request).to_dict() | dict.fromkeys(("statistic", "alpha"))
        return needs(self.request.to_dict(), sorted(subject.items()))


def _ready(lookups: Lookups, request: Request) -> CriticalValue:
    found = lookups.answer_now(request)
    if not isinstance(found, CriticalValue):
        raise _NotSimulated(request)
    return found


def _untested(request: Request, **changes: Any) -> Request:
    nothing: dict[str, Any] = dict.fromkeys(("observed", "largest", "mean"))
    return request.changed(statistic=request.statistic, **nothing, **changes)


@router.post("/v1/page/cut-off")
def cut_off(asked: Asked, service: ServiceDep) -> Reply:
    keywords = {name: value for name, value in asked.question.items() if name != "given"}
    if keywords.get("program") == "other":
        del keywords["program"]
    _check_spread(keywords)
    pasted = keywords.pop("matrix", None)
    query, ask = LookupQuery.model_validate(keywords), partial(_ready, service.lookups)
    result: CriticalValue | MatrixJudgement
    try:
        if pasted is None:
            request = to_request(query)
            result = found = ask(request)
        else:
            matrix = _read_pasted(pasted)
            request = matrix_request(matrix, **to_request(query).to_dict())
            result = judge_pairs(matrix, request, ask)
            found = result.cut_off
    except _NotSimulated as missing:
        return missing.reply()
    html = templates.get_template("cut_off.html").render(
        found=found,
        judged=result if pasted is not None else None,
        program=found.method.program and choice_text(found.method.program),
        report=content.report(result, None),
        words=verdict,
    )
    return {"html": html, "curve": _curve(service.lookups, request, found)}


@router.post("/v1/page/curve-point")
def curve_point(asked: Asked, service: ServiceDep) -> Reply:
    request = to_request(LookupQuery.model_validate(asked.question))
    try:
        return _point(request.design.n, _ready(service.lookups, request))
    except _NotSimulated as missing:
        return missing.reply()


def _check_spread(keywords: dict[str, Any]) -> None:
    """The form asks for the SD on the program's screen, which must not pass for the trait's."""
    screen = SCREENS.get(str(keywords.get("program")))
    is_uncorrected = "person_sd" in keywords and "reliability" not in keywords
    if screen and screen.sd_of_estimates and is_uncorrected:
        reason = ", which includes measurement error."
        raise InputError(Setting("reliability"), " is needed beside ", Setting("person_sd"), reason)


def _read_pasted(text: object) -> Q3Matrix:
    if not isinstance(text, str) or len(text) > MAX_PASTED_CHARACTERS:
        limit = (
            f" takes up to {MAX_PASTED_CHARACTERS:,} characters. For more, use the command line."
        )
        raise InputError(Setting("matrix"), limit)
    try:
        return read_matrix(Upload("The pasted text", text.encode(errors="replace")))
    except InputError as error:
        raise InputError(Setting("matrix"), ": ", error) from None


def _point(n: int, found: CriticalValue) -> Reply:
    record = found.to_dict()
    return {"n": n, **{key: record[key] for key in ("value", "error", "range")}}


def _curve(lookups: Lookups, request: Request, found: CriticalValue) -> Reply:
    """The values at other sizes that a grid has or an earlier simulation left."""
    own = request.design.n
    points, missing = [_point(own, found)], []
    for n in sorted({*MAIN_SIZES, *FINER_SIZES} - {own}):
        with suppress(InputError):  # the design is not valid at this size
            look_up = lookups.answer_now if n in MAIN_SIZES else lookups.from_grid
            if isinstance(other := look_up(_untested(request, n=n)), CriticalValue):
                points.append(_point(n, other))
            elif n in MAIN_SIZES:
                missing.append(n)
    return {
        "points": sorted(points, key=lambda point: point["n"]),
        "missing": missing,
        "study": {"n": own, "value": found.value, "observed": request.observed},
        "question": _untested(request).to_dict(),
    }

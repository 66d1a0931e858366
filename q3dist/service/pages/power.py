"""The planner's answers. Each comes from a job, which the page starts."""

import json
from typing import Any, Final

from fastapi import APIRouter

from q3dist.method import Q3Method, Sampling
from q3dist.null.design import DesignOptions
from q3dist.planning.plan import Plan
from q3dist.planning.result import PowerResult
from q3dist.report.power import content
from q3dist.service.pages.answers import Asked, Reply, needs, templates
from q3dist.service.state import ServiceDep

UNKNOWN_TARGETING: Final = [0, 1, 2]
OPTIONS: Final = (*(x.name for x in DesignOptions.options()), "dependence", "target", "alpha")

router = APIRouter()


@router.post("/v1/page/power")
def power(asked: Asked, service: ServiceDep) -> Reply:
    job = service.find(asked.finished) if asked.finished else None
    if job is None or job.kind != "power" or job.result is None:
        wanted = _job_for({"targeting": UNKNOWN_TARGETING} | asked.question)
        return needs(wanted, wanted)
    result = PowerResult.from_dict(json.loads(job.result))
    report = content.report(result, None)
    html = templates.get_template("power.html").render(result=result, report=report)
    return {"html": html, "curve": _curve(result)}


def _job_for(stated: dict[str, Any]) -> dict[str, Any]:
    from q3dist.planning.request import PowerRequest  # loads numba

    # Only the form's own options are taken: others, such as `thresholds`, would name files.
    plan = Plan.take({name: stated.get(name) for name in OPTIONS})
    request = PowerRequest.of(plan, Q3Method.take(stated), Sampling.take(stated))
    return {"kind": "power", "request": request.to_record()}


def _curve(result: PowerResult) -> Reply | None:
    study = result.estimates[0]
    if result.lists or len(study.curve) < 2:
        return None
    return {
        "points": [{"n": round(n), "value": power} for n, power in study.curve],
        "study": {"n": study.n, "value": study.power},
    }

"""The HTTP API."""

from typing import Annotated, Any
from urllib.parse import parse_qsl

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from q3dist.db.job_records import Job
from q3dist.errors import InputError
from q3dist.lookup.answer import CriticalValue
from q3dist.service.schemas import JobState, LookupJob, LookupQuery, Problem, read_job_request
from q3dist.service.state import Service, ServiceDep, get_service
from q3dist.service.work import to_request

JSON = "application/json"

JobId = Annotated[str, Path(description="From the answer that accepted the job.")]
Responses = dict[int | str, dict[str, Any]]

_PROBLEMS = {
    401: "The token is missing or wrong.",
    404: "There is no such job, or it has expired.",
    413: "The body is too large.",
    422: "The request is faulty, or would cost too much.",
    429: "The queue is full. See Retry-After.",
    503: "The database or the store is out of reach. See Retry-After.",
}


def _problems(*codes: int) -> Responses:
    return {code: {"model": Problem, "description": _PROBLEMS[code]} for code in codes}


_ACCEPTED: Responses = {202: {"model": JobState, "description": "A job, at the Location header."}}

router = APIRouter()


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The server is alive."""
    return {"status": "ok"}


@router.get("/readyz", responses=_problems(503))
def readiness(service: ServiceDep) -> dict[str, str]:
    """The database answers. Without a scheduler, lookups still work and jobs wait."""
    with service.lookups.results.database.read() as connection:
        connection.execute(sa.select(1))
    state = {"status": "ok", "scheduler": "connected" if service.cluster.is_connected else "absent"}
    return state | ({"trouble": "The log says why jobs wait."} if service.cluster.trouble else {})


@router.get(
    "/v1/critical-value",
    responses={200: {"model": dict[str, Any]}} | _ACCEPTED | _problems(401, 422, 429, 503),
)
async def critical_value(http: Request) -> Response:
    """A critical value from a grid or a stored result; else a job that simulates it."""
    # FastAPI's own handling of this many parameters would take longer than the lookup.
    pairs = parse_qsl(http.scope["query_string"].decode("latin-1"))
    keywords = dict(pairs)
    if len(keywords) < len(pairs):
        raise InputError("Give each parameter once.")
    query = LookupQuery.model_validate(keywords)
    service = await get_service(http)
    if query.grid and (found := service.lookups.from_grid(to_request(query))):
        return _answer(found)
    return await run_in_threadpool(_stored_or_job, http, service, query)


@router.post("/v1/jobs", status_code=202, responses=_ACCEPTED | _problems(401, 413, 422, 429, 503))
async def submit_job(http: Request, service: ServiceDep) -> Response:
    """Start a job. Identical requests share one computation, each under an id of its own."""
    body = await http.body()
    return await run_in_threadpool(lambda: _accepted(http, service.submit(read_job_request(body))))


@router.get("/v1/jobs/{job_id}", response_model=JobState, responses=_problems(401, 404, 422, 503))
def read_job(job_id: JobId, service: ServiceDep) -> Response:
    """A job's status and progress, and its result when it is done."""
    return _job_state(service.find(job_id) if job_id.isalnum() else None)


@router.delete(
    "/v1/jobs/{job_id}", response_model=JobState, responses=_problems(401, 404, 422, 503)
)
def cancel_job(job_id: JobId, service: ServiceDep) -> Response:
    """Cancel a job, or delete one that has ended. Others who asked the same keep theirs."""
    return _job_state(service.jobs.cancel(job_id) if job_id.isalnum() else None)


def _stored_or_job(http: Request, service: Service, query: LookupQuery) -> Response:
    found = service.lookups.answer_now(to_request(query), grid=query.grid)
    if isinstance(found, CriticalValue):
        return _answer(found)
    return _accepted(http, service.submit(LookupJob(**vars(query))))


def _answer(found: CriticalValue) -> Response:
    return Response(to_json(found.to_dict()), media_type=JSON)


def _accepted(http: Request, job: Job) -> Response:
    response = _job_state(job)
    response.status_code = 202
    response.headers["Location"] = f"{http.scope['root_path']}/v1/jobs/{job.id}"
    return response


def _job_state(job: Job | None) -> Response:
    if job is None:
        raise HTTPException(404, _PROBLEMS[404])
    state = JobState.model_validate(vars(job) | {"result": None}).model_dump_json(
        exclude={"result"}
    )
    # The result is JSON already, and can be megabytes long.
    return Response(f'{state[:-1]},"result":{job.result or "null"}}}', media_type=JSON)

"""What goes into the record of jobs, and what comes out of it."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Final, Literal

import sqlalchemy as sa

from q3dist.db.job_tables import computations, jobs, payloads

Status = Literal["queued", "running", "done", "failed", "cancelled"]

UNFINISHED: Final = ("queued", "running")


@dataclass(frozen=True)
class Order:
    """A request for a computation.

    Attributes
    ----------
    key
        Equal for requests that have the same result.
    subject
        Computations of one subject take turns, so that the later finds what the earlier stored.
    size
        The class of its cost. Each class has its own queue.
    """

    kind: str
    key: str
    subject: str
    size: int
    request: str = field(repr=False)


@dataclass(frozen=True)
class Job:
    """What a requester may see. `result` is JSON text, less the replicates of `result_id`."""

    id: str
    computation_id: str | None
    kind: str
    status: Status
    progress: dict[str, Any] | None
    attempts: int
    error: str | None
    bad_input: bool
    problem: dict[str, Any] | None
    created_at: datetime
    expires_at: datetime | None
    result: str | None = field(repr=False)
    result_id: str | None


@dataclass(frozen=True)
class Attempt:
    """The right to run a computation, for as long as its lease is renewed."""

    computation_id: str
    number: int
    size: int
    token: str = field(repr=False)
    request: str = field(repr=False)


def read_job(connection: sa.Connection, job_id: str) -> Job | None:
    state = computations.c["status", "progress", "attempts", "error", "bad_input", "problem"]
    columns = sa.select(jobs, *state, *payloads.c["result", "result_id"])
    joined = jobs.outerjoin(computations).outerjoin(payloads)
    row = connection.execute(columns.select_from(joined).where(jobs.c.id == job_id)).first()
    if row is None:
        return None
    values = {each.name: getattr(row, each.name) for each in fields(Job)}
    values.update(status=row.status or "cancelled", attempts=row.attempts or 0)
    values.update(bad_input=bool(row.bad_input))
    return Job(**values)

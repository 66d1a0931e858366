"""The record of jobs, shared by any number of servers.

A job is one requester's hold on a computation, and identical requests hold the same one. A
computation runs under a lease, and only the attempt with the lease's token can end it.
"""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, Final

import sqlalchemy as sa

from q3dist.db.database import Database
from q3dist.db.job_records import UNFINISHED, Attempt, Job, Order, read_job
from q3dist.db.job_tables import computations, jobs, payloads
from q3dist.version import METHOD_VERSION

MAX_SHARERS: Final = 1_000
MAX_ENDED_JOBS: Final = 100_000
LONGEST_PAUSE_SECONDS: Final = 60
LOST_LEASE: Final = "The server that ran this job stopped, or lost its database."

# The timeout frees the lock if its holder freezes. The clock is one that all servers share.
_LOCK_IN_POSTGRESQL: Final = sa.text(
    "SELECT clock_timestamp(), set_config('idle_in_transaction_session_timeout', '20s', true) "
    "FROM pg_advisory_xact_lock(1362322538)"
)


class QueueFull(Exception):
    """No more jobs of this size can wait."""


class JobStore:
    """Jobs in SQLite or PostgreSQL. Safe to share among threads and processes."""

    def __init__(
        self,
        database: Database,
        *,
        max_queue: int,
        max_attempts: int,
        lease_seconds: float,
        keep_seconds: float,
        max_bytes: int,
    ) -> None:
        database.engine.hide_parameters = True  # or a failed query's message would hold a request
        self._database = database
        self._max_queue, self._max_attempts, self._max_bytes = max_queue, max_attempts, max_bytes
        self._lease, self._keep = timedelta(seconds=lease_seconds), timedelta(seconds=keep_seconds)

    def submit(self, order: Order) -> Job:
        """A new job, which joins the computation of an identical request if there is one."""
        with self._write() as (connection, now):
            same = sa.select(computations.c.id, computations.c.status)
            shared = connection.execute(same.where(computations.c.key == order.key)).first()
            computation_id, status = shared or (self._enqueue(connection, now, order), "queued")
            sharers = _count(connection, jobs.c.computation_id == computation_id)
            if status in UNFINISHED and sharers >= MAX_SHARERS:
                raise QueueFull
            row = {
                "id": (job_id := secrets.token_hex(16)),
                "computation_id": computation_id,
                "kind": order.kind,
                "created_at": now,
                "expires_at": None if status in UNFINISHED else now + self._keep,
            }
            connection.execute(jobs.insert().values(row))
            job = read_job(connection, job_id)
            assert job is not None
            return job

    def find(self, job_id: str) -> Job | None:
        with self._database.read() as connection:
            return read_job(connection, job_id)

    def cancel(self, job_id: str) -> Job | None:
        """Cancel an unfinished job, or delete a finished one. Others keep their computation."""
        with self._write() as (connection, now):
            if (job := read_job(connection, job_id)) is None:
                return None
            job, this = replace(job, result=None, result_id=None), jobs.c.id == job_id
            if job.status in UNFINISHED:
                expiry = now + self._keep
                job = replace(job, status="cancelled", progress=None, expires_at=expiry)
                connection.execute(
                    jobs.update().where(this).values(computation_id=None, expires_at=expiry)
                )
            elif job.status != "cancelled":
                connection.execute(jobs.delete().where(this))
            _delete_unwanted(connection, computations.c.id == job.computation_id)
            return job

    def expire(self) -> None:
        """Delete the jobs whose time is up, and the results that nobody holds any more."""
        with self._write() as (connection, now):
            latest = sa.select(jobs.c.expires_at).where(jobs.c.expires_at > now)
            surplus = latest.order_by(jobs.c.expires_at.desc()).offset(MAX_ENDED_JOBS).limit(1)
            due = jobs.c.expires_at <= (connection.scalar(surplus) or now)
            if connection.execute(jobs.delete().where(due)).rowcount:
                _delete_unwanted(connection)

    def claim(self, sizes: Collection[int], running: Collection[str] = ()) -> Attempt | None:
        """Lease the oldest free computation of those sizes, other than the caller's `running`."""
        with self._write() as (connection, now):
            other = computations.alias()
            subject_is_busy = sa.exists().where(
                other.c.subject == computations.c.subject,
                other.c.status == "running",
                other.c.free_at > now,
            )
            free = computations.select().where(
                computations.c.status.in_(UNFINISHED),
                computations.c.free_at <= now,
                computations.c.size.in_(sizes),
                computations.c.id.not_in(running),
                ~subject_is_busy,
            )
            while row := connection.execute(free.order_by("created_at").limit(1)).first():
                error = LOST_LEASE if row.status == "running" else row.error
                if row.method_version != METHOD_VERSION:
                    changed = "The service's method has changed. Submit the job again."
                    self._end(connection, now, row.id, error=changed)
                elif row.attempts >= self._max_attempts:
                    self._end(connection, now, row.id, error=_gave_up(row.attempts, error))
                else:
                    return self._lease_out(connection, now, row, error)
            return None

    def renew(self, attempt: Attempt, progress: dict[str, Any] | None, size: int) -> bool:
        """Extend the lease. False if it was lost, or every job that wanted it was cancelled."""
        with self._write() as (connection, now):
            lease = now + self._lease
            return _update(connection, attempt, free_at=lease, progress=progress, size=size)

    def finish(
        self, attempt: Attempt, result: str, *, result_id: str | None = None, reusable: bool = True
    ) -> bool:
        """Record the result, if the attempt still holds the lease.

        Until it expires, a `reusable` result also answers new identical requests.
        """
        with self._write() as (connection, now):
            if held := _update(connection, attempt, progress=None):
                self._end(
                    connection, now, attempt.computation_id, result, result_id, reusable=reusable
                )
                _delete_oldest(connection, self._max_bytes, sparing=attempt.computation_id)
            return held

    def fail(
        self,
        attempt: Attempt,
        cause: str,
        *,
        problem: dict[str, Any] | None = None,
        retry: bool = True,
    ) -> bool:
        """Queue the computation again after a growing pause, or end it with its cause.

        A `problem` with the request itself always ends it.
        """
        with self._write() as (connection, now):
            pause = timedelta(seconds=min(2 ** (attempt.number - 1), LONGEST_PAUSE_SECONDS))
            fault = {"error": cause, "bad_input": bool(problem), "problem": problem}
            held, is_final = (
                _requeue(connection, attempt, free_at=now + pause, **fault),
                problem or not retry,
            )
            if held and (is_final or attempt.number >= self._max_attempts):
                error = cause if is_final else _gave_up(attempt.number, cause)
                self._end(connection, now, attempt.computation_id, error=error)
            return held

    def hand_back(self, attempt: Attempt, size: int) -> bool:
        """Return a computation to the queue of `size`, without using up an attempt."""
        with self._write() as (connection, now):
            unused = attempt.number - 1
            return _requeue(connection, attempt, free_at=now, size=size, attempts=unused)

    @contextmanager
    def _write(self) -> Iterator[tuple[sa.Connection, datetime]]:
        """A transaction and its time. They are brief, so all servers' simply take turns."""
        with self._database.write() as connection:
            if connection.dialect.name == "postgresql":
                yield connection, connection.execute(_LOCK_IN_POSTGRESQL).scalar_one()
            else:
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
                yield connection, datetime.now(UTC)

    def _enqueue(self, connection: sa.Connection, now: datetime, order: Order) -> str:
        waiting = (computations.c.status == "queued") & (computations.c.size == order.size)
        if (
            _count(connection, waiting) >= self._max_queue
            or _bytes(connection, waiting) >= self._max_bytes
        ):
            raise QueueFull
        new_id = secrets.token_hex(16)
        connection.execute(
            computations.insert().values(
                id=new_id,
                key=order.key,
                subject=order.subject,
                method_version=METHOD_VERSION,
                size=order.size,
                status="queued",
                attempts=0,
                bytes=len(order.request),
                free_at=now,
                created_at=now,
            )
        )
        connection.execute(payloads.insert().values(computation_id=new_id, request=order.request))
        return new_id

    def _lease_out(
        self, connection: sa.Connection, now: datetime, row: sa.Row[Any], error: str | None
    ) -> Attempt:
        token, number = secrets.token_hex(16), row.attempts + 1
        connection.execute(
            computations.update()
            .where(computations.c.id == row.id)
            .values(status="running", attempts=number, attempt_token=token)
            .values(free_at=now + self._lease, progress=None, error=error)
        )
        request = sa.select(payloads.c.request).where(payloads.c.computation_id == row.id)
        return Attempt(row.id, number, row.size, token, connection.execute(request).scalar_one())

    def _end(
        self,
        connection: sa.Connection,
        now: datetime,
        computation_id: str,
        result: str | None = None,
        result_id: str | None = None,
        *,
        error: str | None = None,
        reusable: bool = False,
    ) -> None:
        status = "failed" if result is None else "done"
        for change in (
            computations.update()
            .where(computations.c.id == computation_id)
            .values(status=status, attempt_token=None, error=error, progress=None)
            .values(free_at=now, bytes=len(result or ""))
            .values(key=computations.c.key if reusable else None),
            payloads.update()
            .where(payloads.c.computation_id == computation_id)
            .values(request=None, result=result, result_id=result_id),
            jobs.update()
            .where(jobs.c.computation_id == computation_id)
            .values(expires_at=now + self._keep),
        ):
            connection.execute(change)


def _update(connection: sa.Connection, attempt: Attempt, **values: object) -> bool:
    """Change the attempt's computation, if the attempt still holds it."""
    held = computations.update().where(
        computations.c.id == attempt.computation_id, computations.c.attempt_token == attempt.token
    )
    return bool(connection.execute(held.values(values)).rowcount)


def _requeue(connection: sa.Connection, attempt: Attempt, **values: object) -> bool:
    return _update(
        connection, attempt, status="queued", attempt_token=None, progress=None, **values
    )


def _count(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> int:
    return connection.execute(sa.select(sa.func.count()).where(condition)).scalar_one()


def _delete_unwanted(connection: sa.Connection, *among: sa.ColumnElement[bool]) -> None:
    wanted = sa.exists().where(jobs.c.computation_id == computations.c.id)
    connection.execute(computations.delete().where(~wanted, *among))


def _bytes(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> int:
    return int(
        connection.scalar(sa.select(sa.func.sum(computations.c.bytes)).where(condition)) or 0
    )


def _delete_oldest(connection: sa.Connection, max_bytes: int, *, sparing: str) -> None:
    """Let the oldest results expire early, until the rest fit."""
    done = computations.c.status == "done"
    if (surplus := _bytes(connection, done) - max_bytes) <= 0:
        return
    others = sa.select(computations.c.id, computations.c.bytes).where(
        done, computations.c.id != sparing
    )
    for row in connection.execute(others.order_by(computations.c.free_at)).all():
        connection.execute(jobs.delete().where(jobs.c.computation_id == row.id))
        if (surplus := surplus - row.bytes) <= 0:
            break
    _delete_unwanted(connection)


def _gave_up(attempts: int, cause: str) -> str:
    return f"Gave up after attempt {attempts}. {cause}"

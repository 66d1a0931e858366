"""Handles for a service's jobs."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, Final

from q3dist.client.connection import Connection
from q3dist.errors import InputError
from q3dist.execution.errors import ServiceError
from q3dist.service.problems import from_problem

# The pause between polls is a share of the time waited, so it adds little to any job.
PAUSE_SHARE, SHORTEST_PAUSE, LONGEST_PAUSE = 0.04, 0.015, 1.0
UNFINISHED: Final = ("queued", "running")
_REBUILDERS: Final = {  # by name, since some of these load numba
    "critical_value": "q3dist.lookup.answer:CriticalValue.from_dict",
    "design": "q3dist.null.distribution:NullDistribution.from_record",
    "parameters": "q3dist.null.distribution:NullDistribution.from_record",
    "bootstrap": "q3dist.null.pairs:Bootstrap.from_record",
    "power": "q3dist.planning.result:PowerResult.from_dict",
    "grid": "q3dist.grid.status:GridStatus.from_dict",
}


class JobTimeout(ServiceError, TimeoutError):
    """A job did not end in time. `job` is its handle."""

    def __init__(self, job: "Job", status: str) -> None:
        super().__init__(f"The time is up, and the job is still {status}.")
        self.job = job


class Job:
    """Work that a service has accepted. `Client.job(job.id)` finds it again, from any process."""

    def __init__(self, connection: Connection, job_id: str) -> None:
        if not (isinstance(job_id, str) and job_id.isascii() and job_id.isalnum()):
            raise InputError("A job's id has only letters and digits.")
        self.id = job_id
        self._connection, self._path = connection, f"/v1/jobs/{job_id}"

    def __repr__(self) -> str:
        return f"<Job {self.id[:6]}... at {self._connection.url}>"  # the whole id is a secret

    @property
    def status(self) -> str:
        """The service's word for it now: queued, running, done, failed or cancelled."""
        return str(self._connection.send("GET", self._path)["status"])

    def cancel(self) -> None:
        """Stop the job or, if it has ended, delete it and its result."""
        self._connection.send("DELETE", self._path)

    def discard(self) -> None:
        """Like `cancel`, but with one try and no error: a job that is left expires anyway."""
        with suppress(ServiceError, InputError):
            self._connection.send("DELETE", self._path, retry=False)

    def result(
        self,
        *,
        timeout: float | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Any:
        """Wait for the job, and return what the local call returns.

        Raises
        ------
        JobTimeout
            After `timeout` seconds. The job goes on.
        InputError
            If the work showed the request to be unusable.
        ServiceError
            If the job failed, was cancelled or has expired, or the service stays out of reach.
        """
        began, deadline = time.monotonic(), deadline_after(timeout)
        shown = trouble = None
        while True:
            state = self._connection.send("GET", self._path, deadline=deadline)
            if state["status"] not in UNFINISHED:
                break
            if state["error"] not in (None, trouble):
                trouble = state["error"]
                logging.getLogger("q3dist").warning("The service's job is held up. %s", trouble)
            if progress and state["progress"] not in (None, shown):
                shown = state["progress"]
                progress(shown["label"], shown["done"], shown["total"])
            if (now := time.monotonic()) >= deadline:
                raise JobTimeout(self, state["status"])
            pause = min(max(PAUSE_SHARE * (now - began), SHORTEST_PAUSE), LONGEST_PAUSE)
            time.sleep(min(pause, deadline - now))
        if state["status"] == "cancelled":
            raise ServiceError("The job was cancelled.")
        if state["status"] == "failed":
            if state["bad_input"]:
                raise from_problem(state["problem"] or {"detail": state["error"]})
            raise ServiceError(state["error"])
        if progress and shown:
            progress(shown["label"], shown["total"], shown["total"])
        return resolve_name(_REBUILDERS[state["kind"]])(state["result"])


def deadline_after(seconds: float | None) -> float:
    return math.inf if seconds is None else time.monotonic() + seconds

"""Claims computations from the database and drives them on the cluster, a thread for each."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Thread
from typing import Any, Final

from pydantic_core import to_json
from sqlalchemy.exc import SQLAlchemyError

from q3dist.db.jobs import Attempt, JobStore
from q3dist.service.cluster import SIZES, Cluster, size_class
from q3dist.service.lookups import Lookups
from q3dist.service.problems import describe_failure, is_requesters_fault
from q3dist.service.schemas import read_job_request
from q3dist.service.settings import Settings
from q3dist.service.work import plan

TICK_SECONDS: Final = 0.25
EXPIRE_SECONDS: Final = 30.0
OUTAGE_SECONDS: Final = 120.0

log = logging.getLogger(__name__)


class _LeaseLost(Exception):
    """Every job that wanted the computation was cancelled, or another server took it over."""


@dataclass
class _Running:
    attempt: Attempt
    progress: dict[str, Any] | None = None
    has_lease: bool = True
    renewed_at: float = field(default_factory=time.monotonic)

    def report(self, label: str, done: int, total: int) -> None:
        if not self.has_lease:
            raise _LeaseLost
        self.progress = {"label": label, "done": done, "total": total}


class Runner:
    """One server's share of the work. It keeps nothing that another server would miss."""

    def __init__(
        self, settings: Settings, jobs: JobStore, lookups: Lookups, cluster: Cluster
    ) -> None:
        self._settings, self._jobs, self._lookups, self._cluster = settings, jobs, lookups, cluster
        self._running: dict[str, _Running] = {}
        self._wake, self._stopping = Event(), Event()
        self._expire_at = 0.0
        self._supervisor = Thread(target=self._supervise, name="q3dist-runner", daemon=True)

    def start(self) -> None:
        self._supervisor.start()

    def wake(self) -> None:
        """Look for work now, and not at the next tick."""
        self._wake.set()

    def stop(self) -> None:
        """Hand unfinished work back, so that no server need wait for its lease to run out."""
        self._stopping.set()
        self.wake()
        self._supervisor.join(timeout=10)
        for running in list(self._running.values()):
            running.has_lease = False
            self._record(partial(self._jobs.hand_back, running.attempt, running.attempt.size))

    def _supervise(self) -> None:
        last_trouble = None
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                self._renew_leases()
                self._start_work()
                self._expire_jobs()
                last_trouble = None
            except Exception as error:
                if (trouble := describe_failure(error)) != last_trouble:
                    log.warning("Jobs are held up. %s", trouble)
                last_trouble = trouble
            self._wake.wait(TICK_SECONDS)

    def _renew_leases(self) -> None:
        for running in list(self._running.values()):
            if running.has_lease and time.monotonic() - running.renewed_at >= TICK_SECONDS:
                running.has_lease = self._jobs.renew(running.attempt, running.progress)
                running.renewed_at = time.monotonic()

    def _start_work(self) -> None:
        # Without a scheduler an attempt could only be wasted.
        while self._cluster.is_connected and not self._stopping.is_set():
            running = self._running.copy()
            busy = Counter(each.attempt.size for each in running.values())
            sizes = [size for size in SIZES if busy[size] < self._settings.jobs_at_once]
            if (attempt := self._jobs.claim(sizes, list(running))) is None:
                return
            started = self._running[attempt.computation_id] = _Running(attempt)
            Thread(target=self._run, args=(started,), name="q3dist-job", daemon=True).start()

    def _expire_jobs(self) -> None:
        if time.monotonic() >= self._expire_at:
            self._jobs.expire()
            self._expire_at = time.monotonic() + min(EXPIRE_SECONDS, self._settings.keep_seconds)

    def _run(self, running: _Running) -> None:
        attempt, began = running.attempt, time.monotonic()
        name = f"Computation {attempt.computation_id[:8]}, attempt {attempt.number}"
        try:
            outcome, record = self._compute(running)
        except _LeaseLost:
            log.info("%s: stopped, since nobody wants it from this server.", name)
        except Exception as error:
            cause, bad_input = describe_failure(error), is_requesters_fault(error)
            if self._record(partial(self._jobs.fail, attempt, cause, bad_input=bad_input)):
                log.warning("%s: failed. %s", name, cause)
        else:
            if self._record(record):
                log.info("%s: %s in %.2f s.", name, outcome, time.monotonic() - began)
        finally:
            del self._running[attempt.computation_id]
            self.wake()

    def _compute(self, running: _Running) -> tuple[str, Callable[[], bool]]:
        """Do the work. Return what came of it, and the call that records that."""
        attempt = running.attempt
        asked = read_job_request(attempt.request)
        while True:
            work = plan(asked, self._lookups, self._settings)
            if (size := size_class(work.seconds)) > attempt.size:
                return "moved to a larger queue", partial(self._jobs.hand_back, attempt, size)
            with self._cluster.mapper(seconds=work.seconds, progress=running.report) as map_blocks:
                result = work.run(map_blocks)
            if result is not None:
                # What was stored is found in the store, from which an operator may delete it.
                reusable = work.subject is None
                text = to_json(result, inf_nan_mode="null").decode()
                return "done", partial(self._jobs.finish, attempt, text, reusable=reusable)

    def _record(self, write: Callable[[], bool]) -> bool:
        """Wait out a restart of the database. An outcome that is never recorded is redone."""
        give_up_at = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return write()
            except SQLAlchemyError as error:
                if time.monotonic() >= give_up_at or self._stopping.wait(TICK_SECONDS):
                    log.warning("An outcome could not be recorded. %s", describe_failure(error))
                    return False

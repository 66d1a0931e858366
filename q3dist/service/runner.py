"""Claims computations from the database and drives them on the cluster, a thread for each."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Thread
from typing import Any, Final

from pydantic_core import to_json

from q3dist.db.eviction import evict_oldest
from q3dist.db.job_records import Attempt
from q3dist.db.jobs import JobStore
from q3dist.execution.account import Account
from q3dist.execution.errors import Unavailable
from q3dist.null.blocks import at_checkpoints
from q3dist.service.cluster import SIZES, Cluster, size_class
from q3dist.service.lookups import Lookups
from q3dist.service.problems import describe_failure, is_requesters_fault, to_problem
from q3dist.service.schemas import read_job_request
from q3dist.service.settings import Settings
from q3dist.service.work import plan

TICK_SECONDS: Final = 0.25
EXPIRE_SECONDS: Final = 30.0
OUTAGE_SECONDS: Final = 120.0

log = logging.getLogger(__name__)


class _LeaseLost(Exception):
    """Every job that wanted the computation was cancelled, or another server took it over."""


@dataclass(eq=False)
class _Outgrown(Exception):
    """The computation belongs to a larger size, which has no free place."""

    size: int


@dataclass
class _Running:
    attempt: Attempt
    account: Account
    progress: dict[str, Any] | None = None
    has_lease: bool = True
    renewed_at: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return -self.account.priority

    def report(self, label: str, done: int, total: int) -> None:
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
            self._record(partial(self._jobs.hand_back, running.attempt, running.size))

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
                running.has_lease = self._jobs.renew(
                    running.attempt, running.progress, running.size
                )
                running.renewed_at = time.monotonic()

    def _start_work(self) -> None:
        # Without a scheduler an attempt could only be wasted, unless it is to fail the job.
        cluster = self._cluster
        while (cluster.is_connected or cluster.has_failed) and not self._stopping.is_set():
            if (attempt := self._jobs.claim(self._free_sizes(), list(self._running))) is None:
                return
            started = _Running(attempt, Account(priority=-attempt.size))
            self._running[attempt.computation_id] = started
            Thread(target=self._run, args=(started,), name="q3dist-job", daemon=True).start()

    def _free_sizes(self) -> list[int]:
        busy = Counter(each.size for each in list(self._running.values()))
        return [size for size in SIZES if busy[size] < self._settings.jobs_at_once]

    def _expire_jobs(self) -> None:
        if time.monotonic() >= self._expire_at:
            self._jobs.expire()
            self._expire_at = time.monotonic() + min(EXPIRE_SECONDS, self._settings.keep_seconds)

    def _run(self, running: _Running) -> None:
        attempt, began = running.attempt, time.monotonic()
        name = f"Computation {attempt.computation_id[:8]}, attempt {attempt.number}"
        try:
            with at_checkpoints(partial(self._check, running)):
                finish = self._compute(running)
        except _LeaseLost:
            log.info("%s: stopped, since nobody wants it from this server.", name)
        except _Outgrown as outgrown:
            if self._record(partial(self._jobs.hand_back, attempt, outgrown.size)):
                log.info("%s: moved to a larger queue.", name)
        except Exception as error:
            problem = to_problem(error) if is_requesters_fault(error) else None
            cause, retry = describe_failure(error), not self._cluster.has_failed
            if self._record(partial(self._jobs.fail, attempt, cause, problem=problem, retry=retry)):
                log.warning("%s: failed. %s", name, cause)
        else:
            if self._record(finish):
                took, spent = time.monotonic() - began, running.account.seconds
                log.info("%s: done in %.2f s, %.2f core-seconds.", name, took, spent)
        finally:
            del self._running[attempt.computation_id]
            self.wake()
            with suppress(Unavailable):  # the next job's end makes up for it
                evict_oldest(self._lookups.results, self._settings.max_store_bytes)

    def _compute(self, running: _Running) -> Callable[[], bool]:
        """Do the work, and return the call that records its result."""
        work = plan(read_job_request(running.attempt.request), self._lookups, self._settings)
        self._check(running, work.seconds)
        with self._cluster.mapper(running.account, running.report) as map_blocks:
            result = work.run(map_blocks)
        text = to_json(result, inf_nan_mode="null").decode()
        finish = partial(self._jobs.finish, running.attempt, text, result_id=work.result_id)
        # What was stored is found in the store, from which it may be deleted.
        return partial(finish, reusable=work.subject is None)

    def _check(self, running: _Running, expected_seconds: float = 0) -> None:
        """Hold a computation to the limit and the sizes, by the time that it has really taken."""
        if not running.has_lease:
            raise _LeaseLost
        if self._cluster.has_failed:
            raise Unavailable(str(self._cluster.trouble))
        self._settings.check_cost(running.account.seconds, is_spent=True)
        if (size := size_class(running.account.seconds + expected_seconds)) > running.size:
            if size not in self._free_sizes():
                raise _Outgrown(size)
            running.account.priority = -size

    def _record(self, write: Callable[[], bool]) -> bool:
        """Wait out a restart of the database. An outcome that is never recorded is redone."""
        give_up_at = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return write()
            except Unavailable as error:
                if time.monotonic() >= give_up_at or self._stopping.wait(TICK_SECONDS):
                    log.warning("An outcome could not be recorded. %s", describe_failure(error))
                    return False

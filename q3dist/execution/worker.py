"""What a Dask worker does around each task.

The task computes in a thread of its own, while Dask's thread watches it. So a cancelled task gives
up its place at once, even inside a kernel or the compiler, and ends at its next checkpoint.
"""

import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from functools import partial
from threading import Lock, Thread, local
from typing import Any, Final

from distributed import Reschedule, Status, get_worker, secede
from numba.core import event

from q3dist.execution.account import USAGE_TOPIC
from q3dist.execution.errors import Unavailable
from q3dist.null.blocks import at_checkpoints
from q3dist.version import METHOD_VERSION, __version__

RELEASE: Final = f"q3dist {__version__} (method version {METHOD_VERSION})"
WATCH_SECONDS: Final = 0.05
REPORT_SECONDS: Final = 0.25
LONG_SECONDS: Final = 3.0  # most tasks take under 2

_unpickling = Lock()  # threads that import the same modules at once can see them half made
_abandoned: set[Thread] = set()


def other_release(workers: str, callers: str) -> Unavailable:
    return Unavailable(
        f"A Dask worker runs {workers}, but this is {callers}, so its numbers could differ. "
        "Install the same release on every worker, and restart them."
    )


def run_task(release: str, function: bytes, task: bytes, account: str | None) -> Any:
    """Run a pickled function on a pickled task. Every release must keep this name and signature.

    With an `account`, the task reports its CPU time, and lets others pass once it has run long.
    """
    if release != RELEASE:
        raise other_release(RELEASE, release)
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]

    def report(seconds: float, is_long: bool = False) -> None:
        if account:
            worker.log_event(USAGE_TOPIC, (account, seconds, is_long))

    def is_unwanted() -> bool:
        return state.state == "cancelled" or worker.status in (Status.closing, Status.closed)

    outcome: Future[Any] = Future()
    compute = partial(_compute, function, task, outcome, report)
    thread = Thread(target=compute, name="q3dist-task", daemon=True)
    thread.start()
    long_at = time.monotonic() + LONG_SECONDS if account else None
    while not wait([outcome], WATCH_SECONDS).done:
        if is_unwanted() and outcome.cancel():
            _abandon(thread, most=4 * worker.state.nthreads)
            raise Reschedule
        if long_at and time.monotonic() >= long_at:
            long_at = None
            secede()
            report(0, is_long=True)
    return outcome.result()


def _compute(
    function: bytes, task: bytes, outcome: Future[Any], report: Callable[[float], None]
) -> None:
    def check() -> None:
        if outcome.cancelled():
            raise CancelledError
        if _clock.seconds() >= REPORT_SECONDS:
            report(_clock.restart())

    try:
        with _unpickling:
            call = partial(pickle.loads(function), pickle.loads(task))
        _clock.restart()
        with at_checkpoints(check):
            end = partial(outcome.set_result, call())
    except BaseException as error:  # raised again in Dask's thread
        end = partial(outcome.set_exception, error)
    report(_clock.restart())
    if outcome.set_running_or_notify_cancel():
        end()


def _abandon(thread: Thread, most: int) -> None:
    """Leave the thread to end by itself, unless too many are doing so already."""
    _abandoned.difference_update([each for each in list(_abandoned) if not each.is_alive()])
    _abandoned.add(thread)
    if len(_abandoned) > most:
        thread.join()


class _Clock(local):
    """A thread's CPU time, less that in numba's compiler, which is no job's doing."""

    began, depth = 0.0, 0

    def seconds(self) -> float:
        return time.thread_time() - self.began

    def restart(self) -> float:
        seconds, self.began = self.seconds(), time.thread_time()
        return seconds


class _Compiler(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _clock.depth += 1
        if _clock.depth == 1:
            _clock.began -= time.thread_time()

    def on_end(self, _: object) -> None:
        _clock.depth -= 1
        if _clock.depth == 0:
            _clock.began += time.thread_time()


_clock = _Clock()
event.register("numba:compiler_lock", _Compiler())

"""Streams results, in order, from a `distributed` cluster."""

import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm import CommClosedError
from distributed.protocol.pickle import dumps
from distributed.utils import silence_logging_cmgr

from q3dist.execution.account import Account
from q3dist.execution.errors import Unavailable
from q3dist.execution.worker import RELEASE, WATCH_SECONDS, other_release, run_task
from q3dist.null.blocks import Result, Task, checkpoint

RETRIES = 2
TASKS_AHEAD = 4  # for each thread of the workers
MIN_WINDOW = 16  # a backlog, so that an empty autoscaling cluster grows
RECOUNT_SECONDS = 2.0


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client of the scheduler at `address` that leaves Dask's default client alone."""
    # It would note a lost connection with a traceback, beside the error that says the same.
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise Unavailable(f"Cannot connect to a Dask scheduler at {address!r}: {error}") from error
    try:
        yield client
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # of a reconnection that this cuts short
            client.close()


class _Call:
    """Unpickling this runs a task.

    Dask itself then loads nothing of q3dist, which on a worker of another release would break the
    connection instead of failing the task. Nor does it search the task for keys and collections.
    """

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return run_task, (RELEASE, *self._arguments)


def map_on_cluster(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    client: Client,
    account: Account | None,
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task. Results wait on the workers until their turn."""
    pickled, terms = dumps(function), account or Account()

    def submit(task: Task) -> Future:
        call = _Call(pickled, dumps(task), account and account.id)
        return client.submit(
            partial(pickle.loads, pickle.dumps(call)),
            key=f"q3dist-{uuid4().hex}",
            priority=terms.priority,
            retries=RETRIES,
            fifo_timeout="0s",
        )

    pending: deque[Future] = deque()
    done, threads, recount_at, priority = 0, 0, 0.0, terms.priority
    head_is_done: Event | None = None
    try:
        while done < len(tasks):
            checkpoint()
            if time.monotonic() >= recount_at:
                counted = sum(client.nthreads().values())
                if not (counted or account or recount_at):
                    logging.getLogger("q3dist").warning("Waiting for the Dask cluster's workers.")
                threads = max(counted, 1)
                recount_at = time.monotonic() + RECOUNT_SECONDS
            # Long tasks run beside others, outside the workers' places, so few may be under way.
            window = 2 * threads if terms.has_long_tasks else max(MIN_WINDOW, TASKS_AHEAD * threads)
            if terms.has_long_tasks or terms.priority != priority:
                priority = terms.priority
                while len(pending) > 2 * threads:  # these have not begun
                    pending.pop().release()
            pending.extend(map(submit, tasks[done + len(pending) : done + window]))
            if not pending[0].done():
                head_is_done = head_is_done or _when_done(pending[0])
                head_is_done.wait(WATCH_SECONDS)
                continue
            yield _result(pending[0])
            pending.popleft().release()
            done, head_is_done = done + 1, None
    except (FutureCancelledError, CommClosedError, ClosedClientError, KilledWorker) as error:
        raise Unavailable(f"The Dask cluster failed during the work. {error}") from error
    finally:
        for future in pending:
            future.release()  # the scheduler cancels a task that nobody wants


def _when_done(future: Future) -> Event:
    is_done = Event()
    future.add_done_callback(lambda _: is_done.set())
    return is_done


def _result(future: Future) -> Any:
    try:
        return future.result()
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] == "q3dist":
            raise other_release("an older q3dist, or none", RELEASE) from error
        raise

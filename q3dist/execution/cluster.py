"""Streams results, in order, from a `distributed` cluster."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import partial
from uuid import uuid4

from distributed import Client, Future

from q3dist.execution.errors import Unavailable
from q3dist.null.blocks import Result, Task

RETRIES = 2
TASKS_AHEAD = 4  # for each thread of the workers
MIN_WINDOW = 16  # a backlog, so that an empty autoscaling cluster grows
RECOUNT_SECONDS = 2.0


def connect(address: str) -> Client:
    """A client of the scheduler at `address` that leaves Dask's default client alone."""
    try:
        return Client(address, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise Unavailable(f"Cannot connect to a Dask scheduler at {address!r}: {error}") from error


def map_on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], *, client: Client, priority: int
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task. Results wait on the workers until their turn."""
    run = uuid4().hex
    pending: deque[Future] = deque()
    window, recount_at = MIN_WINDOW, 0.0
    try:
        for number, task in enumerate(tasks):
            if time.monotonic() >= recount_at:
                window = max(MIN_WINDOW, TASKS_AHEAD * sum(client.nthreads().values()))
                recount_at = time.monotonic() + RECOUNT_SECONDS
            # Inside a partial, Dask does not search the task for keys and collections.
            call = partial(function, task)
            key = f"q3dist-{run}-{number}"
            pending.append(
                client.submit(call, key=key, priority=priority, retries=RETRIES, fifo_timeout="0s")
            )
            while len(pending) >= window:
                yield pending[0].result()
                pending.popleft().release()
        while pending:
            yield pending[0].result()
            pending.popleft().release()
    finally:
        for future in pending:
            future.release()  # the scheduler drops a task that nobody wants

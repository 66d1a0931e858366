"""Streams results, in order, from this machine's threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from q3dist.null.blocks import Result, Task, at_checkpoints

TASKS_AHEAD = 3  # for each thread: enough to ride out one slow task, and results can be large


def map_on_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], *, threads: int
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task. Closing stops running tasks at their checkpoints."""
    if min(threads, len(tasks)) <= 1:
        yield from map(function, tasks)
        return

    def stop_if_closed() -> None:
        if is_closed:
            raise CancelledError

    def run(task: Task) -> Result:
        with at_checkpoints(stop_if_closed):
            return function(task)

    is_closed = False
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="q3dist")
    try:
        for task in tasks:
            pending.append(pool.submit(run, task))
            if len(pending) >= TASKS_AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        is_closed = True
        pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    """The cores of this process, which a batch system or a container's quota can limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1

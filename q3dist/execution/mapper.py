"""Chooses what runs the blocks: this machine's threads, or a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from q3dist.errors import InputError, whole_number
from q3dist.execution.threads import map_on_threads
from q3dist.null.blocks import BlockMapper, Result, Task
from q3dist.options import Bundle, option

if TYPE_CHECKING:
    from distributed import Client, Security

Progress: TypeAlias = Callable[[str, int, int], None]
Scheduler: TypeAlias = "str | Client | None"

MAX_WORKERS = 1024


@dataclass(frozen=True)
class Execution(Bundle):
    """Where the work runs. No number depends on it."""

    heading: ClassVar[str] = "The simulation"

    workers: int | None = option(None, "Threads to use.", typed_as=int, default_text="all cores")
    scheduler: Scheduler = option(
        None, "Address of a Dask scheduler, such as tcp://127.0.0.1:8786."
    )
    progress: Progress | None = option(
        None, "Called as `progress(label, done, total)`.", typed_as=None
    )

    def mapper(self) -> AbstractContextManager[BlockMapper]:
        return block_mapper(**vars(self))


@contextmanager
def block_mapper(
    *,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: Progress | None = None,
    security: "Security | None" = None,
    priority: int = 0,
    retries: int = 2,
) -> Iterator[BlockMapper]:
    """Yield a mapper that runs tasks in parallel. Leaving the context stops unfinished work.

    Parameters
    ----------
    workers
        Threads to use, by default one a core. A cluster uses the workers that it has.
    scheduler
        The address of a Dask scheduler, or a `distributed.Client`, which is left open.
    progress
        Called as `progress(label, done, total)` in the thread that reads the results. An
        exception from it stops the work.
    security
        TLS settings for an address, by default those of Dask's configuration.
    priority, retries
        On a cluster: higher priorities start first, and a task that raises is run again.
    """
    threads = _cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    with ExitStack() as stack:
        if scheduler is None:
            run = partial(map_on_threads, threads=threads)
        else:
            from q3dist.execution.cluster import connect, map_on_cluster

            if isinstance(scheduler, str):
                scheduler = stack.enter_context(connect(scheduler, security))
            elif not hasattr(scheduler, "submit"):
                raise InputError(f"scheduler must be an address or a Client, not {scheduler!r}.")
            run = partial(map_on_cluster, client=scheduler, priority=priority, retries=retries)

        def map_blocks(
            function: Callable[[Task], Result], tasks: Sequence[Task], *, label: str
        ) -> Iterator[Result]:
            results = run(function, tasks)
            stack.callback(results.close)
            return results if progress is None else _reported(results, progress, label, len(tasks))

        yield map_blocks


def _reported(
    results: Iterator[Result], progress: Progress, label: str, total: int
) -> Iterator[Result]:
    progress(label, 0, total)
    for done, result in enumerate(results, 1):
        progress(label, done, total)
        yield result


def _cores() -> int:
    """The cores that this process may use, which a container or a batch system can limit."""
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)

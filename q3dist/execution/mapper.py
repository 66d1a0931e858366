"""Chooses what runs the blocks: this machine's threads, or a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from q3dist.errors import InputError, Setting, whole_number
from q3dist.execution.account import Account
from q3dist.execution.threads import map_on_threads, usable_cores
from q3dist.null.blocks import BlockMapper, Result, Task
from q3dist.options import Bundle, option

if TYPE_CHECKING:
    from distributed import Client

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
    account: Account | None = None,
) -> Iterator[BlockMapper]:
    """Yield a mapper for the options of `Execution`. Leaving the context stops unfinished work.

    A `distributed.Client` is left open. `progress` is called in the thread that reads the results,
    and an exception from it stops the work. An `account` is for a shared cluster.
    """
    threads = (
        usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    )
    with ExitStack() as stack:
        if scheduler is None:
            run = partial(map_on_threads, threads=threads)
        else:
            from q3dist.execution.cluster import connect, map_on_cluster

            if isinstance(scheduler, str):
                scheduler = stack.enter_context(connect(scheduler))
            elif not hasattr(scheduler, "submit"):
                raise InputError(
                    Setting("scheduler"), f" must be an address or a Client, not {scheduler!r}."
                )
            run = partial(map_on_cluster, client=scheduler, account=account)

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

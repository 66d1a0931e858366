"""How the statistics hand work to whatever runs it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_hook: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)


class BlockMapper(Protocol):
    """Applies a picklable, deterministic function to tasks and yields the results in order.

    Only a few results are held at once. `label` names the work for a progress display.
    """

    def __call__(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], *, label: str
    ) -> Iterator[Result]: ...


def map_in_turn(
    function: Callable[[Task], Result], tasks: Sequence[Task], *, label: str
) -> Iterator[Result]:
    """The mapper for code that already runs inside a task."""
    return map(function, tasks)


def checkpoint() -> None:
    """Call this between kernels, several times a second. It raises if the work should stop."""
    _hook.get()()


@contextmanager
def at_checkpoints(hook: Callable[[], None]) -> Iterator[None]:
    """Within this, the thread's checkpoints call `hook`."""
    earlier = _hook.set(hook)
    try:
        yield
    finally:
        _hook.reset(earlier)

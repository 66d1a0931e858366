"""What commands print: results on stdout, messages and progress on stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.segment import Segment, Segments

from q3dist.report.content import printable

_LONG_RUN, _FIRST_ESTIMATE = 60, 3  # seconds


def _harmless(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def show(renderable: RenderableType) -> None:
    """Print for people. Names from users' files are neither markup nor terminal commands."""
    console = Console(markup=False, emoji=False, highlight=False)
    pieces = console.render(renderable)
    console.print(Segments(Segment(_harmless(piece.text), piece.style) for piece in pieces))


def tell(message: str) -> None:
    """Print an error or a notice on stderr, without the characters that a terminal acts on."""
    print(_harmless(message), file=sys.stderr)


def show_json(result: dict[str, Any]) -> None:
    """Print strict JSON and nothing else."""
    print(json.dumps(result, allow_nan=False))


def duration(seconds: float) -> str:
    """A rough time, as people say it."""
    if seconds < 90:
        return f"{max(5 * round(seconds / 5), 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


class _Step:
    """The pace of one bar, measured from its first finished block, as that may have compiled."""

    def __init__(self, task: TaskID) -> None:
        self.task, self.announced = task, False
        self._first: tuple[float, int] | None = None

    def seconds_left(self, done: int, total: int) -> float | None:
        now = time.monotonic()
        if self._first is None or done < self._first[1]:
            self._first = (now, done) if done else None
            return None
        elapsed, finished = now - self._first[0], done - self._first[1]
        if elapsed < _FIRST_ESTIMATE or not finished:
            return None
        return (total - done) * elapsed / finished


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `progress(label, done, total)` callback that draws on a terminal's stderr.

    A step that will take over a minute is announced in a line of text, also without a terminal.
    """
    console = Console(stderr=True)
    steps: dict[str, _Step] = {}
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as display:

        def advance(label: str, done: int, total: int) -> None:
            if label not in steps:
                steps[label] = _Step(display.add_task(printable(label), left=""))
            step = steps[label]
            seconds = step.seconds_left(done, total)
            if seconds and seconds > _LONG_RUN and not step.announced:
                step.announced = True
                tell(f"{label}: this will take about {duration(seconds)}. Ctrl+C stops it.")
            left = f"about {duration(seconds)} left" if seconds else ""
            display.update(step.task, completed=done, total=total, visible=done < total, left=left)

        yield advance

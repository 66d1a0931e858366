"""The limit on an upload's computing: time really spent, whatever the analysis spends it on."""

import threading
import time
from collections.abc import Callable

from q3dist.errors import InputError, Setting

WATCH_SECONDS = 0.1
SAMPLE_SECONDS = 1.0  # of computing, and
SAMPLE_TASKS = 8  # of tasks, before a step's pace is trusted
MARGIN = 2  # a forecast refuses only work that is far over the limit


class Budget:
    """Counts this process's processor time, over all its threads."""

    def __init__(self, core_seconds: float) -> None:
        self.core_seconds = core_seconds
        self._first_task_ended = 0.0

    def refusal(self) -> InputError:
        return InputError(
            f"This needs more than the {self.core_seconds:g} seconds of computing that the server "
            "allows. Lower ",
            Setting("replicates"),
            ", or run q3dist on your own computer.",
        )

    def watch(self, stop: Callable[[InputError], None]) -> None:
        """Call `stop`, from a thread of its own, as soon as the time is used up."""

        def wait() -> None:
            while time.process_time() < self.core_seconds:
                time.sleep(WATCH_SECONDS)
            stop(self.refusal())

        threading.Thread(target=wait, daemon=True).start()

    def check_pace(self, done: int, total: int) -> None:
        """Refuse early if a step cannot end in time. Its first task may compile, and is skipped."""
        now = time.process_time()
        if done <= 1:
            self._first_task_ended = now
        spent = now - self._first_task_ended
        if done > SAMPLE_TASKS and spent > SAMPLE_SECONDS:
            forecast = spent / (done - 1) * (total - done)
            if forecast > MARGIN * (self.core_seconds - now):
                raise self.refusal()

"""The process that serves one upload: the body on stdin, lines of JSON on stdout."""

import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from typing import TextIO

from q3dist.errors import InputError
from q3dist.service.uploads.budget import Budget
from q3dist.service.uploads.messages import to_page

NICENESS = 10  # lookups come first


def _restrain(memory_megabytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    os.nice(NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would store the responses
    with suppress(ValueError, OSError):  # the system's own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (memory_megabytes * 10**6,) * 2)


def _take_over(stream: TextIO) -> TextIO:
    """A private copy of the stream. What libraries print may quote the file, and goes nowhere."""
    private = os.fdopen(os.dup(stream.fileno()), "w", buffering=1, newline="\n")
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return private


def main(task: str, core_seconds: str, memory_megabytes: str) -> None:
    _restrain(int(memory_megabytes))
    output, log = _take_over(sys.stdout), _take_over(sys.stderr)
    writing = threading.RLock()

    def emit(**event: object) -> None:
        with writing:
            print(json.dumps(event), file=output)

    def refuse(error: InputError) -> None:
        with writing:
            emit(status=422, detail=str(error), **to_page(error.message))
            os._exit(0)  # at once, whatever other threads are computing

    budget = Budget(float(core_seconds))
    budget.watch(refuse)
    try:
        from q3dist.service.uploads.submission import Submission

        submission = Submission.read(sys.stdin.buffer)
        if task == "columns":
            from q3dist.service.uploads.reading import describe

            emit(**describe(submission))
        else:
            from q3dist.service.uploads.reports import run

            run(task, submission, budget, emit)
        emit(finished=True)
    except InputError as error:
        refuse(error)
    except (MemoryError, BrokenPipeError):
        raise  # the server explains the one, and has gone in the other
    except Exception as error:
        # The place is logged, but not the message, which may quote a response.
        frames = "".join(traceback.format_tb(error.__traceback__))
        print(f"An upload failed with {type(error).__name__} at:\n{frames}", file=log)
        detail = "q3dist failed on this file. That is a fault in q3dist: tell whoever runs it here."
        emit(status=500, detail=detail)


if __name__ == "__main__":
    main(*sys.argv[1:])

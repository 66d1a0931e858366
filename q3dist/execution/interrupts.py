"""Makes Ctrl+C end a command promptly, even inside a kernel or the compiler.

Python raises KeyboardInterrupt only between the main thread's own instructions. But it writes the
signal's number to a socket at once, and a second thread that reads it can end the process.
"""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from threading import Thread
from types import FrameType

EXIT_CODE = 130
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it

grace_seconds = 1.0  # for the command to tidy up and end by itself


def run_interruptibly(command: Callable[[], None]) -> None:
    """Run the process's one command, in the main thread."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return command()  # a shell's background job ignores Ctrl+C
    was_interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGINT, interrupt)
    Thread(target=_end_after_interrupt, args=(reader, writer), daemon=True).start()
    try:
        return command()
    except BaseException:
        if was_interrupted:  # libraries turn a KeyboardInterrupt into errors of their own
            sys.exit(EXIT_CODE)
        raise


def _end_after_interrupt(reader: socket.socket, writer: socket.socket) -> None:
    with reader, writer:
        while signal.SIGINT not in reader.recv(64):
            pass
        time.sleep(grace_seconds)
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(EXIT_CODE)

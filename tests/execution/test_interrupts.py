"""Ctrl+C ends a command whose main thread never returns to Python."""

import os
import signal
import subprocess
import sys

import pytest

STUCK = """
import hashlib, signal
from q3dist.execution.interrupts import run_interruptibly

def command():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # like a kernel, it only releases the GIL

signal.signal(signal.SIGINT, signal.default_int_handler)
run_interruptibly(command)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_a_command_inside_a_kernel():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUCK], **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, b"")
        finally:
            process.kill()

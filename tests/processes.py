"""Starts and stops the real programs that the service's tests and benchmarks run against."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil
import pytest

PATIENCE = 240  # seconds; a first run compiles the kernels, perhaps on a busy machine


def missing(reason):
    """Skip for want of a program, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def until(condition, what="the condition", seconds=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}."
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Program:
    """A process with its output in a file. It can be killed and started again."""

    def __init__(self, command, log_file, environment=None, **options):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("Q3DIST_", "AWS_"))}
        self.environment = inherited | (environment or {})
        self.command, self.log_file, self.options = list(map(str, command)), log_file, options
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
                **self.options,
            )

    def log(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def wait_for(self, pattern):
        def found():
            assert self.process.poll() is None, self.log()
            return re.search(pattern, self.log())

        return until(found, f"{pattern!r} in {self.log_file}")

    def family(self):
        """The process and all its descendants."""
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                parent = psutil.Process(self.process.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        family = self.family()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()


class Server(Program):
    """`q3dist serve` on a free port of loopback, with settings as environment variables."""

    def __init__(self, folder, environment=None, entry=("-m", "q3dist"), **settings):
        settings = {"home": folder / "home", "port": 0, "precompile": False, **settings}
        self.home, self.token = settings["home"], settings.get("token")
        variables = {f"Q3DIST_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, *entry, "serve"]
        super().__init__(command, folder / "server.log", variables | (environment or {}))

    def start(self):
        super().start()
        self.url = self.wait_for(r"serving at (\S+) ")[1]
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False
        )

    def stop(self):
        self.http.close()
        super().stop()

    def submit(self, **job):
        response = self.http.post("/v1/jobs", json=job)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id):
        return self.http.get(f"/v1/jobs/{job_id}").raise_for_status().json()

    def wait_until_under_way(self, job_id):
        """Wait until a job has finished some of its tasks, but not all."""

        def under_way():
            job = self.job(job_id)
            assert job["status"] in ("queued", "running"), job["status"]
            return job["progress"] and job["progress"]["done"] > 0

        until(under_way, "the job's first tasks")

    def ended(self, job_id):
        """The job, once it has ended."""
        return until(
            lambda: (job := self.job(job_id))["status"] not in ("queued", "running") and job,
            "the job's end",
        )

"""The web page's uploads: each is one streamed request, served by a process of its own.

The body is piped to that process and its lines are piped back, so no response touches a disk, the
database or Dask, and no report has an address. A process can also be capped and killed, and does
not compete with lookups for the interpreter.
"""

import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, Process
from fastapi import APIRouter, FastAPI, Request
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

Task = Literal["columns", "analysis", "testlets", "remedies"]

SENDING_SECONDS = 300
READING_SECONDS = 60
HEARTBEAT_SECONDS = 3  # proxies drop a silent connection, and the page gives it up
SLOT_SECONDS = 1  # a cancelled upload takes a moment to give up its place
RETRY_SECONDS = 10

_LINES = [(b"content-type", b"application/x-ndjson"), (b"x-accel-buffering", b"no")]
_TOO_MUCH = "Use fewer replicates or a smaller file, or run q3dist on your own computer."


class UploadLimits(BaseSettings):
    """What one server grants to uploads. `Q3DIST_UPLOAD_SECONDS` sets `seconds`, and so on."""

    model_config = SettingsConfigDict(env_prefix="Q3DIST_UPLOAD_", env_ignore_empty=True)

    core_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    seconds: float = Field(default=1800, gt=0, allow_inf_nan=False)
    memory_megabytes: int = Field(default=6000, ge=500)
    at_once: int = Field(default=2, ge=1)


class Refusal(Exception):
    def __init__(self, status: int, detail: str, **more: object) -> None:
        self.status, self.body = status, {"detail": detail, **more}


class Uploads:
    """A server's limits and free places. Reading has its own, so that analyses cannot block it."""

    def __init__(self, limits: UploadLimits) -> None:
        self.limits = limits
        self._reading, self._analyzing = (anyio.Semaphore(limits.at_once) for _ in range(2))

    @asynccontextmanager
    async def process(self, task: Task) -> AsyncIterator[Process]:
        """A new process for the task, killed on leaving."""
        places = self._reading if task == "columns" else self._analyzing
        try:
            with anyio.fail_after(SLOT_SECONDS):
                await places.acquire()
        except TimeoutError:
            raise Refusal(429, "The server is busy with other files. Try again shortly.") from None
        try:
            command = [sys.executable, "-P", "-m", "q3dist.service.uploads.process", task]
            command += [str(self.limits.core_seconds), str(self.limits.memory_megabytes)]
            # BLAS reserves memory for every core, which would count against the cap.
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            process = await anyio.open_process(command, env=environment, stderr=None)
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                with anyio.CancelScope(shield=True):
                    await process.aclose()
        finally:
            places.release()


class Relay(Response):
    """Runs the task while it answers. The process's first line decides the status."""

    def __init__(self, request: Request, task: Task) -> None:
        super().__init__()
        self.request, self.task = request, task
        self.uploads: Uploads = request.app.state.uploads
        self.has_started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with self.uploads.process(self.task) as process:
                assert process.stdin is not None
                await self._feed(process.stdin)
                await self._follow(process, receive, send)
        except ClientDisconnect:
            return
        except Refusal as refusal:
            body = refusal.body
            if not self.has_started:
                headers = {"Retry-After": str(RETRY_SECONDS)} if refusal.status == 429 else None
                await JSONResponse(body, refusal.status, headers)(scope, receive, send)
                return
            await self._send(send, f"\n{json.dumps(body)}\n".encode())
        await send({"type": "http.response.body"})

    async def _feed(self, stdin: ByteSendStream) -> None:
        with anyio.move_on_after(SENDING_SECONDS) as timer:
            async for chunk in self.request.stream():  # the guards limit its size
                with suppress(anyio.BrokenResourceError):  # its output says why it has ended
                    await stdin.send(chunk)
        await stdin.aclose()
        if timer.cancelled_caught:
            raise Refusal(408, "The file took too long to arrive. Check your connection.")

    async def _follow(self, process: Process, receive: Receive, send: Send) -> None:
        """Relay the output until the process ends, the time is up or the client leaves."""
        assert process.stdout is not None
        seconds = self.uploads.limits.seconds
        seconds = min(seconds, READING_SECONDS) if self.task == "columns" else seconds
        outcome: Exception | None = ClientDisconnect()

        async def stop_on_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        async with anyio.create_task_group() as group:
            group.start_soon(stop_on_disconnect)
            try:
                with anyio.fail_after(seconds):
                    await self._relay(process.stdout, send)
                    failed = await process.wait() or not self.has_started
                stopped = f"The work stopped, probably at the server's memory limit. {_TOO_MUCH}"
                outcome = Refusal(422, stopped) if failed else None
            except TimeoutError:
                outcome = Refusal(422, f"This took over the limit of {seconds:g} s. {_TOO_MUCH}")
            except Refusal as refusal:
                outcome = refusal
            group.cancel_scope.cancel()
        if outcome:
            raise outcome

    async def _relay(self, stdout: ByteReceiveStream, send: Send) -> None:
        head = b""
        while b"\n" not in head:
            if not (chunk := await anext(stdout, b"")):
                return
            head += chunk
        if "detail" in (first := json.loads(head.partition(b"\n")[0])):
            raise Refusal(**first)
        await send({"type": "http.response.start", "status": 200, "headers": list(_LINES)})
        self.has_started = True
        chunk = head
        while chunk:
            await self._send(send, chunk)
            with anyio.move_on_after(HEARTBEAT_SECONDS if chunk.endswith(b"\n") else None):
                chunk = b"\n"  # an empty line, unless the process speaks in time
                chunk = await anext(stdout, b"")

    @staticmethod
    async def _send(send: Send, chunk: bytes) -> None:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.uploads = Uploads(UploadLimits())
    yield


router = APIRouter(lifespan=_lifespan)


@router.post("/v1/uploads/{task}")
async def upload(request: Request, task: Task) -> Response:
    """The body is a line of JSON choices, then the files. The answer is lines of JSON."""
    return Relay(request, task)

"""Runs the application on uvicorn."""

import errno
import logging
import os
import socket
import sys
import webbrowser
from threading import Thread

import uvicorn

from q3dist.errors import InputError
from q3dist.service.addresses import is_loopback
from q3dist.service.app import create_app
from q3dist.service.settings import Settings


def serve(settings: Settings) -> None:
    """Serve until interrupted."""
    _start_log()
    with _listen(settings.host, settings.port) as listener:
        config = uvicorn.Config(
            create_app(settings),
            access_log=False,  # paths hold the ids of jobs and reports, which are secrets
            log_config=None,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=1,
            ssl_certfile=settings.https_cert,
            ssl_keyfile=settings.https_key,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(f"Cannot use the HTTPS certificate: {error}") from error
        scheme = "https" if settings.https_cert else "http"
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"{scheme}://{host}:{listener.getsockname()[1]}{settings.root_path}"
        print(f"q3dist is serving at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if settings.browser and is_loopback(settings.host) and _has_a_viewer():
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(config).run([listener])


def _has_a_viewer() -> bool:
    """Whether a person started this at a desktop. Without one, a text browser would take over."""
    displays = (os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    has_desktop = sys.platform in ("win32", "darwin") or any(displays)
    return has_desktop and os.isatty(0) and os.isatty(2)


def _start_log() -> None:
    """q3dist's own notes, and the libraries' warnings, on stderr."""
    handler = logging.StreamHandler()
    handler.addFilter(
        lambda note: note.levelno >= logging.WARNING or note.name.startswith("q3dist")
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.getLogger("q3dist").setLevel(logging.INFO)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"Cannot serve on {host}, port {port}: {cause}.") from error
    # asyncio turns off Nagle's delay, 40 ms an answer, only where the protocol is named.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())

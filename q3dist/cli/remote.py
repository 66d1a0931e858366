"""`--server`: a command's work, done by a service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import q3dist


@contextmanager
def calls(server: str | None) -> Iterator[Any]:
    """Yield `q3dist`, or a client with the same calls."""
    if server is None:
        yield q3dist
        return

    with q3dist.Client(server) as client:
        yield client

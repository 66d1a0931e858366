"""Where a file's bytes come from, and how large it may be."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from q3dist.errors import InputError
from q3dist.limits import MAX_CELLS, MAX_PERSONS

MAX_FILE_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000  # items and all others
HEAD_ROWS = 200  # the header is looked for among so many rows


@dataclass(frozen=True)
class Upload:
    """A file held in memory. It is never written to disk, and `name` is only a label."""

    name: str
    content: bytes = field(repr=False)


Source: TypeAlias = str | os.PathLike[str] | Upload


def path_of(source: str | os.PathLike[str]) -> Path:
    """The path with ~ expanded. `Path.expanduser` would raise on a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(source))  # noqa: PTH111


def load(source: Source) -> Upload:
    """The name and bytes of a path or an upload."""
    if not isinstance(source, Upload):
        path = path_of(source)
        try:
            _check_bytes(path.name, path.stat().st_size)
            with path.open("rb") as file:
                # A pipe has no size to check beforehand.
                source = Upload(path.name, file.read(-1 if path.is_file() else MAX_FILE_BYTES + 1))
        except InputError:
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"Cannot read {path}: {cause}.") from error
    _check_bytes(source.name, len(source.content))
    if not source.content:
        raise InputError(f"{source.name} is empty.")
    return source


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6:,} MB.")


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    """Refuse a table that is too large. Call it before allocating."""
    for count, limit, what in (
        (rows, MAX_PERSONS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, max_cells, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} has {count:,} {what}; the limit is {limit:,}.")

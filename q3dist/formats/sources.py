"""Where a file's bytes come from, and how large it may be."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from q3dist.errors import InputError, Setting
from q3dist.limits import MAX_CELLS, MAX_PERSONS

MAX_FILE_BYTES = 1_000_000_000
MAX_LONG_ROWS = 50_000_000  # with one response a row
MAX_COLUMNS = 20_000  # items and all others
HEAD_ROWS = 200  # the header is looked for among so many rows


@dataclass(frozen=True)
class Upload:
    """A file held in memory. It is never written to disk, and `name` is only a label.

    `beside` holds the files that it may name, such as a control file's data. No others are read.
    """

    name: str
    content: bytes = field(repr=False)
    beside: tuple["Upload", ...] = ()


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


def named_beside(source: Source, name: str, named_by: str | Setting) -> Path | Upload:
    """The file that `source` names. For an upload it is never a path."""
    written = PureWindowsPath(name)  # takes either kind of slash
    wanted = written.name.casefold()
    if isinstance(source, Upload):
        for each in source.beside:
            if PureWindowsPath(each.name).name.casefold() == wanted:
                return each
        raise InputError(named_by, f" names the file {written.name}. Upload that file as well.")
    folder = path_of(source).parent
    with suppress(OSError, ValueError):
        # The file may come from another computer, whose folders and letter case differ.
        if not name.startswith(("\\\\", "//")) and (path := folder / written.as_posix()).is_file():
            return path
        for path in folder.iterdir():
            if path.name.casefold() == wanted:
                return path
    raise InputError(named_by, f" names the file {written.name}. Put it in the same folder.")


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6:,} MB.")


def check_shape(
    name: str, rows: int, columns: int, max_cells: int = MAX_CELLS, max_rows: int = MAX_PERSONS
) -> None:
    """Refuse a table that is too large. Call it before allocating."""
    for count, limit, what in (
        (rows, max_rows, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, max_cells, "cells"),
    ):
        if count > limit:
            fault = f"{name} has {count:,} {what}; the limit is {limit:,}."
            hint = " With one response a row, more are allowed: give ", Setting("long"), "."
            raise InputError(fault, *(hint if limit == MAX_PERSONS else ()))

"""Which files q3dist wrote itself, so that a rerun may replace them.

A CSV file has no place for a mark, and a marked report may since have been edited. So q3dist keeps
a checksum of each file's name and content, in a list in its home folder.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from q3dist.home import home_folder

_MOST_BYTES = 2**21  # about 30,000 files


def _list() -> Path:
    return home_folder() / "saved-files.txt"


def checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        name = os.fsencode(path.name.casefold())
        return hashlib.file_digest(file, lambda: hashlib.sha256(name)).hexdigest().encode()


def is_own(path: Path) -> bool:
    """Whether q3dist wrote this file, and nobody has changed it since."""
    try:
        known = _list().read_bytes()
        return checksum(path) in known
    except OSError:
        return False


def remember(checksums: Iterable[bytes]) -> None:
    """If the list cannot be written, nothing is lost: a rerun then asks for `overwrite`."""
    with suppress(OSError):
        _list().parent.mkdir(parents=True, exist_ok=True)
        with _list().open("ab") as file:
            file.write(b"".join(each + b"\n" for each in checksums))
        if _list().stat().st_size > _MOST_BYTES:
            _list().write_bytes(_list().read_bytes()[-_MOST_BYTES // 2 :])

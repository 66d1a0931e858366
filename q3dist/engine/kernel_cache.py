"""Compiled kernels on disk, one checksummed file each.

Numba's own cache misses edits to a callee in another file, fails on a damaged file, and shares an
index that two processes can corrupt.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
import platformdirs
from numba.core import caching, compiler, serialize

_PACKAGE = Path(__file__).parents[1]
_IMPORTED = re.compile(rb"^from (q3dist[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 32


@cache
def _imports(source: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the package's files that it imports."""
    text = source.read_bytes()
    modules = [
        _PACKAGE.parent.joinpath(*module.decode().split("."), name.decode()).with_suffix(".py")
        for module, names in _IMPORTED.findall(text)
        for name in [b"", *re.findall(rb"\w+", names)]
    ]
    # Kernels use the engine, their own package and the limits.
    near = {_PACKAGE / "engine", source.parent} - {_PACKAGE}
    used = [x for x in modules if (x.parent in near or x.stem == "limits") and x.is_file()]
    return hashlib.sha256(text).digest(), used


@cache
def _source_digest(source: Path) -> str:
    """A digest of the file and of the kernels and constants that it imports, directly or not."""
    reached = [source]
    for file in reached:
        reached += [each for each in dict.fromkeys(_imports(file)[1]) if each not in reached]
    return hashlib.sha256(b"".join(_imports(file)[0] for file in reached)).hexdigest()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Where a file cannot be read or written, the kernel is compiled afresh."""

    def __init__(self, function: Callable[..., object], variant: str = "") -> None:
        self._function, self._variant = function, variant

    def _path(self, signature: Any, context: Any) -> Path:
        source = _source_digest(Path(self._function.__code__.co_filename))
        machine = numba.__version__, sys.version, context.codegen().magic_tuple()
        key = hashlib.sha256(
            f"{source} {self._variant} {signature} {machine}".encode()
        ).hexdigest()[:24]
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("q3dist")
        return Path(folder, f"{self._function.__name__}-{key}.kernel")

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self._variant:  # a part needs none of numba's library, which is slow to load
            context.refresh()
        with suppress(OSError):
            stored = self._path(signature, context).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.target_context)
        content = serialize.dumps(compiled._reduce())
        partial = path.with_suffix(f".{uuid4().hex[:8]}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(hashlib.sha256(content).digest() + content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

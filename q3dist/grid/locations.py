"""Zarr stores by path or URL, and the writing of small groups one whole file at a time."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import zarr
from zarr.abc.store import Store
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.core.buffer import Buffer
from zarr.core.sync import collect_aiterator, sync
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ZipStore

from q3dist.errors import InputError
from q3dist.execution.errors import Unavailable

Location: TypeAlias = str | PathLike[str]
Files: TypeAlias = dict[str, Buffer]  # what a MemoryStore holds

ROOT_FILE = "zarr.json"
CODECS = (BloscCodec(cname="zstd", clevel=5, shuffle="shuffle"), Crc32cCodec())
DAMAGE = (ValueError, RuntimeError, BadZipFile)  # what reading a damaged file raises


def open_store(location: Location, *, read_only: bool) -> Store:
    """The store in a folder, at an fsspec URL or, for reading, in a zip file."""
    text = fspath(location).removeprefix("file://")
    if "://" in text:
        try:
            return FsspecStore.from_url(text, read_only=read_only)
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {text}: {error}") from error
    path = Path(text).expanduser()
    if path.suffix.lower() != ".zip":
        return LocalStore(path, read_only=read_only)
    if not read_only:
        raise InputError(f"{path}: a zip file is read-only. Build in a folder, then publish it.")
    return sync(ZipStore.open(path, mode="r"))


@contextmanager
def reporting_access(location: Location) -> Iterator[None]:
    """Turn a refusal by the disk or the remote store into a message."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"Cannot use {fspath(location)}: {error}") from error


def consolidate(files: Files) -> Files:
    """List a group's arrays in its root file, where xarray looks for them first.

    The list cannot go stale: no store of ours gains an array later.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
        zarr.consolidate_metadata(MemoryStore(files))
    return files


def put_files(store: Store, files: Mapping[str, Buffer], prefix: str = "") -> None:
    """Write files in order. Each appears whole, so writers of the same files can overlap."""
    for key, content in files.items():
        sync(store.set(prefix + key, content))


def has_file(store: Store, key: str) -> bool:
    return sync(store.exists(key))


def top_level_names(store: Store) -> tuple[str, ...]:
    return collect_aiterator(store.list_dir(""))


def delete_folder(store: Store, prefix: str) -> None:
    sync(store.delete_dir(prefix))

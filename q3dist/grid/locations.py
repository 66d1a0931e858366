"""Zarr stores by path or URL, and the writing of small groups one whole file at a time."""

import asyncio
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from typing import TypeAlias
from urllib.parse import urlsplit
from zipfile import BadZipFile, ZipFile

import zarr
from zarr.abc.store import Store
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.core.buffer import Buffer, cpu
from zarr.core.sync import collect_aiterator, sync
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ZipStore

from q3dist.errors import InputError
from q3dist.execution.errors import Unavailable

Location: TypeAlias = str | PathLike[str]
Files: TypeAlias = dict[str, Buffer]  # what a MemoryStore holds

ROOT_FILE = "zarr.json"
CODECS = (BloscCodec(cname="zstd", clevel=5, shuffle="shuffle"), Crc32cCodec())
DAMAGE = (ValueError, RuntimeError, KeyError, TypeError, BadZipFile)  # of reading a damaged file
RENAME_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)  # seconds

_NETWORK_LIBRARIES = ("botocore", "aiobotocore", "aiohttp")  # their errors are not OSErrors
_S3_HINT = " Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."


class _Folder(LocalStore):
    """On Windows, a file cannot be replaced while a virus scanner or a reader has it open."""

    async def set(self, key: str, value: Buffer) -> None:
        for pause in RENAME_PAUSES:
            with suppress(PermissionError):
                return await super().set(key, value)
            await asyncio.sleep(pause)
        return await super().set(key, value)


def parse(location: Location) -> Path | str:
    """The path of a place on this machine, or the URL of any other."""
    text = fspath(location)
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(text[len("file://") :].removeprefix("localhost")))
    return text if "://" in text else Path(text).expanduser()


def is_zip(location: Location) -> bool:
    place = parse(location)
    return (urlsplit(place).path if isinstance(place, str) else place.name).lower().endswith(".zip")


def open_store(location: Location, *, read_only: bool) -> Store:
    """The store in a folder or, for reading, in a zip file. Either may be at an fsspec URL."""
    place = parse(location)
    if is_zip(location) and not read_only:
        raise InputError(f"{place}: a zip file is read-only. Build in a folder, then publish it.")
    if isinstance(place, Path):
        if is_zip(location):
            return sync(ZipStore.open(place, mode="r"))
        return _Folder(place, read_only=read_only)
    try:
        if is_zip(location):
            return _fetch_zip(place)
        return FsspecStore.from_url(place, read_only=read_only)
    except (ImportError, ValueError) as error:
        hint = " Install q3dist's `s3` extra." if "s3fs" in str(error) else ""
        raise InputError(f"Cannot open {place}: {error}.{hint}") from error


def _fetch_zip(url: str) -> Store:
    import fsspec

    system, path = fsspec.url_to_fs(url)
    with ZipFile(BytesIO(system.cat_file(path))) as archive:
        files: Files = {x: cpu.Buffer.from_bytes(archive.read(x)) for x in archive.namelist()}
    return MemoryStore(files, read_only=True)


def folder_and_name(file: Location) -> tuple[Store, str]:
    """A single file as a key of a store, which writes it whole or not at all."""
    if isinstance(place := parse(file), Path):
        return _Folder(place.resolve().parent), place.resolve().name
    folder, _, name = place.rpartition("/")
    return open_store(folder, read_only=False), name


@contextmanager
def reporting_access(location: Location) -> Iterator[None]:
    """Turn a refusal by the disk or the remote store into a message."""
    try:
        yield
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        if not (isinstance(error, OSError) or library in _NETWORK_LIBRARIES):
            raise
        name, cause = fspath(location), getattr(error, "strerror", None) or error
        hint = _S3_HINT if name.startswith("s3://") else ""
        raise Unavailable(f"Cannot use {name}: {str(cause).rstrip('.')}.{hint}") from error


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


def holds(store: Store, key: str, content: Buffer) -> bool:
    found = sync(store.get(key, cpu.buffer_prototype))
    return found is not None and found.to_bytes() == content.to_bytes()


def top_level_names(store: Store) -> list[str]:
    """An S3 console marks an empty folder with a file that has no name."""
    return [name for name in collect_aiterator(store.list_dir("")) if name]


def delete_folder(store: Store, prefix: str) -> None:
    sync(store.delete_dir(prefix))

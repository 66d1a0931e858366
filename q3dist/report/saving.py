"""Output paths: checking them before a computation, and writing them whole or not at all.

One rule holds for every output. An input is never replaced. Any other file is replaced only if
q3dist wrote it and it is unchanged, or if the user says `overwrite`.
"""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from q3dist.errors import InputError, Setting
from q3dist.report import own_files

PathLike = str | os.PathLike[str]
Content = bytes | Callable[[Path], object]


def real_path(path: PathLike) -> Path:
    """Where a path leads, through links and through folders that do not exist yet."""
    return Path(os.path.realpath(Path(path).expanduser()))


def check_file(
    path: PathLike,
    suffixes: Collection[str],
    inputs: Iterable[PathLike] = (),
    *,
    overwrite: bool = False,
) -> Path:
    """Return `path` if a file of one of these types may and can be written there."""
    target = real_path(path) if ".." in Path(path).parts else Path(path).expanduser()
    if any(_same_file(target, source) for source in inputs):
        raise InputError(f"{target} is an input, and would be overwritten. Choose another name.")
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {target}: the name must end in {' or '.join(suffixes)}.")
    with _explained(target):
        _check_replaceable(target, overwrite)
        folder = next(place for place in real_path(target).parents if place.exists())
        if not folder.is_dir():
            raise InputError(f"Cannot write {target}: {folder} is a file, not a folder.")
        # Only trying tells: os.access ignores Windows's permissions, and its rules for names.
        with _scratch_folder(folder) as scratch:
            (scratch / target.name).touch()
            return target


def write_files(contents: Mapping[Path, Content], *, overwrite: bool = False) -> list[Path]:
    """Write each file's bytes, or have its function fill a draft. Then replace all the targets."""
    drafts: dict[Path, Path] = {}
    with ExitStack() as scratch:
        for target, content in contents.items():
            with _explained(target):
                real = real_path(target)
                real.parent.mkdir(parents=True, exist_ok=True)
                draft = scratch.enter_context(_scratch_folder(real.parent)) / real.name
                draft.write_bytes(content) if isinstance(content, bytes) else content(draft)
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())  # a network drive says only now that it is full
                _check_replaceable(target, overwrite)
                drafts[target] = draft
        own_files.remember(map(own_files.checksum, drafts.values()))
        for target, draft in drafts.items():
            with _explained(target):
                if target.exists():
                    shutil.copymode(target, draft)  # a private file stays private
                draft.replace(real_path(target))
    return list(drafts)


def _same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return real_path(first).samefile(real_path(second))
    except (OSError, ValueError):  # an option's text need not be a path
        return False


def _check_replaceable(target: Path, overwrite: bool) -> None:
    real = real_path(target)
    try:
        size = real.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return
    if not real.is_file():
        raise InputError(
            f"Cannot write {target}: it is a {'folder' if real.is_dir() else 'device'}."
        )
    if size and not overwrite and not own_files.is_own(real):
        raise InputError(
            f"{target} exists, and q3dist did not write it or it was changed since. Choose another "
            "name, or replace it with ",
            Setting("overwrite", True),
            ".",
        )
    real.open("r+b").close()  # fails if it is read-only, or open in Excel or Word


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Not `tempfile`'s: on Windows its files stay owner-only, and a forbidden folder hangs it."""
    folder = parent / f".q3dist-{secrets.token_hex(4)}"
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = " Is it read-only, or open in another program?" * isinstance(error, PermissionError)
        raise InputError(f"Cannot write {target}: {error.strerror or error}.{hint}") from error

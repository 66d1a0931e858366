"""Output paths: checking them before a computation, and writing them whole or not at all."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from q3dist.errors import InputError, one_of

PathLike = str | os.PathLike[str]


def check_file(path: PathLike, suffixes: Iterable[str], inputs: Iterable[PathLike] = ()) -> Path:
    """Return `path` if a file of one of these types can be written there, over none of `inputs`."""
    target, suffixes = Path(path).expanduser(), list(suffixes)
    if any(_same_file(target, source) for source in inputs):
        raise InputError(f"{target} is an input, and would be overwritten. Choose another name.")
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {target}: the name must end in {' or '.join(suffixes)}.")
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise InputError(f"Cannot write {target}: it is a folder.")
    _check_writable(target, target.parent)
    return target


def check_folder(path: PathLike) -> Path:
    """Return `path` if it is a folder that can be written to, or can be made as one."""
    folder = Path(path).expanduser()
    _check_writable(folder, folder)
    return folder


def check_report_path(path: PathLike, inputs: Iterable[PathLike]) -> Path:
    return check_file(path, (".html", ".htm"), inputs)


def check_figure_paths(
    folder: PathLike, names: Iterable[str], figure_format: str, inputs: Sequence[PathLike]
) -> list[Path]:
    suffix = "." + one_of("figure_format", figure_format, ("svg", "png"))
    if Path(folder).suffix.lower() in (".svg", ".png", ".pdf", ".html", ".xlsx"):
        raise InputError(f"There are several figures: name a folder for them, not {folder}.")
    return [
        check_file(check_folder(folder) / f"{name}{suffix}", [suffix], inputs) for name in names
    ]


def _same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return Path(first).samefile(Path(second).expanduser())
    except OSError:
        return False


def _check_writable(target: Path, folder: Path) -> None:
    try:
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        locked = target.exists() and not os.access(target, os.W_OK)
    except OSError as error:
        raise _cannot_write(target, error) from error
    if not existing.is_dir():
        raise InputError(f"Cannot write {target}: {existing} is a file, not a folder.")
    if locked or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {target}: it is read-only.")


def _cannot_write(target: Path, error: OSError) -> InputError:
    hint = " Is it open in another program?" if isinstance(error, PermissionError) else ""
    return InputError(f"Cannot write {target}: {error.strerror or error}.{hint}")


def write_files(writers: Mapping[Path, Callable[[Path], object]]) -> list[Path]:
    """Have each writer fill a draft. Only when all have done so are the targets replaced."""
    drafts: dict[Path, Path] = {}
    try:
        with ExitStack() as scratch:
            for target, write in writers.items():
                folder = target.resolve().parent
                folder.mkdir(parents=True, exist_ok=True)
                hidden = scratch.enter_context(TemporaryDirectory(prefix=".q3dist-", dir=folder))
                drafts[target] = Path(hidden, target.name)
                write(drafts[target])
            for target, draft in drafts.items():
                if target.exists():
                    draft.chmod(target.stat().st_mode)  # a private file stays private
                draft.replace(target.resolve())
    except OSError as error:
        raise _cannot_write(target, error) from error
    return list(drafts)

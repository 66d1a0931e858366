"""What the page sends: its files, and the user's choices."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, BinaryIO, Final, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from q3dist.diagnostics.options import Inference
from q3dist.errors import InputError, Setting
from q3dist.formats.control_file import is_control_file
from q3dist.limits import MIN_ITEMS
from q3dist.method import Q3Method, Sampling
from q3dist.responses.options import ReadOptions
from q3dist.responses.reader import Preview, Upload, preview

MAX_FILES: Final = 10
HEAD_BYTES: Final = 65_536
COLUMN_OPTIONS: Final = ("group", "person")

# Items and their direction come as ticks. Where the work runs is not for a visitor to choose.
OPTIONS: Final = {
    each.name: each
    for bundle in (ReadOptions, Q3Method, Inference, Sampling)
    for each in bundle.options()
    if each.name not in ("items", "reverse")
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class FileEntry(_Strict):
    name: str = Field(max_length=300)
    size: int = Field(ge=0)


class Choices(_Strict):
    """The page's form. `ticks` says of a column whether it is an item, where the user did."""

    files: list[FileEntry] = Field(min_length=1, max_length=MAX_FILES)
    options: dict[str, str | bool | int | float] = {}
    ticks: dict[str, bool] = {}
    reverse: list[str] = []
    testlets: dict[str, list[str]] = {}  # never text, which could be taken for a path


@dataclass(frozen=True)
class Submission:
    choices: Choices
    file: Upload

    @classmethod
    def read(cls, body: BinaryIO) -> Self:
        """From a line of JSON followed by the files' bytes."""
        line, content = body.readline(), body.read()
        try:
            choices = Choices.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][0] if first["loc"] else "the first line"
            raise InputError(f"The request is wrong in {place}: {first['msg']}.") from None
        if unknown := choices.options.keys() - {*OPTIONS, *COLUMN_OPTIONS}:
            raise InputError(f"The page has no option {min(unknown)!r}.")
        if sum(entry.size for entry in choices.files) != len(content):
            raise InputError("The file did not arrive whole. Please choose it again.")
        files, start = [], 0
        for entry in choices.files:
            files.append(Upload(entry.name, content[start : (start := start + entry.size)]))
        return cls(choices, _main_file(files))

    def preview(self, **changes: Any) -> Preview:
        """The file as the form's fields read it, with these changes. The ticks play no part."""
        stated: dict[str, Any] = {**self.choices.options, **changes}
        aside = {name: stated.get(name) for name in COLUMN_OPTIONS}
        return preview(self.file, ReadOptions.take(stated), aside)

    @cached_property
    def as_recognized(self) -> Preview:
        return self.preview()

    def keywords(self) -> dict[str, Any]:
        """What the same user would give on the command line: `items` only if a tick differs."""
        stated: dict[str, Any] = dict(self.choices.options)
        ticks = self.choices.ticks
        columns = self.as_recognized.columns if ticks else ()
        chosen = [each.key for each in columns if ticks.get(each.key, each.is_item)]
        is_settled = any(each.needs_decision and each.key in ticks for each in columns)
        if is_settled or chosen != [each.key for each in columns if each.is_item]:
            if len(chosen) < MIN_ITEMS:
                raise InputError(f"Tick at least {MIN_ITEMS} columns as ", Setting("items"), ".")
            stated["items"] = chosen
        return stated | {"reverse": self.choices.reverse or None}


def _main_file(files: list[Upload]) -> Upload:
    """A control file, or else the largest, with the others beside it: its data, or a key."""

    def rank(file: Upload) -> tuple[bool, int]:
        return is_control_file(file.content[:HEAD_BYTES].decode("latin-1")), len(file.content)

    main = max(files, key=rank)
    return replace(main, beside=tuple(file for file in files if file is not main))

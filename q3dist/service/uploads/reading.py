"""An uploaded file, read as the user chose on the web page."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, BinaryIO, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from q3dist.errors import InputError, worded
from q3dist.limits import MIN_ITEMS
from q3dist.responses.model import Responses
from q3dist.responses.reader import ColumnReport, ReadOptions, Upload, inspect_columns, read
from q3dist.service.uploads.fields import on_page


class Choices(BaseModel):
    """The page's fields. `ticks` says of a column whether it is an item, where the user did."""

    model_config = ConfigDict(extra="allow", strict=True)
    __pydantic_extra__: dict[str, str | float | int | bool | None]  # the bundles' options

    name: str = Field("The file", max_length=300)
    ticks: dict[str, bool] = {}
    reverse: list[str] = []
    testlets: dict[str, list[str]] = {}  # never text, which could be taken for a path

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.__pydantic_extra__)


@dataclass(frozen=True)
class Submission:
    choices: Choices
    file: Upload

    @classmethod
    def read(cls, body: BinaryIO) -> Self:
        """From a line of JSON followed by the file's bytes."""
        line, content = body.readline(), body.read()
        try:
            choices = Choices.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][0] if first["loc"] else "the first line"
            raise InputError(f"The options are wrong in {place}: {first['msg']}.") from None
        return cls(choices, Upload(choices.name, content))

    @cached_property
    def columns(self) -> tuple[ColumnReport, ...]:
        return inspect_columns(self.file, ReadOptions.take(self.choices.options))

    def responses(self) -> Responses:
        """The ticked columns. With the recognized ticks, this is what `q3dist analyze` reads."""
        ticks = self.choices.ticks
        items = [each.name for each in self.columns if ticks.get(each.name, each.is_item)]
        recognized = [each.name for each in self.columns if each.is_item]
        is_own = items != recognized or any(each.needs_decision for each in self.columns)
        if is_own and len(items) < MIN_ITEMS:
            raise InputError(f"Tick at least {MIN_ITEMS} columns as items.")
        options = replace(
            ReadOptions.take(self.choices.options),
            items=items if is_own else None,
            reverse=[name for name in self.choices.reverse if name in items] or None,
        )
        found = read(self.file, options)
        return replace(found, warnings=tuple(worded(text, on_page) for text in found.warnings))

    def describe(self) -> dict[str, Any]:
        """The columns, with either what would be analyzed or the problem to solve first."""
        columns = [vars(column) for column in self.columns]
        try:
            found = self.responses()
        except InputError as error:
            marked = [setting.name for setting in error.settings]
            return {"columns": columns, "problem": error.worded(on_page), "marked": marked}
        scales = zip(found.items, found.lowest_codes, found.max_scores, strict=True)
        return {
            "columns": columns,
            "codes": {name: f"codes {low} to {low + top}" for name, low, top in scales},
            "persons": len(found.scores),
            "items": len(found.items),
            "notes": found.notes,
            "warnings": found.warnings,
        }

"""An uploaded file, read as the user chose on the web page."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, BinaryIO, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from q3dist.errors import InputError
from q3dist.limits import MIN_ITEMS
from q3dist.method import Sampling
from q3dist.responses.model import Responses
from q3dist.responses.reader import (
    ColumnReport,
    ReadOptions,
    Upload,
    inspect_columns,
    read,
)
from q3dist.service.uploads.wording import reworded


class Choices(BaseModel):
    """The page's fields. `ticks` says of a column whether it is an item, where the user did."""

    model_config = ConfigDict(extra="forbid", strict=True)

    name: str = Field("The file", max_length=300)
    ticks: dict[str, bool] = {}
    reverse: list[str] = []
    missing: str | None = None
    codes: str | None = None
    sheet: str | None = None
    header: bool | None = None
    testlets: dict[str, list[str]] = {}  # never text, which could be taken for a path
    residuals: str = "raw"
    extremes: str = "keep"
    alpha: float = 0.05
    replicates: int = Sampling.replicates
    seed: int = 0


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

    @property
    def _layout(self) -> ReadOptions:
        given = self.choices
        return ReadOptions(
            missing=given.missing, codes=given.codes, sheet=given.sheet, header=given.header
        )

    @cached_property
    def columns(self) -> tuple[ColumnReport, ...]:
        return inspect_columns(self.file, self._layout)

    def responses(self) -> Responses:
        """The ticked columns. With the recognized ticks, this is what `q3dist analyze` reads."""
        ticks = self.choices.ticks
        items = [each.name for each in self.columns if ticks.get(each.name, each.is_item)]
        recognized = [each.name for each in self.columns if each.is_item]
        is_own = items != recognized or any(each.needs_decision for each in self.columns)
        if is_own and len(items) < MIN_ITEMS:
            raise InputError(f"Tick at least {MIN_ITEMS} columns as items.")
        options = replace(
            self._layout,
            items=items if is_own else None,
            reverse=[name for name in self.choices.reverse if name in items] or None,
        )
        found = read(self.file, options)
        return replace(found, warnings=tuple(map(reworded, found.warnings)))

    def describe(self) -> dict[str, Any]:
        """The columns, with either what would be analyzed or the problem to solve first."""
        columns = [vars(column) for column in self.columns]
        try:
            found = self.responses()
        except InputError as error:
            return {"columns": columns, "problem": reworded(str(error))}
        scales = zip(found.items, found.lowest_codes, found.max_scores, strict=True)
        return {
            "columns": columns,
            "codes": {name: f"codes {low} to {low + top}" for name, low, top in scales},
            "persons": len(found.scores),
            "items": len(found.items),
            "notes": found.notes,
            "warnings": found.warnings,
        }

"""The reader's options, as Python values or as typed on a command line."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np

from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_number, to_text
from q3dist.formats.columns import TEXT, Column
from q3dist.limits import MAX_CATEGORIES
from q3dist.options import Bundle, option
from q3dist.responses.selection import Names, Selection, split_terms

MissingCodes: TypeAlias = str | float | Iterable[str | float]
CodeRange: TypeAlias = str | Sequence[int]
Codes: TypeAlias = CodeRange | Mapping[str, CodeRange]

_RANGE = re.compile(r"\s*([+-]?\d{1,9})\s*(?::|\.\.|-|\u2013|,|to)\s*([+-]?\d{1,9})\s*")


@dataclass(frozen=True)
class ReadOptions(Bundle):
    """How responses are read and scored."""

    heading: ClassVar[str] = "Reading the file"

    items: Selection | None = option(
        None,
        'The item columns: names, ranges or patterns, such as "A1:A4,B*".',
        default_text="recognized",
    )
    missing: MissingCodes | None = option(
        None, 'Codes that mean no answer, such as 9,99, besides empty cells, NA and ".".'
    )
    reverse: Selection | None = option(None, "Items to score the other way round, such as Q2,Q5.")
    codes: Codes | None = option(
        None,
        'The lowest and highest code, such as 1:5, or by item: "A*=0:1;B*=1:5".',
        default_text="as found",
    )
    sheet: str | int | None = option(
        None, "A workbook's sheet, by name or by number from 1.", default_text="the first"
    )
    header: bool | None = option(
        None, "Whether the file has a row of names.", typed_as=bool, default_text="recognized"
    )


@dataclass(frozen=True)
class Missing:
    """The user's own codes for a missing answer."""

    numbers: tuple[float, ...]
    texts: frozenset[str]

    @classmethod
    def parse(cls, missing: MissingCodes | None) -> "Missing":
        """From `9`, `[9, "skip"]` or `"9,skip"`."""
        if isinstance(missing, str):
            missing = split_terms(missing.replace(";", ","))
        given: Iterable[object] = missing if isinstance(missing, Iterable) else [missing]
        parsed = [(to_number(code), to_text(code)) for code in given]
        return cls(
            tuple(number for number, _ in parsed if number is not None and not math.isnan(number)),
            frozenset(text.casefold() for number, text in parsed if number is None),
        )

    def __str__(self) -> str:
        return ",".join([*map(to_text, self.numbers), *sorted(self.texts)])

    def plus(self, more: Iterable[str]) -> Setting:
        return Setting("missing", ",".join(filter(None, [str(self), *more])))

    def blank(self, column: Column) -> Column:
        """The column with these codes missing."""
        hit = np.isin(column.numbers, self.numbers)
        for position in np.flatnonzero(column.numbers == TEXT).tolist() if self.texts else ():
            hit[position] = to_text(column.cells[position]).casefold() in self.texts
        return (
            replace(column, numbers=np.where(hit, np.nan, column.numbers)) if hit.any() else column
        )


def parse_codes(codes: Codes | None, names: Names) -> dict[int, tuple[int, int]]:
    """Each column's declared lowest and highest code, from `"1:5"` or `"A*=0:1;B*=1:5"`."""
    if codes is None:
        return {}
    if isinstance(codes, str) and "=" in codes:
        parts = [part.rpartition("=") for part in codes.split(";") if part.strip()]
        codes = {items.strip() or "*": declared for items, _, declared in parts}
    if not isinstance(codes, Mapping):
        return dict.fromkeys(range(len(names.names)), _parse_range(codes))
    return {
        position: _parse_range(declared)
        for items, declared in codes.items()
        for position in names.select(items, "codes")
    }


def _parse_range(declared: CodeRange) -> tuple[int, int]:
    is_list = isinstance(declared, Iterable) and not isinstance(declared, str)
    ends = [to_text(end) for end in declared] if is_list else str(declared).split(",")
    if len(ends) > 2 and all(re.fullmatch(r"\s*-?\d{1,9}\s*", end) for end in ends):
        ends = [min(ends, key=int), max(ends, key=int)]  # every code was listed
    match = _RANGE.fullmatch(":".join(ends).replace("\u2212", "-"))
    if not match or not 0 < int(match[2]) - int(match[1]) < MAX_CATEGORIES:
        raise InputError(
            Setting("codes"),
            f" takes the lowest and the highest code, such as 1:5, for 2 to {MAX_CATEGORIES} "
            f"categories; not {declared!r}.",
        )
    return int(match[1]), int(match[2])

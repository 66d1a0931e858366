"""The reader's options, as Python values or as typed on a command line."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from q3dist.arrays import MISSING, Flags
from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_number, to_text, to_word
from q3dist.formats.columns import Column
from q3dist.formats.fixed_width import Positions
from q3dist.formats.sources import Source
from q3dist.limits import MAX_CATEGORIES
from q3dist.options import Bundle, option
from q3dist.responses.selection import Names, Selection, split_terms

MissingCodes: TypeAlias = str | float | Iterable[str | float]
CodeRange: TypeAlias = str | Sequence[int]
Codes: TypeAlias = CodeRange | Mapping[str, CodeRange]
KeySpec: TypeAlias = Source | int | Iterable[str | int] | Mapping[str, str | int]
Labels: TypeAlias = str | Sequence[str] | Sequence[Sequence[str]]
Rescore: TypeAlias = str | Sequence[int | None] | Mapping[str, str | Sequence[int | None]]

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
    key: KeySpec | None = option(
        None,
        "The right answer to each item, such as BADC or 2,1,4,3; or a file with them.",
        default_text="a row whose ID is KEY",
    )
    blanks: str | None = option(
        None,
        "How a blank is scored: as no answer, or as 0.",
        choices=("missing", "wrong"),
        default_text="missing",
    )
    labels: Labels | None = option(
        None,
        'Answers in words, lowest first, such as "Never,Sometimes,Often". Put | between scales.',
    )
    rescore: Rescore | None = option(
        None,
        'A new score for each category, such as 0,1,1,2, or by item: "Q1:Q4=0,1,1,2;Q7=0,0,1".',
    )
    long: Selection | None = option(
        None,
        "With one response a row: the person, item and response columns, such as id,item,resp.",
    )
    positions: Positions | None = option(
        None,
        "In fixed-width text, the places of the items and of other columns, such as id=1-8,9-28.",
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
    texts: tuple[str, ...]

    @classmethod
    def parse(cls, missing: MissingCodes | None) -> "Missing":
        """From `9`, `[9, "skip"]`, `"9,skip"` or `"9 99"`."""
        if isinstance(missing, str):
            is_numbers = all(
                to_number(term) is not None for term in re.findall(r"[^\s,;]+", missing)
            )
            missing = re.findall(r"[^\s,;]+", missing) if is_numbers else split_list(missing)
        given: Iterable[object] = missing if isinstance(missing, Iterable) else [missing]
        parsed = [(to_number(code), to_text(code)) for code in given]
        return cls(
            tuple(number for number, _ in parsed if number is not None and not math.isnan(number)),
            tuple(text for number, text in parsed if number is None),
        )

    def __str__(self) -> str:
        return self.plus([]).typed()

    def plus(self, more: Iterable[str]) -> Setting:
        """The option with these codes as well."""
        codes = list(dict.fromkeys([*map(to_text, self.numbers), *self.texts, *more]))
        return Setting("missing", Setting("missing", codes).typed())

    def marks(self, column: Column) -> Flags:
        """The cells that hold one of these codes."""
        hit = np.isin(column.numbers, self.numbers)
        if self.texts and (column.n_text or column.value_labels) and len(column.cells) < 1_000:
            hit |= np.isin(column.words, list(map(to_word, self.texts)))
        return hit

    def blank(self, column: Column) -> Column:
        """The column with these codes missing."""
        hit = self.marks(column)
        return (
            replace(column, numbers=np.where(hit, np.nan, column.numbers)) if hit.any() else column
        )


def split_list(text: str) -> list[str]:
    """Split at commas, or at semicolons if it has any: then an entry may hold a comma."""
    return split_terms(text, ";" if ";" in text else ",")


def _by_item(spec: object, names: Names, option: str) -> dict[int, Any]:
    """Each column's value, from one for all, a mapping, or text such as "A*=x;B*=y"."""
    if isinstance(spec, str) and "=" in spec:
        parts = [part.rpartition("=") for part in spec.split(";") if part.strip()]
        spec = {items.strip() or "*": value for items, _, value in parts}
    if not isinstance(spec, Mapping):
        return {} if spec is None else dict.fromkeys(range(len(names.names)), spec)
    return {i: value for items, value in spec.items() for i in names.select(items, option)}


def parse_codes(codes: Codes | None, names: Names) -> dict[int, tuple[int, int]]:
    """Each column's declared lowest and highest code."""
    return {position: _parse_range(x) for position, x in _by_item(codes, names, "codes").items()}


def parse_rescore(rescore: Rescore | None, names: Names) -> dict[int, tuple[int, ...]]:
    """Each column's new scores. A category marked NA becomes no answer."""
    return {i: _parse_scores(x) for i, x in _by_item(rescore, names, "rescore").items()}


def _parse_scores(given: object) -> tuple[int, ...]:
    if isinstance(given, str):  # 0112 is how RUMM and Winsteps write it
        given = list(given.strip()) if given.strip().isdecimal() else re.findall(r"[^\s,;]+", given)
    numbers = list(map(to_number, given)) if isinstance(given, Iterable) else []
    scores = {x for x in numbers if x is None or not math.isnan(x)}
    if not 2 <= len(scores) <= len(numbers) <= MAX_CATEGORIES or scores != set(range(len(scores))):
        raise InputError(
            Setting("rescore"),
            " takes a score for each category, lowest first, such as 0,1,1,2. The scores start at "
            f"0 and skip none; NA makes a category missing. Not {given!r}.",
        )
    return tuple(MISSING if x is None or math.isnan(x) else int(x) for x in numbers)


def parse_labels(labels: Labels | None) -> list[list[str]]:
    """The lists of labels, each lowest first."""
    if labels is None:
        return []
    given: Any = list(map(split_list, labels.split("|"))) if isinstance(labels, str) else labels
    given = list(given) if isinstance(given, Iterable) else [given]
    is_nested = all(isinstance(each, list | tuple) for each in given)
    scales = [list(map(to_text, scale)) for scale in (given if given and is_nested else [given])]
    for scale in scales:
        if not 2 <= len(set(map(to_word, scale)) - {""}) == len(scale) <= MAX_CATEGORIES:
            raise InputError(
                Setting("labels"),
                f" takes 2 to {MAX_CATEGORIES} different answers, lowest first; not {scale!r}.",
            )
    return scales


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

"""Text in which a value's place in the line says what it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags
from q3dist.errors import InputError, Setting
from q3dist.formats.columns import Column
from q3dist.formats.sources import MAX_COLUMNS, check_shape
from q3dist.formats.tables import Table, numbered_names
from q3dist.wording import excerpt, row_numbers

Positions = str | Sequence[str | int]

_FIELD = re.compile(r"(?:(.+?) *= *)?(\d{1,7})(?: *[-:\u2013] *(\d{1,7}))?(?: *x *([1-9]))?")
_ANSWER_CHARACTERS = set("0123456789ABCDEFabcdefxX.*-")
_DECIMALS = re.compile(r" *(-?\d+\.\d+( +|$))+")
_BLANK = ord(" ")
_MOST_TITLES = 5


@dataclass(frozen=True)
class Field:
    """Characters `start` to `stop` of a line, as in a slice. An item's has no name."""

    start: int
    stop: int
    name: str = ""


class Characters:
    """Lines as a matrix of characters, padded with blanks or cut to `width`."""

    def __init__(self, source: str, lines: Sequence[str], width: int | None = None) -> None:
        self.width = width = max(width or max(map(len, lines), default=0), 1)
        check_shape(source, len(lines), 1)
        if len(lines) * width > 500_000_000:
            raise InputError(
                f"{source} has {len(lines):,} lines of {width:,} characters: too many."
            )
        self._kind = "S" if all(map(str.isascii, lines)) else "U"
        padded = np.array(lines, dtype=f"{self._kind}{width}")
        self.codes = padded.view(np.uint8 if self._kind == "S" else np.uint32).reshape(-1, width)
        self.codes[self.codes == 0] = _BLANK

    def column(self, field: Field) -> Column:
        """Its cells keep their blanks."""
        block = np.ascontiguousarray(self.codes[:, field.start : field.stop])
        text = np.dtype(f"{self._kind}{field.stop - field.start}")
        index: NDArray[Any]
        if text.itemsize <= 2:  # counting is quicker than sorting
            numbers = block.view(f"u{text.itemsize}").ravel()
            is_used = np.bincount(numbers) > 0
            cells = np.flatnonzero(is_used).astype(numbers.dtype).view(text)
            index = (np.cumsum(is_used) - 1).astype(numbers.dtype).take(numbers)
        else:
            cells, index = np.unique(block.view(text).ravel(), return_inverse=True)
        return Column.of_cells(cells.astype(str).tolist(), index)

    def fields(self) -> list[Field]:
        """The stretches between the places that are blank in every line."""
        return _runs((self.codes != _BLANK).any(axis=0))


def _runs(flags: Flags) -> list[Field]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [Field(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def parse_positions(positions: Positions) -> list[Field]:
    """From "id=1-8,9-28,29-40x2": a named column, items of one character, and items of two."""
    fields = []
    for term in positions.replace(";", ",").split(",") if isinstance(positions, str) else positions:
        if match := _FIELD.fullmatch(str(term).strip()):
            start, stop, step = int(match[2]) - 1, int(match[3] or match[2]), int(match[4] or 1)
        if not match or not 0 <= start < stop or (stop - start) % step:
            raise InputError(
                Setting("positions"),
                " takes places in the line, from 1: 9-28 for items of one character, 9-48x2 for "
                f"items of two, and id=1-8 for another column; not {excerpt(str(term))}.",
            )
        if match[1]:
            fields.append(Field(start, stop, match[1]))
        else:
            fields += [Field(at, at + step) for at in range(start, stop, step)[: MAX_COLUMNS + 1]]
        check_shape("The list of positions", 1, len(fields))
    return fields


def table_of_fields(source: str, lines: list[str], positions: Positions) -> Table:
    """The items are named V1, V2 and so on."""
    fields = parse_positions(positions)
    items = [field for field in fields if not field.name]
    width, longest = max((field.stop for field in fields), default=0), max(map(len, lines))
    if not items or width > longest:
        fault = (
            f"reaches {width}, but no line is longer than {longest}." if items else "has no items."
        )
        raise InputError(Setting("positions"), f" {fault}")
    start = _count_titles(lines, items)
    characters, numbers = Characters(source, lines[start:], width), iter(numbered_names(len(items)))
    return Table(
        source,
        [field.name or next(numbers) for field in fields],
        [characters.column(field) for field in fields],
        range(start + 1, len(lines) + 1),
        has_header=False,
        aside={position for position, field in enumerate(fields) if field.name},
        notes=[f"Skipped as titles: {row_numbers(range(1, start + 1))}."] if start else [],
    )


def _count_titles(lines: list[str], items: list[Field]) -> int:
    """A title has letters in the items' places that no answer has."""
    shown = [{c for x in items for c in line[x.start : x.stop]} for line in lines[:200]]
    answers = set().union(*shown[_MOST_TITLES:], _ANSWER_CHARACTERS)
    foreign = [sum(map(str.isalpha, each - answers)) for each in shown[:_MOST_TITLES]]
    return max((number for number, n in enumerate(foreign, start=1) if n > 1), default=0)


def suggest_positions(lines: list[str]) -> str | None:
    """The positions of answers that stand side by side in these lines, if any do."""
    lines = [line for line in lines[_MOST_TITLES * (len(lines) > 20) :] if line.strip()]
    if len(lines) < 5:
        return None
    characters = Characters("The file", lines, min(max(map(len, lines)), MAX_COLUMNS))
    used = [set(map(chr, set(place))) - {" "} for place in characters.codes.T.tolist()]
    fields, terms, blocks = characters.fields(), [], []
    for field in fields:
        # An ID may touch the answers, but it has characters that they lack.
        answers = set().union(*used[(field.start + field.stop) // 2 : field.stop])
        foreign = [at for at in range(field.start, field.stop) if len(used[at] - answers) > 1]
        start = max(foreign, default=field.start - 1) + 1
        size, varying = field.stop - start, sum(len(x) > 1 for x in used[start : field.stop])
        is_long = size >= (5 if len(answers) <= 8 else 15)
        texts = [line[start : field.stop] for line in lines]
        runs = [len(run) for text in texts for run in text.split()]
        is_long &= sum(runs) >= 3 * len(runs) and not all(map(_DECIMALS.fullmatch, texts))
        if is_long and 2 * varying >= size and answers <= _ANSWER_CHARACTERS:
            tens, ones = (set().union(*used[at : field.stop : 2]) for at in (start, start + 1))
            is_double = size % 2 == 0 and tens <= {"0", "1"} and len(ones) > 3
            terms.append(f"{start + 1}-{field.stop}{'x2' * is_double}")
            blocks.append(Field(start, field.stop))
    if sum(block.stop - block.start for block in blocks) <= len(fields):
        return None
    if fields[0].start < blocks[0].start:
        terms.insert(0, f"id={fields[0].start + 1}-{min(fields[0].stop, blocks[0].start)}")
    return ",".join(terms)


def aligned_columns(source: str, lines: list[str]) -> list[Column] | None:
    """The columns of lines in which a blank stands for no answer. None if they do not line up."""
    characters = Characters(source, lines)
    columns = [characters.column(field) for field in characters.fields()]
    merged = re.compile(r"(?:^| )[\d.,-]+ +[\d.,-]+(?: |$)")
    if any(merged.search(cell) for column in columns for cell in column.cells):
        return None
    return columns

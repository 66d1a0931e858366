"""Columns chosen by names, ranges, patterns and positions."""

import csv
import difflib
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import groupby, islice
from numbers import Integral
from typing import TypeAlias

from q3dist.errors import InputError, subject
from q3dist.formats.cells import to_text
from q3dist.wording import excerpt, listing

Selection: TypeAlias = str | int | Iterable[str | int]

_RANGE_MARK = re.compile(r":|\.\.|[-\u2013]")
_SAFE_NAME = re.compile(r"""[^"$`\\!%,#]{1,40}""")


def split_terms(text: str, separator: str = ",") -> list[str]:
    """Split a list as typed. Double quotes protect a name with the separator in it."""
    try:
        rows = list(csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"Cannot read the list {excerpt(text)}.") from error
    return [term.strip() for row in rows for term in row if term.strip()]


class Names:
    """Finds columns among `names`. A name as written wins over any other reading of a term.

    The exception is "#3", which is always the third column.
    """

    def __init__(self, names: Sequence[str], noun: str = "column") -> None:
        self.names, self.noun = names, noun
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._exact.setdefault(name, []).append(position)
            self._folded.setdefault(_fold(name), []).append(position)

    def named(self, name: str) -> list[int]:
        """The positions with this name, in any letter case if none has it exactly."""
        return self._exact.get(name) or self._folded.get(_fold(name), [])

    def select(self, selection: Selection, option: str) -> list[int]:
        """The positions chosen, in the order given, with any repeats. `option` is for messages."""
        if isinstance(selection, str):
            terms: Iterable[object] = (
                [selection] if self.named(selection) else split_terms(selection)
            )
        else:
            terms = selection if isinstance(selection, Iterable) else [selection]
        return [position for term in terms for position in self._term(term, option)]

    def _term(self, term: object, option: str) -> list[int]:
        text = to_text(term)
        if text.startswith("#") and (found := self._numbered(text[1:])):
            return found
        if found := self.named(text):
            return found
        if isinstance(term, Integral) and not isinstance(term, bool):
            if 0 <= int(term) < len(self.names):
                return [int(term)]
        elif found := self._numbered(text) or self._range(text, option) or self._pattern(text):
            return found
        near = difflib.get_close_matches(text[:100], self.names, n=1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise InputError(
            subject(option),
            f": no {self.noun} matches {excerpt(text)}. {hint}"
            f"The {self.noun}s are {listing(self.names, 12)}.",
        )

    def _numbered(self, text: str) -> list[int]:
        text = text.removeprefix("#")
        is_number = text.isdecimal() and len(text) < 9
        return [int(text) - 1] if is_number and 1 <= int(text) <= len(self.names) else []

    def _range(self, text: str, option: str) -> list[int]:
        for mark in _RANGE_MARK.finditer(text):
            ends = text[: mark.start()].strip(), text[mark.end() :].strip()
            for find in (self.named, self._numbered):
                first, last = map(find, ends)
                if first and last:
                    if first[0] > last[-1]:
                        raise InputError(subject(option), f": {ends[1]} comes before {ends[0]}.")
                    return list(range(first[0], last[-1] + 1))
        return []

    def _pattern(self, text: str) -> list[int]:
        for fold in (str, _fold):
            pattern = fold(text)
            if found := [
                i for i, name in enumerate(self.names) if fnmatchcase(fold(name), pattern)
            ]:
                return found
        return []


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())


def as_terms(names: Sequence[str], positions: Sequence[int]) -> list[str]:
    """A term for each of these columns: by number where a name is unsafe in a shell, or shared."""
    finder = Names(names)
    if all(finder.named(names[i]) == [i] and _SAFE_NAME.fullmatch(names[i]) for i in positions):
        return [names[position] for position in positions]
    mark = "#" if any(name.isdecimal() for name in names) else ""
    return [f"{mark}{position + 1}" for position in positions]


def as_option(names: Sequence[str], positions: Sequence[int]) -> str:
    """The text that selects these columns, with ranges."""
    runs = [[i for _, i in run] for _, run in groupby(enumerate(positions), lambda x: x[1] - x[0])]
    ends = [run if len(run) < 3 else [run[0], run[-1]] for run in runs]
    terms = iter(as_terms(names, [position for each in ends for position in each]))
    return ",".join(
        (":" if len(run) > 2 else ",").join(islice(terms, len(each)))
        for run, each in zip(runs, ends, strict=True)
    )

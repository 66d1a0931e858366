"""A Winsteps control file with its data, scored as its keywords say."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from q3dist.arrays import Flags
from q3dist.errors import InputError
from q3dist.formats.cells import to_number
from q3dist.formats.columns import Column
from q3dist.formats.control_file import HONOURED, REFUSED, parse_control_file
from q3dist.formats.delimited import Delimited
from q3dist.formats.fixed_width import Characters, Field
from q3dist.formats.sources import Source, load, named_beside
from q3dist.formats.tables import Table
from q3dist.limits import MAX_ITEMS
from q3dist.wording import counted, excerpt, listing

_ENTRIES = re.compile(r"([+-]?)(\d{1,9})(?:-(\d{1,9}))?")
_PART_OF_LABEL = re.compile(r"\$?S?(\d{1,4})([WE])(\d{1,4})", re.IGNORECASE)
_PER_ITEM = re.compile(r"KEY\d+|IVALUE.")
_SWITCHED_OFF = {"", "N", "NO", "0", "FALSE"}
_LONGEST_NAME = 24  # a longer label is the item's wording


def table_of_control_file(file: Delimited, source: Source) -> Table:
    """`source` is where `file` came from, and so where the files that it names are."""
    return _Reader(file, source).table()


class _Reader:
    def __init__(self, file: Delimited, source: Source) -> None:
        self.name, self.source, self.lines = file.name, source, file.lines()
        self.control = parse_control_file(file.name, self.lines)
        self.values = {key: value for key, value in self.control.values.items() if value}
        self.paths: list[Path] = []
        refused = [
            k for k, v in self.values.items() if k in REFUSED and v.upper() not in _SWITCHED_OFF
        ]
        if set(self.values.get("MODELS", "").upper()) - {"R"}:
            refused.append("MODELS")
        if refused:
            raise self.refusal(
                listing(refused, 20, "=, "),
                "would change the data or the estimates in a way that q3dist cannot follow. "
                "Remove it, or save the scored responses from Winsteps with RFILE=.",
            )
        self.n_items = self.number("NI", None, MAX_ITEMS)
        self.width = self.number("XWIDE", 1, 9)
        self.codes = self.split("CODES") or [code.rjust(self.width) for code in "01"]
        self.keys = {
            int(keyword[3:]): self.split(keyword, self.n_items)
            for keyword in self.values
            if re.fullmatch(r"KEY\d+", keyword)
        }
        self.kinds, self.rescored = self.letters("IREFER"), self.letters("RESCORE")

    def refusal(self, keyword: str, fault: str) -> InputError:
        return InputError(f"{self.name}: {keyword}= {fault}")

    def number(self, keyword: str, default: int | None, most: int = 1_000_000) -> int:
        text = self.values.get(keyword, str(default or "")).strip()
        if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= most):
            raise self.refusal(
                keyword, f"must be a number from 1 to {most:,}, not {excerpt(text)}."
            )
        return int(text)

    def lines_of(self, keyword: str, name: str) -> list[str]:
        found = named_beside(self.source, name.strip(" \"'"), f"{self.name}: {keyword}=")
        self.paths += [found.resolve()] if isinstance(found, Path) else []
        return Delimited(load(found)).lines()

    def value(self, keyword: str) -> str:
        """With the lines of a list that is given as *file."""
        text = self.values.get(keyword, "")
        if not re.fullmatch(r"\*[^*]+\.[A-Za-z]\w+", text):
            return text
        lines = (line.partition(";")[0].strip() for line in self.lines_of(keyword, text[1:]))
        self.values[keyword] = "".join(f"{line}\n" for line in lines if line)
        return self.values[keyword]

    def split(self, keyword: str, count: int | None = None) -> list[str]:
        """The codes in a value, of XWIDE characters each."""
        text, width = self.value(keyword), self.width
        if "\n" in text:
            return [code.rjust(width) for code in self.by_item(keyword, " ")]
        codes = [text[at : at + width].ljust(width) for at in range(0, len(text), width)]
        if count is not None and len(codes) != count:
            raise self.refusal(keyword, f"has {counted(len(codes), 'code')}, but needs {count}.")
        return codes

    def letters(self, keyword: str) -> list[str]:
        """One character for each item, or none."""
        text = self.value(keyword).upper()
        if "\n" in text:
            return [letter.upper() for letter in self.by_item(keyword, "")]
        if len(text) <= 1:
            return list(text) * self.n_items
        if len(letters := list(text.replace(" ", ""))) != self.n_items:
            raise self.refusal(keyword, f"has {len(letters)} entries for {self.n_items} items.")
        return letters

    def by_item(self, keyword: str, default: str) -> list[str]:
        """From lines such as "3-7 A"."""
        found = np.full(self.n_items, default, dtype=object)
        for line in self.value(keyword).splitlines():
            entries, *value = line.split(maxsplit=1)
            found[self.entries(keyword, entries, self.n_items)] = "".join(value)
        return list(found)

    def entries(self, keyword: str, text: str, count: int) -> Flags:
        """The entries that a list such as "2, 5-9, +7" marks."""
        terms = re.sub(r"(?<=\d) *- *(?=\d)", "-", text).replace(",", " ").split()
        marked = np.full(count, text.lstrip().startswith("+"))
        for term in terms:
            if not (match := _ENTRIES.fullmatch(term)) or int(match[2]) < 1:
                raise self.refusal(keyword, f"takes entry numbers, not {excerpt(term)}.")
            marked[int(match[2]) - 1 : int(match[3] or match[2])] = match[1] != "+"
        return marked

    def table(self) -> Table:
        first = self.number("ITEM1", None) - 1
        end = first + self.n_items * self.width
        lines = self.data_lines()
        if (longest := max(map(len, lines), default=0)) <= first:
            raise self.refusal("ITEM1", f"is {first + 1}, but no line of data is that long.")
        fields = self.person_fields(first, longest)
        characters = Characters(self.name, lines, max(end, *(field.stop for field in fields)))
        table = Table(
            self.name,
            [field.name for field in fields],
            [characters.column(field) for field in fields],
            range(1, len(lines) + 1),
            aside=set(range(len(fields))),
            is_scored=True,
            paths=self.paths,
        )
        is_deleted = self.entries("IDELETE", self.value("IDELETE"), self.n_items)
        kept, (names, labels) = np.flatnonzero(~is_deleted).tolist(), self.item_names()
        for item in kept:
            start = first + item * self.width
            column = self.scored(item, characters.column(Field(start, start + self.width)))
            table.names.append(names[item])
            table.columns.append(replace(column, label=labels[item]))
        if (gone := self.entries("PDELETE", self.value("PDELETE"), len(lines))).any():
            table = table.take(np.flatnonzero(~gone))
            table.notes.append(f"Deleted by PDELETE=: {counted(int(gone.sum()), 'person')}.")
        if is_deleted.any():
            deleted = [names[item] for item in np.flatnonzero(is_deleted)]
            table.notes.append(f"Deleted by IDELETE=: {listing(deleted)}.")
        self.set_model(table, kept)
        table.notes += self.notes()
        return table

    def data_lines(self) -> list[str]:
        lines = self.lines[self.control.data_start :]
        if names := self.values.get("DATA"):
            lines = [line for name in names.split("+") for line in self.lines_of("DATA", name)]
        return [text for line in lines if (text := line.partition(";")[0]).strip()]

    def person_fields(self, first: int, longest: int) -> list[Field]:
        """The person's label, and the parts of it that have names, such as @SEX=$S9W1."""
        start = self.number("NAME1", 1) - 1
        to_end = first - start if start < first else min(30, max(longest - start, 1))
        fields = [Field(start, start + self.number("NAMELENGTH", to_end, 300), "Person")]
        for keyword, value in self.values.items():
            if keyword.startswith("@") and (part := _PART_OF_LABEL.fullmatch(value)):
                at, size = start + int(part[1]) - 1, int(part[3])
                stop = at + size if part[2] in "Ww" else start + size
                fields += [Field(at, stop, keyword[1:])] * (0 <= at < stop)
        return fields

    def item_names(self) -> tuple[list[str], list[str]]:
        """Short labels that all differ are the names; others stand beside I1, I2 and so on."""
        labels = self.control.labels
        if listed := self.value("ILFILE"):
            labels = listed.splitlines() if "\n" in listed else self.lines_of("ILFILE", listed)
        labels = [*map(str.strip, labels), *[""] * self.n_items][: self.n_items]
        if len(set(labels) - {""}) == self.n_items and max(map(len, labels)) <= _LONGEST_NAME:
            return labels, [""] * self.n_items
        return [f"I{number + 1}" for number in range(self.n_items)], labels

    def scored(self, item: int, column: Column) -> Column:
        scores = dict(zip(self.codes, self.scores(item), strict=True))
        other = _score(self.values.get("MISSCORE", "-1"))
        other = other if 0 <= other < 255 else math.nan  # 255 also means "not administered"
        numbers = np.array([scores.get(cell, other) for cell in column.cells])
        return Column(numbers, numbers, column.index)

    def scores(self, item: int) -> list[float]:
        """An item's score for each of the valid codes."""
        if self.keys:
            if self.kinds:
                raise self.refusal("IREFER", "cannot be followed together with a key.")
            if 1 in self.keys and (answer := self.keys[1][item]) not in self.codes:
                raise self.refusal(
                    "KEY1", f"has {answer!r} for item {item + 1}, but CODES= has not."
                )
            worth = dict(enumerate(map(_score, self.split("KEYSCR")), start=1))
            right = {key[item]: worth.get(n, n) for n, key in sorted(self.keys.items())}
            return [right.get(code, 0) for code in self.codes]
        keyword = "NEWSCORE" if not self.rescored or self.rescored[item] in "12" else ""
        if self.kinds and f"IVALUE{self.kinds[item]}" in self.values:
            keyword = f"IVALUE{self.kinds[item]}"
        codes = self.split(keyword, len(self.codes)) if keyword in self.values else self.codes
        return list(map(_score, codes))

    def set_model(self, table: Table, kept: list[int]) -> None:
        """Without ISGROUPS=, all items share their thresholds. An item marked 0 has its own."""
        letters = self.letters("ISGROUPS") or ["1"] * self.n_items
        groups: dict[object, list[int]] = {}
        for position, item in enumerate(kept, start=len(table.aside)):
            groups.setdefault(item if letters[item] == "0" else letters[item], []).append(position)
        sharing = 0
        for members in groups.values():
            used = np.unique(np.concatenate([table.columns[i].codes for i in members]))
            sharing += len(members) > 1 and len(used) > 2
            if self.values.get("STKEEP", "Y").upper() in _SWITCHED_OFF and len(used):
                for position in members:
                    column = table.columns[position]
                    closed = np.interp(column.numbers, used, used[0] + np.arange(len(used)))
                    table.columns[position] = Column(closed, closed, column.index)
        if sharing and len(groups) > 1:
            raise self.refusal(
                "ISGROUPS",
                "makes several groups of items, but q3dist fits one rating scale for all items or "
                "the partial credit model. For the latter, write ISGROUPS=0.",
            )
        if sharing or any(len(column.codes) > 2 for column in table.columns[len(table.aside) :]):
            table.model = "rating_scale" if sharing else "partial_credit"
            table.notes.append(
                f"The control file asks for the {table.model.replace('_', ' ')} model."
            )

    def notes(self) -> list[str]:
        scoring = [
            keyword
            for keyword in self.values
            if _PER_ITEM.fullmatch(keyword) or keyword in ("CODES", "NEWSCORE", "MISSCORE")
            if not (self.keys and keyword == "NEWSCORE")
        ]
        known = {*HONOURED, *REFUSED, *scoring, "TITLE"}
        unused = [keyword for keyword in self.values if keyword not in known and keyword[0] != "@"]
        other = self.values.get("MISSCORE", "-1").strip()
        fate = f"scored {other}" if 0 <= _score(other) < 255 else "missing"
        return [
            f"Scored as the control file says ({listing(scoring or ['CODES=01'], 20)}). An answer "
            f"outside the valid codes is {fate}.",
            *[f"Winsteps' own settings were not used: {listing(unused, 100)}."] * bool(unused),
        ]


def _score(code: str) -> float:
    number = to_number(code)
    return math.nan if number is None else number

"""Scores chosen options against a key: 1 for the right answer, 0 for another."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from q3dist.errors import Doubt, InputError, Message, Place, Setting
from q3dist.formats.cells import to_number, to_text, to_word
from q3dist.formats.columns import TEXT
from q3dist.formats.small_table import read_small_table
from q3dist.formats.sources import Upload, named_beside, path_of
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.options import KeySpec, Missing, split_list
from q3dist.responses.selection import Names, as_option
from q3dist.responses.strays import without_missing_codes
from q3dist.wording import counted, excerpt, listing

_KEY_LABEL = re.compile(
    r"\W*((answer|scoring)[ _]?)?key\W*|(correct|right)([ _]answers?)?|answers|solutions?"
    r"|lösung(en)?|schlüssel|clave|gabarito|corrigé|facit|fasit|sleutel|kunci( jawaban)?|ключ"
)
_FILE_NAME = re.compile(r"[^,;\n]*\.(csv|tsv|txt|dat|key|xlsx?|ods)", re.IGNORECASE)
_ROW = re.compile(r"row ?(\d{1,9})", re.IGNORECASE)


@dataclass(frozen=True)
class Key:
    """The right answers as written: in the items' order, or for the columns in `positions`."""

    answers: list[str]
    positions: list[int] | None = None


def find_key(table: Table, spec: KeySpec | None, data: object) -> tuple[Table, Key | None]:
    """The key that is given, or else that of a key row; and the table without that row."""
    row = _key_row(table)
    if isinstance(spec, str) and (match := _ROW.fullmatch(spec.strip())):
        if (number := int(match[1])) not in table.row_labels:
            raise InputError(Setting("key"), f": {table.source} has no answers in row {number}.")
        row, spec = table.row_labels.index(number), None
    key = None if spec is None else _parse(spec, table, data)
    if row is None:
        return table, key
    filled = [i for i, x in enumerate(table.columns) if not np.isnan(x.numbers[x.index[row]])]
    answers = {i: table.columns[i].text(row) for i in filled}
    use = "is the key" if key is None else "is a key, but the given one is used"
    table.notes.append(f"Row {table.row_labels[row]} {use}.")
    n_rows = len(table.row_labels)
    table = table.take(slice(1, None) if row == 0 else np.delete(np.arange(n_rows), row))
    answers = {
        i: x for i, x in answers.items() if table.columns[i].is_few_valued and not _is_label(x)
    }
    return table, key or Key(list(answers.values()), list(answers))


def _is_label(text: str) -> bool:
    return bool(_KEY_LABEL.fullmatch(text.casefold()))


def _key_row(table: Table) -> int | None:
    """The first or last row, if its ID says so. A person called Key has a first name too."""
    for row in (0, len(table.row_labels) - 1):
        own = [
            column.text(row)
            for column in table.columns
            if column.counts[column.index[row]] == 1
            and column.numbers[column.index[row]] == TEXT
            and not (column.is_few_valued and len(column.text(row)) == 1)
        ]
        own += [label] if isinstance(label := table.row_labels[row], str) else []
        if own and all(map(_is_label, own)):
            return row
    return None


def _parse(spec: KeySpec, table: Table, data: object) -> Key:
    if isinstance(spec, str) and _FILE_NAME.fullmatch(spec.strip()):
        is_upload = isinstance(data, Upload)
        spec = named_beside(data, spec.strip(), Setting("key")) if is_upload else Path(spec.strip())  # type: ignore[arg-type]
    if isinstance(spec, os.PathLike | Upload):
        table.paths += [] if isinstance(spec, Upload) else [path_of(spec).resolve()]
        return _of_rows([row.cells for row in read_small_table(spec)], Names(table.names))
    if hasattr(spec, "items"):  # a mapping or a Series
        pairs = dict(spec.items())
        if isinstance(spec, Mapping) or all(isinstance(name, str) for name in pairs):
            names = Names(table.names)
            named = {i: to_text(x) for name, x in pairs.items() for i in names.select(name, "key")}
            return Key(list(named.values()), list(named))
    if isinstance(spec, str) or not isinstance(spec, Iterable):
        return Key(_split(to_text(spec)))
    return Key([to_text(answer) for answer in spec])


def _split(text: str) -> list[str]:
    """From "BADC", "BADC ABCA", "B A D C" or "B,A,D,C"."""
    if "," in text or ";" in text:
        return split_list(text)
    terms = text.split()
    is_letters = len(terms) == 1 or all(re.fullmatch(r"[A-Ha-h]+|\d{3,}", term) for term in terms)
    return re.findall(r"[^|](?:\|.)*", "".join(terms)) if is_letters else terms


def _of_rows(rows: list[list[str]], names: Names) -> Key:
    """A file with the items' names beside or above their answers, or with the answers alone."""
    columns = [list(column) for column in zip(*rows, strict=True) if any(column)]
    for lines in (rows, columns):
        for at, line in enumerate(lines):
            hits = {i: found[0] for i, x in enumerate(line) if x and (found := names.named(x))}
            if len(set(hits.values())) >= max(3, len(hits)) and len(lines) > 1:
                others = lines[at + 1 :] + lines[:at]
                headed = [x for x in others if _is_label(x[0]) or x[0].casefold() == "answer"]
                answers = (headed or others)[0]
                named = {
                    hits[i]: answers[i] for i in hits if answers[i] and not _is_label(answers[i])
                }
                return Key(list(named.values()), list(named))
    cells = (
        [cell for cell in (rows[-1] if len(rows) < len(columns) else columns[-1]) if cell]
        if rows
        else []
    )
    is_headed = len(cells) > 1 and len(cells[0]) > 2 and len(cells[0]) != len(cells[1])
    cells = cells[is_headed:]
    return Key(_split(cells[0]) if len(cells) == 1 else cells)


def apply_key(
    table: Table, key: Key, candidates: Sequence[int], missing: Missing, blanks: str | None
) -> None:
    """Score the key's columns, which are among `candidates`."""
    positions = key.positions or _answer_columns(table, key, candidates)
    allowed = set(candidates)
    rights = {
        position: {to_word(option) for option in answer.split("|")}
        for position, answer in zip(positions, key.answers, strict=True)
        if position in allowed
    }
    _check_answers(table, rights, missing, blanks)
    _check_all_keyed(table, list(rights), candidates)
    for position, right in rights.items():
        column = table.columns[position]
        numbers = np.array(
            [word in right if word else np.nan for word in column.words], dtype=float
        )
        table.columns[position] = replace(column, numbers=numbers, value_labels={}, coding="key")


def _check_all_keyed(table: Table, keyed: list[int], candidates: Sequence[int]) -> None:
    """An item that the key forgot would have its options' numbers taken for scores."""
    options = {word for position in keyed for word in table.columns[position].word_counts}
    stems = {naming.stem(table.names[position]) for position in keyed} - {""}
    for position in sorted(set(candidates) - set(keyed)):
        name, column = table.names[position], table.columns[position]
        is_alike = naming.stem(name) in stems and column.is_few_valued
        if is_alike and len(column.codes) > 1 and options.issuperset(column.word_counts):
            raise InputError(
                f"The key has no answer for {name}. Give it one, or leave it out of ",
                Setting("items"),
                ".",
                place=Place(column=name),
            )


def _answer_columns(table: Table, key: Key, candidates: Sequence[int]) -> list[int]:
    """Narrow the candidates down, until they are as many as the answers."""
    columns, names = table.columns, table.names
    options = {to_word(option) for answer in key.answers for option in answer.split("|")}
    in_words = any(to_number(option) is None for option in options)
    tests: list[Callable[[int], bool]] = [
        lambda i: True,
        lambda i: columns[i].is_few_valued or not columns[i].n_filled,
        lambda i: (
            (2 * columns[i].n_text > columns[i].n_filled) == in_words or not columns[i].n_filled
        ),
        lambda i: not options.isdisjoint(columns[i].word_counts) or not columns[i].n_filled,
        lambda i: naming.is_numbered(names[i]),
        lambda i: columns[i].n_filled > 0,
    ]
    found = list(candidates)
    for test in tests:
        found = list(filter(test, found)) or found
        if len(found) == len(key.answers):
            return found
    raise InputError(
        Setting("key"),
        f" has {counted(len(key.answers), 'answer')}, but {table.source} has "
        f"{counted(len(found), 'column')} of answers ({listing(names[i] for i in found)}). "
        "Give one answer for each, or choose the columns with the option ",
        Setting("items"),
        ".",
    )


def _check_answers(
    table: Table, rights: dict[int, set[str]], missing: Missing, blanks: str | None
) -> None:
    """Refuse a key of another kind than the answers, and answers that are no option."""
    counts = {position: table.columns[position].word_counts for position in rights}
    seen: Counter[str] = sum(counts.values(), Counter())
    unseen = [i for i, right in rights.items() if counts[i] and right.isdisjoint(counts[i])]
    if unknown := [
        i for i in unseen if rights[i].isdisjoint(seen) or 2 * len(unseen) > len(rights)
    ]:
        raise InputError(
            Setting("key"),
            f" has {excerpt('|'.join(sorted(rights[unknown[0]])))} for {table.names[unknown[0]]}, "
            f"but the answers there are {listing(sorted(counts[unknown[0]]))}.",
        )
    if unseen:
        which = excerpt(as_option(table.names, unseen)).strip("'")
        table.warnings.append(f"Nobody gave the key's answer to {which}: check the key.")
    keyed = set().union(*rights.values())
    if blanks == "wrong" or any(len(option) > 1 for option in keyed):
        return
    if all(map(str.isdecimal, keyed)):
        numbers = np.array(sorted(float(word) for word in seen if re.fullmatch(r"-?\d+", word)))
        options = {to_text(x) for x in without_missing_codes(numbers).tolist() if 0 < x < 9}
    else:
        options = {*"abcdefgh"[: max(4, len(seen))], *"tfyn"}
    if strays := sorted(set(seen) - options - keyed):
        strays = [word.upper() for word in strays]
        raise Doubt(
            f"{table.source} has answers that are no option: {listing(map(excerpt, strays), 12)}.",
            fix=[missing.plus(strays)],
            otherwise=Message(
                "To score them and the blanks 0, add ", Setting("blanks", "wrong"), " instead."
            ),
        )

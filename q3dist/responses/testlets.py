"""Which items belong together: testlets and pairs, however the user states them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import PurePath
from typing import TypeAlias, TypeVar

from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_text
from q3dist.formats.sources import Source, Upload
from q3dist.responses.model import Responses
from q3dist.responses.selection import Names, Selection, split_terms
from q3dist.responses.testlet_files import read_testlet_file
from q3dist.wording import excerpt, listing

TestletSpec: TypeAlias = Mapping[str, Selection] | Source | int | Sequence[Selection]
PairSpec: TypeAlias = str | Iterable[Selection]
Members = TypeVar("Members")

_TESTLETS, _PAIRS = Setting("testlets"), Setting("pairs")
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".sav", ".dta")


def resolve_testlets(
    spec: TestletSpec, items: Responses | Sequence[str]
) -> dict[str, tuple[int, ...]]:
    """Find each testlet's items.

    Parameters
    ----------
    spec
        A mapping ``{name: items}``; a two-column file of items and testlets; a block size; or
        patterns as typed, ``"A*,B*"`` or ``"A=A1:A4;B=B1,B2"``. Text that names an existing file
        is read as that file: a server should pass its users' text to `parse_testlets` first.
    items
        The responses, or just their items' names. Only responses know of the constant and empty
        items that were left out, which may be named and keep their place in a block.

    Returns
    -------
    dict
        Positions among the items, rising, by testlet. Items may be in none. A testlet is left
        out if fewer than two of its items vary.
    """
    kept, names = _names(items)
    if isinstance(spec, str) and not _is_path(spec):
        spec = parse_testlets(spec)
    if isinstance(spec, str | os.PathLike | Upload):
        groups = read_testlet_file(spec, names)
    elif isinstance(spec, Integral) and not isinstance(spec, bool):
        groups = _blocks(int(spec), len(names.names))
    elif isinstance(spec, Iterable):
        named = spec.items() if isinstance(spec, Mapping) else _numbered(spec)
        groups = {}
        for key, members in named:
            _add(groups, name := to_text(key), names.select(members, f"Testlet {name}"))
    else:
        raise InputError(_TESTLETS, f" takes a file, a block size or name patterns, not {spec!r}.")
    _check_disjoint(groups, names.names)
    testlets = {
        name: tuple(sorted(kept[member] for member in members if member in kept))
        for name, members in groups.items()
    }
    testlets = {name: members for name, members in testlets.items() if len(members) > 1}
    if not testlets:
        raise InputError(_TESTLETS, " gives no testlet with at least 2 items that vary.")
    for name, members in testlets.items():
        if len(members) == len(kept):
            raise InputError(f"Testlet {name} holds every item, which leaves nothing to compare.")
    return testlets


def parse_testlets(text: str) -> int | dict[str, Selection]:
    """A block size or patterns as typed, as a spec. It never looks at the file system."""
    if re.fullmatch(r"\s*[+-]?\d{1,9}\s*", text):
        return int(text)
    # Commas part the testlets, unless something else does.
    if ";" in text:
        parts = [part.strip() for part in text.split(";") if part.strip()]
    elif "=" in text:
        parts = re.split(r",(?=[^,=]*=)", text)
    else:
        parts = split_terms(text)
    groups: dict[str, Selection] = {}
    for part in parts:
        name, _, members = (piece.strip() for piece in part.partition("="))
        if "=" not in part:
            name, members = part.strip("*?_-. ") or part, part
        _add(groups, name, members)
    return groups


def resolve_pairs(spec: PairSpec, items: Responses | Sequence[str]) -> list[tuple[int, ...]]:
    """Find pairs or larger sets of items: ``[("A1", "A2")]``, ``"A1+A2,B1+B2+B3"``, ``"A1,A2;B*"``.

    Returns their positions, rising within each, in the order given and without repeats.
    """
    kept, names = _names(items)
    if isinstance(spec, str):
        # Without another mark between the pairs, "A1,A2" is one pair.
        is_list = ";" not in spec and any(not names.named(term) for term in split_terms(spec))
        spec = split_terms(spec) if is_list else [x for x in spec.split(";") if x.strip()]
    elif not isinstance(spec, Iterable):
        raise InputError(_PAIRS, f" takes pairs of items, such as A1+A2,B1+B2, not {spec!r}.")
    pairs = []
    for pair in spec:
        members = names.select(_pair_ends(pair, names) if isinstance(pair, str) else pair, "pairs")
        if len(members) < 2 or len(set(members)) < len(members):
            problem = f": {excerpt(str(pair))} needs two or more different items, as in A1+A2."
            raise InputError(_PAIRS, problem)
        for member in members:
            if member not in kept:
                raise InputError(_PAIRS, f": {names.names[member]} does not vary and was left out.")
        pairs.append(tuple(sorted(kept[member] for member in members)))
    return list(dict.fromkeys(pairs))


def _pair_ends(text: str, names: Names) -> Selection:
    for mark in re.finditer(r"[+:,&~/ -]", text):
        ends = [text[: mark.start()].strip(), text[mark.end() :].strip()]
        if all(map(names.named, ends)):
            return ends
    return re.split(r"[+:,]", text)


def _names(items: Responses | Sequence[str]) -> tuple[dict[int, int], Names]:
    """All names that a spec may use, and where each of those kept is among the scores."""
    used = items.items if isinstance(items, Responses) else tuple(items)
    listed = (items.listed_items or used) if isinstance(items, Responses) else used
    place = {name: position for position, name in enumerate(used)}
    return {i: place[name] for i, name in enumerate(listed) if name in place}, Names(listed, "item")


def _is_path(text: str) -> bool:
    looks_like_file = PurePath(text).suffix.lower() in _FILE_SUFFIXES
    return not text.strip().isdecimal() and (looks_like_file or os.path.isfile(text))  # noqa: PTH113


def _numbered(groups: Iterable[Selection]) -> list[tuple[str, Selection]]:
    return [(f"T{number}", members) for number, members in enumerate(groups, start=1)]


def _add(groups: dict[str, Members], name: str, members: Members) -> None:
    if not name or name in groups:
        raise InputError(f"Testlet {name} is given twice." if name else "A testlet has no name.")
    groups[name] = members


def _blocks(size: int, n_items: int) -> dict[str, list[int]]:
    if size < 2 or n_items % size:
        sizes = [each for each in range(2, n_items) if n_items % each == 0]
        raise InputError(
            f"The {n_items} items do not divide into blocks of {size}. Give "
            f"{f'a size that fits ({listing(sizes)}), ' * bool(sizes)}name patterns or a file."
        )
    starts = range(0, n_items, size)
    return {f"T{start // size + 1}": list(range(start, start + size)) for start in starts}


def _check_disjoint(groups: Mapping[str, list[int]], items: Sequence[str]) -> None:
    owner: dict[int, str] = {}
    for name, members in groups.items():
        if not members:
            raise InputError(f"Testlet {name} has no items.")
        for member, times in Counter(members).items():
            if times > 1:
                raise InputError(f"Testlet {name} has item {items[member]} twice.")
            if owner.setdefault(member, name) != name:
                raise InputError(
                    f"Item {items[member]} is in two testlets, {owner[member]} and {name}."
                )

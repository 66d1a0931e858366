"""The methods that a grid measures, all on the same simulated data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Final, NamedTuple

from q3dist.errors import InputError
from q3dist.method import METHOD_OPTIONS, Q3Method

MAX_METHODS: Final = 40


class Entry(NamedTuple):
    """A method. With `against`, a published grid holds its difference from that method."""

    method: Q3Method
    against: Q3Method | None = None

    @classmethod
    def read(cls, given: object, shared: Mapping[str, Any]) -> "Entry":
        """From a program's name or a table of options, beside those that all entries share."""
        stated = _table(given)
        against = stated.pop("against", None)
        own = _method(stated, shared)
        return cls(own, None if against is None else _method(_table(against), shared))

    def to_dict(self) -> dict[str, Any]:
        return shortest(self.method) | ({"against": shortest(self.against)} if self.against else {})


def read_entries(listed: object, shared: Mapping[str, Any]) -> tuple[Entry, ...]:
    if not isinstance(listed, list | tuple) or not 0 < len(listed) <= MAX_METHODS:
        raise InputError(f"methods must be a list of 1 to {MAX_METHODS} programs or tables.")
    entries = tuple(Entry.read(each, shared) for each in listed)
    methods = [unnamed(each.method) for each in entries]
    for at, entry in enumerate(entries):
        if methods[at] in methods[:at]:
            raise InputError(f"The spec lists {label(entry.method)} twice.")
        if entry.against and unnamed(entry.against) in methods[at:]:
            raise InputError(f"List {label(entry.against)} before what is measured against it.")
    return entries


def chain(entries: Sequence[Entry], at: int) -> list[int]:
    """An entry, then the listed differences that it builds on. Their sum is what is published."""
    differences = {unnamed(each.method): at for at, each in enumerate(entries) if each.against}
    links = [at]
    while (against := entries[links[-1]].against) and unnamed(against) in differences:
        links.append(differences[unnamed(against)])
    return links


def shortest(method: Q3Method) -> dict[str, Any]:
    """The fewest options that give the method."""
    named = {"program": method.program} if method.program else {}
    usual = vars(Q3Method.of(**named))
    return named | {name: x for name, x in method.to_dict().items() if x != usual[name]}


def label(method: Q3Method) -> str:
    stated = shortest(method)
    return ", ".join([stated.pop("program", "default"), *(f"{k}={x}" for k, x in stated.items())])


def unnamed(method: Q3Method) -> Q3Method:
    return replace(method, program=None)


@lru_cache
def essence(method: Q3Method, is_dichotomous: bool) -> Q3Method:
    """One form for all methods that give complete data the same Q3."""
    free = ["program"]
    free += ["min_pair_n"] * (method.extremes == "keep")  # every pair has all n persons
    free += ["model", "empty_categories"] * is_dichotomous
    return replace(method, **{name: getattr(Q3Method, name) for name in free})


def _table(given: object) -> dict[str, Any]:
    if isinstance(given, str):
        return {"program": given}
    if not isinstance(given, Mapping):
        raise InputError(f"A method is a program's name or a table of options, not {given!r}.")
    return dict(given)


def _method(stated: dict[str, Any], shared: Mapping[str, Any]) -> Q3Method:
    if unknown := stated.keys() - METHOD_OPTIONS:
        known = ", ".join(METHOD_OPTIONS)
        raise InputError(f"A method has no key {min(unknown)!r}. It takes {known}.")
    return Q3Method.take({**shared, **stated})

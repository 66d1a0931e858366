"""Columns that say who a row is, or to which group it belongs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from q3dist.arrays import Flags, Ints
from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_number, to_text
from q3dist.responses.model import Responses

MOST_GROUPS = 20
Labels: TypeAlias = str | Iterable[object]  # a column's name, or one label a row


class Split(NamedTuple):
    """Rows by their label in the column `by`. `of_person` is -1 for those without one."""

    by: str
    labels: tuple[str, ...]
    of_person: Ints

    @classmethod
    def of_labels(cls, by: str, labels: Sequence[object]) -> "Split":
        """Letter case does not part labels. None and NaN are no label."""
        texts = [to_text(label) for label in labels]
        keys = [text.casefold() for text in texts]
        spelling = dict(sorted({each for each in zip(keys, texts, strict=True) if each[0]})[::-1])
        numbers = {key: number for number, key in enumerate(sorted(spelling))}
        of_person = np.array([numbers.get(key, -1) for key in keys])
        return cls(by, tuple(spelling[key] for key in numbers), of_person)


@dataclass(frozen=True)
class Background:
    """What is known of the rows besides their answers."""

    group: Split | None = None
    person: Split | None = None

    @classmethod
    def of(
        cls,
        responses: Responses,
        data: Any = None,
        group: Labels | None = None,
        person: Labels | None = None,
    ) -> Self:
        """Without `person`, a column that looks like a person's ID and repeats is taken for it."""
        if person is None and responses.repeated_ids:
            person = min(responses.repeated_ids, key=responses.repeated_ids.__getitem__)
        groups = None if group is None else _split("group", group, data, responses)
        if groups and not 2 <= len(groups.labels) <= MOST_GROUPS:
            raise InputError(
                Setting("group"),
                f" needs 2 to {MOST_GROUPS} different values, but {groups.by} has "
                f"{len(groups.labels):,}.",
            )
        return cls(groups, None if person is None else _split("person", person, data, responses))

    def of_rows(self, rows: Ints | Flags | slice) -> Self:
        """The same for some of the rows."""
        group, person = (
            split and split._replace(of_person=split.of_person[rows])
            for split in (self.group, self.person)
        )
        return replace(self, group=group, person=person)

    def one_row_each(self, seed: int) -> Ints | slice:
        """A random row of each person, for methods that need independent rows."""
        if (person_of := self.person_of) is None:
            return slice(None)
        order = np.random.default_rng(seed).permutation(len(person_of))
        return np.sort(order[np.unique(person_of[order], return_index=True)[1]])

    @property
    def person_of(self) -> Ints | None:
        """Each row's person, from 0. None unless someone has several rows."""
        if self.person is None:
            return None
        known = self.person.of_person
        own = np.where(known >= 0, known, -1 - np.arange(len(known)))
        persons, person_of = np.unique(own, return_inverse=True)
        return person_of if len(persons) < len(known) else None


def columns_aside(**options: Labels | None) -> dict[str, str]:
    """Those of the options that name a column, for the reader to keep out of the items."""
    return {option: name for option, name in options.items() if isinstance(name, str)}


def _split(option: str, given: Labels, data: Any, responses: Responses) -> Split:
    if isinstance(given, str):
        return Split.of_labels(given, responses.column(given))
    if not isinstance(given, Iterable):
        raise InputError(Setting(option), f" takes a column's name or labels, not {given!r}.")
    is_frame = hasattr(data, "iloc")
    if is_frame and hasattr(given, "iloc") and not data.index.equals(given.index):  # type: ignore[attr-defined]
        raise InputError(Setting(option), " and the data differ in their index. Align them first.")
    # As in a column: NaN and NA are missing, and 1.0 is 1.
    labels = [label if (number := to_number(label)) is None else number for label in given]
    if len(labels) == len(responses.scores) + responses.n_empty_rows > len(responses.scores):
        if is_frame and data.index.is_unique and responses.id_column is None:
            labels = [labels[at] for at in data.index.get_indexer(responses.rows)]
        elif isinstance(data, np.ndarray | list):
            labels = [labels[at] for at in np.array(responses.rows)]
    if len(labels) != len(responses.scores):
        raise InputError(
            Setting(option),
            f" has {len(labels):,} labels, but {len(responses.scores):,} persons have answers. "
            "Add it to the data as a column, and give its name.",
        )
    return Split.of_labels(option, labels)

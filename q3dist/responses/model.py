"""Validated responses: what every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, Scores, to_json_types
from q3dist.errors import InputError, Setting, worded
from q3dist.formats.columns import Cell, Column
from q3dist.responses.selection import Names
from q3dist.wording import listing


@dataclass(frozen=True)
class ReadingSummary:
    """Which columns and how many rows were used, and what was left out or recoded.

    `left_out` maps a column's name to the reason. `notes` say all of it in sentences.
    """

    source: str
    items: tuple[str, ...]
    n_rows: int
    n_persons: int
    n_empty_rows: int
    n_missing: int
    left_out: Mapping[str, str]
    lowest_codes: tuple[int, ...]
    reversed_items: tuple[str, ...]
    unused_codes: Mapping[str, tuple[int, ...]]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    path: Path | None = field(default=None, compare=False)
    further_paths: tuple[Path, ...] = field(default=(), compare=False)
    item_labels: Mapping[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The record in JSON's types."""
        record: dict[str, Any] = to_json_types(asdict(self))
        del record["path"], record["further_paths"]  # they mean nothing on another machine
        if not self.item_labels:
            del record["item_labels"]
        for name in ("notes", "warnings"):
            record[name] = [worded(text, Setting.on_command_line) for text in getattr(self, name)]
        return record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
        }
        fields["unused_codes"] = {name: tuple(x) for name, x in record["unused_codes"].items()}
        return cls(**fields)


@dataclass(frozen=True, eq=False)
class Responses:
    """Scores of persons on items, with a record of how they were read.

    Attributes
    ----------
    scores
        (persons, items), C-contiguous, from 0; -1 is missing. No row is empty, no item constant.
    max_scores
        Each item's highest possible score. Some scores up to it may be unused.
    rows
        Each person's identity in the source: an ID, an index label or a row number.
    notes, warnings
        Sentences on what was left out or recoded; and those that belong in the verdict.
    source
        The file's name, without its folder.
    lowest_codes
        Each item's lowest code in the source. Empty means 0 for all.
    reversed_items
        The items whose highest code is scored 0.
    unused_codes
        By item, the codes in its range that nobody chose.
    listed_items
        `items` together with the constant and empty ones, in order. Empty means `items`.
    left_out
        By name, why each other column is not among `items`.
    n_empty_rows
        The number of rows left out for having no answer.
    id_column
        The column that `rows` came from, if any.
    other_columns
        The columns that are not among `items`, for the rows kept. See `column`.
    path, further_paths
        The file that was read, and any key or data file, so that no output overwrites them.
    item_labels
        By name, the wording of the items that have one.
    repeated_ids
        For each column that looks like a person's ID, how many rows repeat an earlier row's.
    model
        "partial_credit" or "rating_scale", if the file asks for one.
    """

    scores: Scores
    items: tuple[str, ...]
    max_scores: Ints
    rows: Sequence[object] = field(repr=False)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    source: str = ""
    lowest_codes: tuple[int, ...] = ()
    reversed_items: tuple[str, ...] = ()
    unused_codes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    listed_items: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    n_empty_rows: int = 0
    id_column: str | None = None
    other_columns: Mapping[str, Column] = field(default_factory=dict, repr=False)
    path: Path | None = None
    further_paths: tuple[Path, ...] = ()
    item_labels: Mapping[str, str] = field(default_factory=dict)
    repeated_ids: Mapping[str, int] = field(default_factory=dict)
    model: str | None = None

    def summary(self) -> ReadingSummary:
        """The record of the reading, without any person's data."""
        return ReadingSummary(
            source=self.source,
            items=self.items,
            n_rows=len(self.scores) + self.n_empty_rows,
            n_persons=len(self.scores),
            n_empty_rows=self.n_empty_rows,
            n_missing=int(np.count_nonzero(self.scores == MISSING)),
            left_out=dict(self.left_out),
            lowest_codes=self.lowest_codes or (0,) * len(self.items),
            reversed_items=self.reversed_items,
            unused_codes=dict(self.unused_codes),
            notes=self.notes,
            warnings=self.warnings,
            path=self.path,
            further_paths=self.further_paths,
            item_labels=dict(self.item_labels),
        )

    def column(self, name: str) -> list[Cell]:
        """A column that is not an item, one value a person: a number, text, or None if missing."""
        others = list(self.other_columns)
        if len(found := Names(others).named(name)) == 1:
            return self.other_columns[others[found[0]]].labels()
        if Names(self.items).named(name):
            raise InputError(f"{name} was read as an item. Leave it out of ", Setting("items"), ".")
        hint = f"They are {listing(others, 20)}." if others else "There are none."
        raise InputError(f"{name!r} is not among the columns beside the items. {hint}")

    def original_codes(self) -> Floats:
        """(persons, items) as coded in the source, before any reversal. NaN is missing.

        An item that was keyed, labelled or rescored has its new codes.
        """
        flipped = np.array([item in self.reversed_items for item in self.items])
        scores = np.where(flipped, self.max_scores - self.scores, self.scores)
        return np.where(self.scores == MISSING, np.nan, scores + np.array(self.lowest_codes or 0))

"""Settles each column's role, from the user's choice or by screening."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from q3dist.arrays import Ints
from q3dist.errors import Setting
from q3dist.formats.columns import FEW_VALUES
from q3dist.formats.tables import Table
from q3dist.limits import MIN_ITEMS
from q3dist.responses import naming
from q3dist.responses.screening import ITEM, Finding, by_itself, compare, identifies, unvarying
from q3dist.responses.selection import as_option


@dataclass(frozen=True)
class Choice:
    """The roles of a table's columns.

    `listed` holds the items' positions in order, with the constant and empty items among them.
    `is_stated` says that they were given, not recognized.
    """

    table: Table
    findings: list[Finding]
    listed: list[int]
    declared: dict[int, tuple[int, int]]
    is_stated: bool

    @property
    def kept(self) -> list[int]:
        """The positions of the items that can be analyzed."""
        return [position for position in self.listed if self.findings[position].role == "item"]

    @property
    def others(self) -> list[int]:
        """The other columns, less those with neither a name nor a value."""
        return sorted(set(range(len(self.findings))) - set(self.kept) - spacers(self.table))

    def name(self, position: int) -> str:
        return self.table.names[position] or f"column {position + 1}"

    def other_names(self) -> dict[int, str]:
        """A name of its own for each other column: two columns of comments may share one."""
        times = Counter(self.table.names)
        return {
            i: f"{name} (column {i + 1})" if times[name := self.name(i)] > 1 else name
            for i in self.others
        }

    def describe(self, position: int) -> str:
        """A column's name with its finding."""
        return f"{self.name(position)} {self.findings[position].reason}"

    def without(self, positions: Collection[int]) -> list[Setting]:
        """The option that chooses the items less these columns, if enough are left."""
        chosen = [position for position in self.listed if position not in positions]
        return (
            [Setting("items", as_option(self.table.names, chosen))]
            if len(chosen) >= MIN_ITEMS
            else []
        )


def spacers(table: Table) -> set[int]:
    return {i for i, name in enumerate(table.names) if not (name or table.columns[i].n_filled)}


def choose(table: Table, stated: list[int] | None, declared: dict[int, tuple[int, int]]) -> Choice:
    """Find the items, or take those that are `stated` and remark on any that stand out."""
    positions = range(len(table.columns))
    other = Finding("other", "was not chosen")
    findings = [
        by_itself(table, position)
        if stated is None and position not in table.aside
        else identifies(table, position) or other
        for position in positions
    ]
    for position in stated or ():
        findings[position] = unvarying(table.columns[position]) or ITEM
    likely = [position for position in positions if findings[position] is ITEM]
    for position, finding in ({} if table.is_scored else compare(table, likely, declared)).items():
        if stated is None:
            findings[position] = finding
        elif finding.role == "undecided" or not table.is_array:
            findings[position] = Finding("item", finding.reason)
    listed = _listed(table, findings) if stated is None else stated
    return Choice(table, findings, listed, declared, stated is not None)


def _listed(table: Table, findings: list[Finding]) -> list[int]:
    """The items, and those unvarying columns whose name and value could be an item's.

    Marks the columns of a few words that are named like the items as undecided.
    """
    items = [position for position, finding in enumerate(findings) if finding.role == "item"]
    stems = Counter(naming.stem(table.names[position]) for position in items)
    is_numbered = 2 * sum(naming.is_numbered(table.names[i]) for i in items) > len(items)
    codes = {code for position in items for code in table.columns[position].codes[:100].tolist()}
    idle = []
    for position, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        role = findings[position].role
        if role == "unvarying" and name and codes.issuperset(column.codes.tolist()):
            is_named_so = naming.is_numbered(name) or not (
                is_numbered or naming.is_background(name)
            )
            idle += [position] * is_named_so
        elif role == "text" and table.has_header and naming.is_numbered(name):
            is_answer = column.is_few_valued and 2 * column.n_distinct <= column.n_filled
            if is_answer and stems[naming.stem(name)] >= 2:
                findings[position] = Finding("undecided", "is named like an item but holds text")
    return sorted(items + idle)


def repeated_ids(choice: Choice, rows: Ints) -> dict[int, int]:
    """For each column that looks like a person's ID, how many rows repeat an earlier one's."""
    found = {}
    for position in choice.others:
        column = choice.table.columns[position].take(rows)
        repeats = column.n_filled - column.n_distinct
        if repeats and column.n_distinct > FEW_VALUES:
            counts = column.counts[(column.counts > 0) & ~np.isnan(column.numbers)]
            # Whatever its name, a first column with the same few rows for most values is one.
            is_regular = 2 <= counts.max() <= 6 and np.mean(counts == counts.max()) > 0.6
            name = choice.table.names[position]
            is_first = position == 0 and not column.has_fractions
            if (
                naming.is_person(name)
                or position == choice.table.id_column
                or (is_first and is_regular)
            ):
                found[position] = repeats
    return found

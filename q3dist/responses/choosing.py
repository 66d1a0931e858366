"""Settles each column's role, from the user's choice or by screening."""

from collections import Counter
from dataclasses import dataclass

from q3dist.errors import Message, Setting
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.options import Missing, ReadOptions, parse_codes
from q3dist.responses.screening import ITEM, Finding, identifies, screen, unvarying
from q3dist.responses.selection import Names, as_option


@dataclass(frozen=True)
class Choice:
    """The roles of a table's columns.

    `listed` holds the items' positions in order, with the constant and empty items among them.
    `spacers` have neither a name nor a value, and go unmentioned.
    """

    table: Table
    findings: list[Finding]
    listed: list[int]
    spacers: set[int]
    declared: dict[int, tuple[int, int]]

    @property
    def kept(self) -> list[int]:
        """The positions of the items that can be analyzed."""
        return [position for position in self.listed if self.findings[position].role == "item"]

    def describe(self, position: int) -> str:
        """A column's name with its finding."""
        return f"{self.table.names[position]} {self.findings[position].reason}"

    def how_to_leave_out(self, positions: list[int]) -> str:
        """A sentence with the option that chooses the items, less these columns."""
        chosen = [position for position in self.listed if position not in positions]
        them = "them" if len(positions) > 1 else "it"
        option = Setting("items", as_option(self.table.names, chosen))
        return Message(f"To leave {them} out, add ", option, ".") if chosen else ""


def choose(table: Table, options: ReadOptions) -> Choice:
    """Find the items. Gives `table`'s unnamed columns a name."""
    spacers = {
        i for i, name in enumerate(table.names) if not name and not table.columns[i].n_filled
    }
    labels = [name or f"column {number}" for number, name in enumerate(table.names, start=1)]
    names = Names(labels)
    declared = parse_codes(options.codes, names)
    items = options.items
    if items is None and not table.is_array:
        findings = screen(table, declared)
        listed = _listed(table, findings, spacers)
    else:
        chosen = range(len(labels)) if items is None else names.select(items, "items")
        listed = [position for position in dict.fromkeys(chosen) if position not in spacers]
        other = Finding("other", "was not chosen")
        findings = [identifies(table, position) or other for position in range(len(labels))]
        for position in listed:
            findings[position] = unvarying(table.columns[position]) or ITEM
    times = Counter(labels[position] for position in set(range(len(labels))) - set(listed))
    table.names = [  # two columns of comments may share a name; two items may not
        f"{label} (column {position + 1})" if times[label] > 1 else label
        for position, label in enumerate(labels)
    ]
    return Choice(table, findings, listed, spacers, declared)


def _listed(table: Table, findings: list[Finding], spacers: set[int]) -> list[int]:
    """The items, and those unvarying columns whose name and value could be an item's."""
    items = [position for position, finding in enumerate(findings) if finding.role == "item"]
    family = naming.Family([table.names[position] for position in items])
    codes = {code for position in items for code in table.columns[position].codes[:100].tolist()}

    def is_idle_item(position: int) -> bool:
        name, column = table.names[position], table.columns[position]
        if findings[position].role != "unvarying" or position in spacers:
            return False
        is_named_so = (
            family.fits(name) and not naming.is_background(name) and not naming.is_id(name)
        )
        return is_named_so and codes.issuperset(column.codes.tolist())

    return sorted([*items, *filter(is_idle_item, range(len(findings)))])


def blank_missing(table: Table, missing: Missing) -> list[int]:
    """Apply the user's missing codes to every column; returns how many cells each lost."""
    before = table.columns
    if missing.numbers or missing.texts:
        table.columns = [missing.blank(column) for column in before]
    return [
        0 if old is new else old.n_filled - new.n_filled
        for old, new in zip(before, table.columns, strict=True)
    ]

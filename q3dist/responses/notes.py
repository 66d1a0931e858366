"""Sentences on what the reader left out, recoded or doubts. Each call gives none, one or a few."""

from collections.abc import Iterator, Sequence

from q3dist.arrays import Ints
from q3dist.errors import Message, Setting
from q3dist.formats.tables import Table
from q3dist.responses.choosing import Choice
from q3dist.responses.options import Missing
from q3dist.responses.scoring import Item
from q3dist.responses.selection import as_option
from q3dist.wording import counted, listing, row_numbers


def on_columns(choice: Choice, others: list[int]) -> Iterator[str]:
    """The columns that are not analyzed."""
    names = choice.table.names

    def with_reasons(positions: list[int]) -> str:
        """`id (an ID)`: each reason without its verb."""
        reasons = (choice.findings[position].reason.partition(" ")[2] for position in positions)
        return listing(
            (f"{names[i]} ({why})" for i, why in zip(positions, reasons, strict=True)), 12
        )

    unchosen = [position for position in others if choice.findings[position].role == "other"]
    idle = [position for position in choice.listed if choice.findings[position].role != "item"]
    if rest := sorted(set(others) - set(unchosen) - set(idle)):
        yield f"Left out: {with_reasons(rest)}."
    if unchosen:
        yield f"Not chosen as items: {listing(names[position] for position in unchosen)}."
    if idle:
        yield f"Left out {counted(len(idle), 'item')} without variation: {with_reasons(idle)}."


def on_empty_rows(table: Table, rows: Ints) -> Iterator[str]:
    """Rows are named by number only: notes get published, and an index may hold people's names."""
    if len(rows):
        labels = [table.row_labels[row] for row in rows.tolist()]
        which = f" ({row_numbers(labels, 5)})" if isinstance(table.row_labels, range) else ""
        yield f"Left out {counted(len(rows), 'empty row')}{which}."


def on_missing(missing: Missing, n_cells: int) -> Iterator[str]:
    """The user's own codes for no answer."""
    if missing.numbers or missing.texts:
        yield f"Read as missing: {missing} ({counted(n_cells, 'cell')})."


def on_recoding(items: Sequence[Item]) -> Iterator[str]:
    """Shifted codes, reversed items and unused categories."""
    for low in sorted({item.low for item in items} - {0}):
        shifted = [item.name for item in items if item.low == low]
        which = "" if len(shifted) == len(items) else f" of {listing(shifted)}"
        yield f"The codes{which} start at {low}, which is scored 0."
    if flipped := [item.name for item in items if item.is_reversed]:
        yield f"Reversed: {listing(flipped, len(flipped))}."
    holders: dict[str, list[str]] = {}
    for item in items:
        if codes := item.unused_codes():
            which = f"{'categories' if codes[1:] else 'category'} {listing(codes)}"
            holders.setdefault(which, []).append(item.name)
    if holders:
        unused = (f"{which} of {listing(names, 12)}" for which, names in holders.items())
        yield (
            f"Nobody chose {listing(unused, 12, '; or ')}. The other categories keep their "
            "scores, and an unused one gets no threshold."
        )


def on_unusual_items(choice: Choice) -> Iterator[str]:
    """The columns that were scored in spite of a doubt."""
    if unusual := [position for position in choice.kept if choice.findings[position].reason]:
        what = "items" if len(unusual) > 1 else "an item"
        described = listing(map(choice.describe, unusual), 6, "; ")
        yield Message(
            f"Scored, but perhaps not {what}: {described}. ", choice.how_to_leave_out(unusual)
        )


def on_direction(table: Table, against: list[int], already_reversed: set[int]) -> Iterator[str]:
    """The items that run against the rest."""
    if against:
        wanted = sorted(already_reversed.symmetric_difference(against))
        fix = Setting("reverse", as_option(table.names, wanted) or None)
        runs, are = ("runs", "is") if len(against) == 1 else ("run", "are")
        yield Message(
            f"{listing((table.names[position] for position in against), 12)} {runs} against the "
            f"other items and {are} probably reverse-keyed. If so, ",
            "use " if wanted else "leave out ",
            fix,
            ".",
        )

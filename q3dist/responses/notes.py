"""Sentences on what the reader left out, recoded or doubts. Each call gives none, one or a few."""

from collections.abc import Iterator, Sequence

import numpy as np

from q3dist.arrays import Ints
from q3dist.errors import Message, Setting
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.choosing import Choice
from q3dist.responses.options import Missing
from q3dist.responses.scoring import Item
from q3dist.responses.selection import as_option
from q3dist.wording import counted, listing, row_numbers

_COMMON = 20  # answers


def on_columns(choice: Choice) -> Iterator[str]:
    """The columns that are not analyzed."""
    names = choice.other_names()

    def with_reasons(positions: list[int]) -> str:
        """`id (an ID)`: each reason without its verb."""
        reasons = (choice.findings[position].reason.partition(" ")[2] for position in positions)
        return listing(
            (f"{names[i]} ({why})" for i, why in zip(positions, reasons, strict=True)), 12
        )

    unchosen = [
        position for position in names if choice.findings[position].reason == "was not chosen"
    ]
    idle = [position for position in choice.listed if choice.findings[position].role != "item"]
    if rest := sorted(set(names) - set(unchosen) - set(idle)):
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


def _which(names: list[str], items: Sequence[Item]) -> str:
    return "all items" if len(names) == len(items) else listing(names, 12)


def on_decoding(items: Sequence[Item], blanks: str | None) -> Iterator[str]:
    """How answers became codes."""
    coded: dict[str, list[str]] = {}
    for item in items:
        column = item.column
        how = {
            "key": "by the key: 1 for the right answer and 0 for another",
            "labels": f"from 0 by the labels {listing(column.value_labels.values(), 12, '; ')}",
            "points": "in steps of 1, whatever points they are worth: 0 or 5 is scored 0 or 1",
        }
        if column.coding:
            coded.setdefault(how[column.coding], []).append(item.name)
    for way, names in coded.items():
        yield f"Scored {_which(names, items)} {way}."
    if any(item.column.coding == "points" for item in items):
        yield Message("To keep the points as scores, declare ", Setting("codes"), ".")
    if blanks == "wrong":
        yield "A blank is scored 0, except in a row without any answer."
    elif any(item.column.coding == "key" for item in items):
        yield Message("A blank is no answer; to score it 0, use ", Setting("blanks", "wrong"), ".")


def on_gaps(choice: Choice, items: Sequence[Item]) -> Iterator[str]:
    """Items whose codes jump, between two that are common: points, rather than categories."""
    for position, item in zip(choice.kept, items, strict=True):
        column, codes = item.column, item.column.codes
        if item.new_scores or position in choice.declared or naming.n_merged(item.name) > 1:
            continue
        counts = np.array([column.count(column.numbers == code) for code in codes])
        is_gap = (np.diff(codes) > 1) & (np.minimum(counts[1:], counts[:-1]) >= _COMMON)
        if is_gap.any() and (len(codes) == 2 or codes[-1] - codes[0] > len(codes)):
            scores = ",".join(map(str, range(len(codes))))
            yield Message(
                f"{item.name} has only the codes {listing(map(int, codes))}, and is scored with "
                "the gaps. If these are points, use ",
                Setting("rescore", f"{as_option(choice.table.names, [position])}={scores}"),
                ".",
            )


def on_recoding(items: Sequence[Item]) -> Iterator[str]:
    """Shifted codes, reversed items and unused categories."""
    for low in sorted({item.low for item in items} - {0}):
        shifted = [item.name for item in items if item.low == low]
        which = "" if len(shifted) == len(items) else f" of {listing(shifted)}"
        yield f"The codes{which} start at {low}, which is scored 0."
    for scores in dict.fromkeys(item.new_scores for item in items if item.new_scores):
        which = _which([item.name for item in items if item.new_scores == scores], items)
        yield f"Rescored {which} as {','.join('NA' if x < 0 else str(x) for x in scores)}."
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
        cure = (
            Message(f" To leave {'them' if unusual[1:] else 'it'} out, add ", *fix, ".")
            if (fix := choice.without(unusual))
            else ""
        )
        yield Message(f"Scored, but perhaps not {what}: {described}.", cure)


def on_direction(table: Table, against: list[int], already_reversed: set[int]) -> Iterator[str]:
    """The items that run against the rest."""
    if against and all(table.columns[position].coding == "key" for position in against):
        names = listing((table.names[position] for position in against), 12)
        yield f"Those who do well otherwise tend to fail {names}: check the key."
    elif against:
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

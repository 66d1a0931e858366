"""Refuses a choice of items that cannot be scored, or could be misread, and says what to do.

A message opens with its source, which may be "The array".
"""

import numpy as np

from q3dist.arrays import Flags
from q3dist.errors import InputError, Message, Place, Setting, sentences
from q3dist.formats.cells import to_text
from q3dist.formats.columns import TEXT
from q3dist.limits import MAX_CATEGORIES, MAX_ITEMS, MIN_ITEMS
from q3dist.responses import naming
from q3dist.responses.choosing import Choice
from q3dist.responses.options import Missing
from q3dist.responses.selection import Names, as_option
from q3dist.responses.strays import find_strays, is_missing_code
from q3dist.wording import code_range, counted, excerpt, listing


def check_choice(choice: Choice) -> None:
    """Refuse duplicate names, and columns that need the user's decision."""
    table, names = choice.table, Names(choice.table.names)
    for position in choice.listed:
        if len(twins := names.named(table.names[position])) > 1:
            raise InputError(
                f"{table.source} has the duplicate name {table.names[position]} in its header row, "
                f"in columns {listing(twin + 1 for twin in twins)}. Give each column its own name."
            )
    if undecided := [i for i, finding in enumerate(choice.findings) if finding.role == "undecided"]:
        what, them = "a column that may not be an item", "it"
        if len(undecided) > 1:
            what, them = f"{len(undecided)} columns that may not be items", "them"
        everything = as_option(table.names, sorted([*choice.listed, *undecided]))
        raise _refusal(
            f"{table.source} has {what}: {listing(map(choice.describe, undecided), 12, '; ')}.",
            choice.how_to_leave_out(undecided),
            Message(f"To score {them} all the same, add ", Setting("items", everything), "."),
        )


def check_count(choice: Choice) -> None:
    """Refuse too few items, saying what became of the other columns, and too many."""
    table, kept = choice.table, choice.kept
    if len(kept) > MAX_ITEMS:
        raise InputError(
            f"{table.source} has {len(kept):,} items; the limit is {MAX_ITEMS:,}. "
            "Persons go in rows and items in columns."
        )
    if len(kept) >= MIN_ITEMS:
        return
    used = f" ({listing(table.names[position] for position in kept)})" if kept else ""
    others = [i for i in range(len(table.names)) if i not in kept and i not in choice.spacers]
    parts = [
        f"{table.source} has {counted(len(kept), 'usable item')}{used} in "
        f"{counted(len(table.row_labels), 'row')}. At least {MIN_ITEMS} items are needed."
    ]
    if others:
        parts.append(f"Not used: {listing(map(choice.describe, others), 6, '; ')}.")
    if any(choice.findings[position].role == "text" for position in others):
        parts.append("Answers must be whole-number codes, such as 0, 1, 2, not text.")
    raise _refusal(*parts, *table.warnings)


def check_cells(choice: Choice, missing: Missing) -> None:
    """Refuse text, fractions, and codes outside the scale, naming the first such cell."""
    table = choice.table

    def refuse(position: int, bad: Flags, problem: str) -> None:
        column = table.columns[position]
        if n_bad := column.count(bad):
            row = column.first_row(bad)
            more = f" (the column has {counted(n_bad, 'such cell')})" if n_bad > 1 else ""
            place = table.place(row, table.names[position])
            raise InputError(
                f"{table.source}, {place}: {excerpt(column.text(row))} {problem}{more}. ",
                Message(
                    "Correct it; or, if it means no answer, add ", missing.plus([column.text(row)])
                ),
                Message(
                    "; or, if the column is not an item, leave it out of ", Setting("items"), "."
                ),
                place=place,
            )

    for position in choice.listed:
        numbers = table.columns[position].numbers
        is_fraction = np.isfinite(numbers) & (numbers != np.round(numbers))
        refuse(position, numbers == TEXT, "is not a number")
        refuse(position, is_fraction, "is not a whole number")
        if position in choice.declared:
            low, high = choice.declared[position]
            outside = (numbers < low) | (numbers > high)
            refuse(position, outside, f"is outside the declared codes {code_range(low, high)}")
    _check_strays(choice, missing)


def check_categories(name: str, categories: int) -> None:
    """Refuse an item with too many categories."""
    if categories > MAX_CATEGORIES:
        raise InputError(
            f"Column {name} has {categories:,} categories; an item's limit is {MAX_CATEGORIES}. "
            "If it is not an item, leave it out of ",
            Setting("items"),
            ".",
            place=Place(column=name),
        )


def _check_strays(choice: Choice, missing: Missing) -> None:
    table = choice.table
    codes = {i: table.columns[i].codes for i in choice.kept if i not in choice.declared}
    if not codes:
        return
    for position, used in codes.items():
        check_categories(table.names[position], len(used))
    found = find_strays([*codes.values()], [naming.n_merged(table.names[i]) for i in codes])
    holders = {position: strays for position, strays in zip(codes, found, strict=True) if strays}
    if not holders:
        return
    strays = sorted(set().union(*found))
    every = np.unique(np.concatenate([*codes.values()])).tolist()
    rest = [code for code in every if code not in strays] or every
    rest = [code for code in rest if code < strays[-1]] or rest  # not a longer item's codes
    first = next(iter(holders))
    row = table.columns[first].first_row(np.isin(table.columns[first].numbers, holders[first]))
    words = [to_text(float(code)) for code in strays]
    it_means, it_is = (
        ("they mean", "they are real scores") if words[1:] else ("it means", "it is a real score")
    )
    is_customary = all(map(is_missing_code, strays))
    could_be_scale = every[-1] - every[0] < MAX_CATEGORIES
    if_no_item = Message(
        f"Or {table.names[first]} may not be an item. ", choice.how_to_leave_out([first])
    )
    place, scale = table.place(row, table.names[first]), f"{every[0]:.0f}:{every[-1]:.0f}"
    raise _refusal(
        f"{table.source} has the code{'s' * (len(strays) > 1)} {listing(words)} among codes "
        f"{code_range(rest[0], rest[-1])}, first at {place}"
        f"{f' ({len(holders)} items in all)' * (len(holders) > 1)}.",
        "" if is_customary else "Check for a typing error.",
        Message(f"If {it_means} no answer, add ", missing.plus(words[:12]), "."),
        Message(f"If {it_is}, add ", Setting("codes", scale), ".") if could_be_scale else "",
        "" if is_customary or len(holders) > 1 else if_no_item,
        place=place,
    )


def _refusal(*texts: str, place: Place | None = None) -> InputError:
    return InputError(sentences(*texts), place=place)

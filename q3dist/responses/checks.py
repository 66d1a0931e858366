"""Refuses a choice of items that cannot be scored, or could be misread, and says what to do.

A message opens with its source, which may be "The array".
"""

from collections import Counter

import numpy as np

from q3dist.arrays import Flags
from q3dist.errors import Doubt, InputError, Message, Place, Setting, sentences
from q3dist.formats.cells import to_text
from q3dist.formats.columns import TEXT
from q3dist.limits import MAX_CATEGORIES, MAX_ITEMS, MIN_ITEMS
from q3dist.responses import naming
from q3dist.responses.choosing import Choice
from q3dist.responses.options import Missing
from q3dist.responses.relations import is_off_the_scale, look_unscored, sample_of_answers
from q3dist.responses.strays import find_strays, is_missing_code
from q3dist.responses.text_answers import means_no_answer
from q3dist.wording import code_range, counted, excerpt, listing


def check_names(choice: Choice) -> None:
    """Refuse two items of one name. Blocks of a survey may each number their items from 1."""
    table, seen = choice.table, dict[str, int]()
    later = [i for i in choice.listed if seen.setdefault(choice.name(i), i) != i]
    if not later:
        return
    name = choice.name(later[0])
    fault = (
        f"{table.source} has the duplicate name {name} in its header row, in columns "
        f"{seen[name] + 1}, {later[0] + 1}"
    )
    if len(later) == 1:
        raise InputError(f"{fault}. Give each item its own name.", place=Place(column=name))
    unsure = [i for i in choice.listed if i >= later[0] or choice.findings[i].reason]
    raise Doubt(
        f"{fault}, and {len(later) - 1} more: its items come in blocks.",
        fix=choice.without(unsure),
        otherwise="That is the first block. Choose another by its column numbers.",
        place=Place(column=name),
    )


def check_columns(choice: Choice) -> None:
    """Ask about the columns that are plainly unlike the items, and with them the unusual ones."""
    if not any(finding.role == "undecided" for finding in choice.findings):
        return
    doubtful = [
        i for i, x in enumerate(choice.findings) if x.reason and x.role in ("undecided", "item")
    ]
    what = "a column that may not be an item"
    if len(doubtful) > 1:
        what = f"{len(doubtful)} columns that may not be items"
    raise Doubt(
        f"{choice.table.source} has {what}: {listing(map(choice.describe, doubtful), 12, '; ')}.",
        fix=choice.without(doubtful),
        otherwise=Message(
            "To score such a column all the same, include it in ", Setting("items"), "."
        ),
        place=Place(column=choice.name(doubtful[0])),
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
    used = f" ({listing(map(choice.name, kept))})" if kept else ""
    parts = [
        f"{table.source} has {counted(len(kept), 'usable item')}{used} in "
        f"{counted(len(table.row_labels), 'row')}. At least {MIN_ITEMS} items are needed."
    ]
    if others := choice.others:
        parts.append(f"Not used: {listing(map(choice.describe, others), 6, '; ')}.")
    if sum(choice.findings[position].role == "text" for position in others) >= MIN_ITEMS:
        how = "Answers in words need ", Setting("labels"), " or ", Setting("key"), "."
        parts.append(Message(*how))
    raise InputError(sentences(*parts, *table.warnings))


def check_cells(choice: Choice, missing: Missing) -> None:
    """Refuse text, fractions, and codes outside a declared range, naming the first such cell."""
    columns = {position: choice.table.columns[position] for position in choice.listed}
    numbers = {position: column.numbers for position, column in columns.items()}
    texts = {position: x == TEXT for position, x in numbers.items()}
    fractions = {position: np.isfinite(x) & (x != np.round(x)) for position, x in numbers.items()}
    outside = {
        position: (numbers[position] < low) | (numbers[position] > high)
        for position, (low, high) in choice.declared.items()
        if position in numbers
    }
    is_labelled = any(column.coding == "labels" for column in columns.values())
    if alien := [
        i
        for i, column in columns.items()
        if np.count_nonzero(column.counts[texts[i] | fractions[i]]) > 3
        or (
            column.n_text
            and not len(column.codes)
            and not all(map(means_no_answer, column.word_counts))
        )
        if 2 * column.count(texts[i] | fractions[i]) > column.n_filled
    ]:
        raise _not_items(choice, alien, "most cells hold text or decimals")
    _refuse(
        choice, texts, "is not one of the labels" if is_labelled else "is not a number", missing
    )
    _refuse(choice, fractions, "is not a whole number", None)
    _refuse(choice, outside, "is outside the declared codes", missing)


def _not_items(choice: Choice, positions: list[int], reason: str, otherwise: str = "") -> Doubt:
    names = list(map(choice.name, positions))
    return Doubt(
        f"{choice.table.source} has {listing(names)} among its items, but there {reason}.",
        fix=choice.without(positions),
        otherwise=otherwise,
        place=Place(column=names[0]),
    )


def _refuse(choice: Choice, bad: dict[int, Flags], problem: str, missing: Missing | None) -> None:
    table, found = choice.table, Counter[str]()
    for position, cells in bad.items():
        column = table.columns[position]
        for at in np.flatnonzero(cells & (column.counts > 0))[:100].tolist():
            found[to_text(column.cells[at])] += int(column.counts[at])
    if not found:
        return
    position = next(i for i, cells in bad.items() if table.columns[i].count(cells))
    row = table.columns[position].first_row(bad[position])
    place, text = table.place(row, choice.name(position)), table.columns[position].text(row)
    fault = f"{table.source}, {place}: {excerpt(text)} {problem}"
    if position in choice.declared and "declared" in problem:
        fault += f" {code_range(*choice.declared[position])}"
    if found.total() > 1:
        fault += f" ({found.total():,} such cells: {listing(map(excerpt, found), 6)})"
    # A code for no answer says so, or is short, or is a customary number; a typing error is not.
    is_code = [means_no_answer(x) or len(x) == 1 or not x.strip("-6789") for x in found]
    if missing is None or not all(is_code):
        hint = Message(", or, if it means no answer, add it to ", Setting("missing"))
        raise InputError(f"{fault}. Correct it", hint if missing else "", ".", place=place)
    otherwise = f"If {excerpt(text)} does not mean no answer, correct it."
    raise Doubt(f"{fault}.", fix=[missing.plus(found)], otherwise=otherwise, place=place)


def check_categories(name: str, categories: int) -> None:
    """Refuse an item with too many categories."""
    if categories > MAX_CATEGORIES:
        raise InputError(
            f"Column {name} has {categories:,} categories; an item's limit is {MAX_CATEGORIES}. ",
            Message("If it is not an item, leave it out of ", Setting("items"), "."),
            place=Place(column=name),
        )


def check_codes(choice: Choice, missing: Missing, exempt: set[int]) -> None:
    """Refuse codes that seem to mean no answer, and chosen options that were never scored."""
    table = choice.table
    free = [i for i in choice.kept if i not in choice.declared and i not in exempt]
    if table.is_scored or not (
        free := [i for i in free if table.columns[i].coding in ("", "points")]
    ):
        return
    _check_strays(choice, missing, free)
    columns = [table.columns[i] for i in free if naming.n_merged(table.names[i]) == 1]
    named = {
        code: label
        for column in columns
        for code, label in column.value_labels.items()
        if code in column.codes[[0, -1]] and label.strip() and means_no_answer(label)
    }
    if len(columns) < MIN_ITEMS:
        return
    values = sample_of_answers(columns[:: 1 + len(columns) // 200])
    low, high = min(x.codes[0] for x in columns), max(x.codes[-1] for x in columns)
    scale = Setting("codes", f"{low:.0f}:{high:.0f}")
    if look_unscored(values):
        raise InputError(
            f"{table.source} looks unscored: its codes {code_range(low, high)} go together as "
            "chosen options do, not as scores. Give the right answer to each item with ",
            Setting("key"),
            ", or in a first row whose ID is KEY. If they are scores, add ",
            scale,
            ".",
        )
    faults = {code: f"is labelled {excerpt(label)}" for code, label in named.items()}
    for code, scores in ((low, "low"), (high, "high")):
        if not faults and is_off_the_scale(values, code):
            faults[code] = f"does not go with {scores} answers to the other items"
    for code, fault in faults.items():
        position = next(i for i in free if code in table.columns[i].codes)
        row = table.columns[position].first_row(table.columns[position].numbers == code)
        place = table.place(row, choice.name(position))
        raise Doubt(
            f"{table.source} has the code {code:.0f}, first at {place}, which {fault}: it seems "
            "to mean no answer.",
            fix=[missing.plus([to_text(float(code))])],
            otherwise=Message(f"If {code:.0f} is a real score, add ", scale, " instead."),
            place=place,
        )


def _check_strays(choice: Choice, missing: Missing, free: list[int]) -> None:
    table = choice.table
    codes = {position: table.columns[position].codes for position in free}
    found = find_strays([*codes.values()], [naming.n_merged(table.names[i]) for i in codes])
    holders = {position: strays for position, strays in zip(codes, found, strict=True) if strays}
    if alien := [i for i, x in holders.items() if sum(not is_missing_code(code) for code in x) > 2]:
        how = Message("If these are scores, declare their range with ", Setting("codes"), ".")
        raise _not_items(choice, alien, "the values lie apart from the items' codes", how)
    if not holders:
        return
    strays = sorted(set().union(*found))
    every = np.unique(np.concatenate([*codes.values()])).tolist()
    rest = [code for code in every if code not in strays] or every
    rest = [code for code in rest if code < strays[-1]] or rest  # not a longer item's codes
    first = next(iter(holders))
    row = table.columns[first].first_row(np.isin(table.columns[first].numbers, holders[first]))
    place, words = table.place(row, choice.name(first)), [to_text(float(code)) for code in strays]
    scale = Setting("codes", f"{every[0]:.0f}:{every[-1]:.0f}")
    they_are = "they are real scores" if words[1:] else f"{words[0]} is a real score"
    raise Doubt(
        f"{table.source} has the code{'s' * (len(strays) > 1)} {listing(words)} among codes "
        f"{code_range(rest[0], rest[-1])}, first at {place}"
        f"{f' ({len(holders)} items in all)' * (len(holders) > 1)}: ",
        "no answer, it seems."
        if all(map(is_missing_code, strays))
        else "a typing error, or no answer.",
        fix=[missing.plus(words)],
        otherwise=Message(f"If {they_are}, add ", scale, " instead.")
        if every[-1] - every[0] < MAX_CATEGORIES
        else "",
        place=place,
    )

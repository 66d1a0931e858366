"""Winsteps's item, person and structure files: IFILE, PFILE and SFILE."""

from collections import defaultdict
from itertools import takewhile
from typing import Final, NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError, Place
from q3dist.formats.cells import to_number
from q3dist.formats.small_table import Row

_HEADINGS: Final = (("ENTRY",), ("MEASURE",), ("ST", "STATUS"), ("COUNT",), ("SCORE",))
_UNUSED_ABOVE: Final = 25  # SFILE steps up by about 40 to an unused category, and down again
_UNUSED_DEPTH: Final = 7  # logits: as rare as the limit on the thresholds' span allows


class Measures(NamedTuple):
    """The rows of an IFILE or a PFILE. `group` is an item's letter in ISGROUPS, if given."""

    entry: Floats
    measure: Floats
    status: Floats  # 1 estimated, 2 anchored, 0 and -1 extreme; below that, left out
    count: Floats  # type: ignore[assignment]
    score: Floats
    group: list[str]


def _cells(row: Row) -> list[str]:
    """A semicolon starts a heading, and the row of an extreme or deleted entry."""
    cells = [row.cells[0].lstrip("; "), *row.cells[1:]]
    return cells[next((at for at, cell in enumerate(cells) if cell), 0) :]


def _leading_numbers(row: Row) -> list[float]:
    numbers = map(to_number, _cells(row))
    return list(takewhile(lambda x: x is not None and x == x, numbers))  # type: ignore[arg-type]


def read_measures(rows: list[Row]) -> Measures | None:
    """None if the table is no IFILE or PFILE."""
    start, names = 0, [names[0] for names in _HEADINGS]
    for at, row in enumerate(rows[:20]):
        upper = [cell.upper() for cell in _cells(row)]
        if all(set(choices) & set(upper) for choices in _HEADINGS):
            start, names = at + 1, upper
            break
    else:
        if not rows or not all(_is_row_of_measures(_leading_numbers(row)) for row in rows[:20]):
            return None
    places = [next(names.index(x) for x in choices if x in names) for choices in _HEADINGS]
    letter = next((at for at, name in enumerate(names) if name in ("G", "GROUPING")), None)
    numbers, groups = [], []
    for row in rows[start:]:
        cells = _cells(row) + [""] * len(names)
        values = [to_number(cells[at]) for at in places]
        if values[0] is None:
            continue  # a comment
        if not np.isfinite(np.array(values, float)).all():
            message = f"row {row.number} lacks a measure, status, count or score."
            raise InputError(message, place=Place(row.number))
        numbers.append(values)
        groups.append("0" if letter is None else cells[letter])
    if not numbers:
        raise InputError("there are no numbers in it.")
    entry, measure, status, count, score = np.array(numbers).T
    return Measures(entry, measure, status, count, score, groups)


def _is_row_of_measures(numbers: list[float]) -> bool:
    """A file without headings: entry, measure, status, count, score, error, fit statistics."""
    return (
        len(numbers) >= 10
        and numbers[0] >= 1
        and numbers[2] in range(-6, 4)
        and numbers[0].is_integer()
        and numbers[3].is_integer()
        and min(numbers[3:7]) >= 0
    )


def _read_structure(rows: list[Row]) -> dict[float | None, Floats]:
    """The Andrich thresholds by entry number, or under None where all items share them."""
    steps = defaultdict(list)
    for row in rows:
        numbers = _leading_numbers(row)
        if len(numbers) in (2, 3) and not row.cells[0].startswith(";"):
            steps[numbers[0] if len(numbers) == 3 else None].append(numbers[-2:])
    tables = {entry: np.array(listed) for entry, listed in steps.items()}
    if not tables or any(x[0, 1] or (np.diff(x[:, 0]) <= 0).any() for x in tables.values()):
        raise InputError(
            "the second table is not Winsteps's SFILE, whose rows are an entry number if items "
            "differ, a category, and its threshold, which is 0 for the lowest."
        )
    return {entry: _with_unused_categories(table[:, 1]) for entry, table in tables.items()}


def _with_unused_categories(steps: Floats) -> Floats:
    sums, categories = np.cumsum(steps), np.arange(len(steps))
    unused = sums > _UNUSED_ABOVE
    level = np.interp(categories, categories[~unused], sums[~unused])
    return np.asarray(np.diff(level + _UNUSED_DEPTH * unused))


def item_thresholds(items: Measures, structure: list[Row] | None) -> list[Floats]:
    """Of the items that have residual correlations: extreme and deleted ones have none."""
    kept = np.flatnonzero(items.status > 0)
    if structure is None:
        if (items.score > items.count)[kept].any():
            raise InputError(
                "the items of this IFILE have scores above 1, so their thresholds are in "
                "Winsteps's SFILE. Give both files."
            )
        return [items.measure[[at]] for at in kept]
    steps = _read_structure(structure)
    # SFILE names one item of each group.
    named = zip(items.group, items.entry, strict=True)
    groups = {group: steps[entry] for group, entry in named if entry in steps and group != "0"}
    thresholds = []
    for at in kept:
        own = steps.get(items.entry[at], groups.get(items.group[at], steps.get(None)))
        if own is None:
            raise InputError(f"the SFILE has no thresholds for entry {items.entry[at]:g}.")
        thresholds.append(items.measure[at] + own)
    return thresholds

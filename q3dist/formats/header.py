"""Finds the header and the first row of data among a file's first rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from q3dist.arrays import Flags, Floats
from q3dist.formats.cells import to_number
from q3dist.formats.columns import TEXT

_MAX_ITEM_CODES = 12  # a column with more distinct values says nothing about the items' codes


@dataclass(frozen=True)
class Layout:
    """Positions of the header (None without one) and the first row of data.

    `doubtful` marks a first row such as 0, 1, 2 that was taken as data but could be a header.
    """

    header: int | None
    start: int
    doubtful: bool = False


def find_layout(rows: Sequence[Sequence[str]], header: bool | None) -> Layout:
    """Tell titles, the header and data apart. `header` says whether there is one, if known."""
    values = np.full((len(rows), max(map(len, rows))), math.nan)
    number_of = {cell: to_number(cell) for cell in set().union(*rows)}
    value_of = {cell: TEXT if number is None else number for cell, number in number_of.items()}
    for position, row in enumerate(rows):
        values[position, : len(row)] = [value_of[cell] for cell in row]
    is_number, is_text = np.isfinite(values), values == TEXT
    numeric = _numeric_columns(is_number, is_text)
    numbers, texts = is_number[:, numeric].sum(axis=1), is_text[:, numeric].sum(axis=1)
    wide = 2 * (numbers + texts) > numeric.sum()
    is_names = wide & (texts >= numbers)
    is_data = (numbers > texts) & (wide | (numbers >= 3))
    if not is_data.any():  # answers in words: the caller says so
        first = int(wide.argmax())
        return Layout(None, first) if header is False else Layout(first, first + 1)
    first = int(is_data.argmax())
    if candidates := np.flatnonzero(is_names[:first]).tolist():
        if header is False:
            return Layout(None, candidates[-1])
        best = max(candidates, key=lambda row: _likeness_to_names(rows[row], numeric))
        return Layout(best, candidates[-1] + 1)
    if header is None:
        header = _is_header_of_numbers(values[first, numeric], values[first + 1 :, numeric])
    if header:
        return Layout(first, first + 1)
    doubtful = header is None
    # A person with few answers may come first; a title has text where others have numbers.
    titles = [row for row in range(first) if texts[row] or not numbers[row]]
    return Layout(None, titles[-1] + 1 if titles else 0, doubtful)


def _numeric_columns(is_number: Flags, is_text: Flags) -> Flags:
    """The columns that hold numbers below the header, or failing that the ones in use."""
    body = is_number.sum(axis=1) >= 2
    numeric: Flags = is_number[body].sum(axis=0) > is_text[body].sum(axis=0)
    return numeric if numeric.sum() >= 2 else np.asarray((is_number | is_text).any(axis=0))


def _likeness_to_names(row: Sequence[str], numeric: Flags) -> tuple[bool, int, int]:
    """Names are distinct, fill the row and are shorter than titles or the questions' wording."""
    cells = [cell for cell, wanted in zip(row, numeric, strict=False) if wanted and cell]
    return 2 * len(set(cells)) > len(cells), len(cells), -sum(map(len, cells))


def _is_header_of_numbers(row: Floats, below: Floats) -> bool | None:
    """Whether the items are named by numbers, such as 1, 2, 3. None if it cannot be told."""
    is_number = np.isfinite(row)
    if len(np.unique(row[is_number])) < is_number.sum() / 2:
        return False
    few_codes = np.array([len(np.unique(column)) <= _MAX_ITEM_CODES for column in below.T])
    names = row[is_number & few_codes]
    if len(names) < 2 or len(set(names)) < len(names) or np.isnan(row[1:]).sum() > len(names):
        return False
    unseen = ~(below[:, is_number & few_codes] == names).any(axis=0)
    foreign = ~np.isin(names, below[:, few_codes])
    counts_up = len(names) > 2 and all(after == before + 1 for before, after in pairwise(names))
    if 2 * foreign.sum() > len(names) or (counts_up and (foreign[-1] or (row == TEXT).any())):
        return True
    if counts_up and names[0] in (0, 1):
        return True if len(below) >= 30 and unseen.any() else None
    return False

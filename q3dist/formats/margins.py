"""Rows at the top or foot of a table that are not persons: notes, totals and averages."""

import re

import numpy as np

from q3dist.formats.columns import TEXT
from q3dist.formats.tables import Table

_SUMMARY_LABEL = re.compile(
    r"(\w+ )?(totals?|average)|sum|means?|sd|count|points possible"
    r"|max(imum|\.)? (points|score|marks)",
    re.IGNORECASE,
)
_FOOT_ROWS = 20
_MOST_SUMMARIES = 8


def without_margins(table: Table) -> Table:
    """The table less such rows, each named in a note."""
    start, end = 0, len(table.row_labels)
    skipped: dict[int, str] = {}
    for row in range(end - 1, max(end - _FOOT_ROWS, 0), -1):
        if not (what := _kind(table, row)):
            continue
        # A minimum or a median looks like a person, but it follows a mean and has a label.
        between = [at for at in range(row + 1, end) if _label(table, at) is not None]
        labels = [_label(table, at) or "0" for at in between]
        if len(labels) > _MOST_SUMMARIES or not all(map(_is_statistic, labels)):
            break
        skipped |= {at: f"labelled {label}" for at, label in zip(between, labels, strict=True)}
        skipped[row], end = what, row
    while start < min(2, end - 1) and _is_labelled_summary(table, start):
        skipped[start] = f"labelled {_label(table, start)}"
        start += 1
    for row, what in sorted(skipped.items()):
        table.notes.append(f"Skipped row {table.row_labels[row]}, which is {what}.")
    return table.take(slice(start, end)) if skipped else table


def _is_statistic(label: str) -> bool:
    return bool(re.fullmatch(r"(min|max)(imum|\.)?|median|mode|range|n|\d+%", label, re.IGNORECASE))


def _label(table: Table, row: int) -> str | None:
    """The first filled cell, or None in an empty row."""
    filled = (x for x in table.columns if not np.isnan(x.numbers[x.index[row]]))
    return next((column.text(row) for column in filled), None)


def _is_labelled_summary(table: Table, row: int) -> bool:
    """By a label that no other row has; a mean in the next cell would be as telling."""
    column = next((x for x in table.columns if not np.isnan(x.numbers[x.index[row]])), None)
    return (
        column is not None
        and column.counts[column.index[row]] == 1
        and bool(_SUMMARY_LABEL.fullmatch(column.text(row).rstrip(":")))
    )


def _kind(table: Table, row: int) -> str:
    """What a row near the foot is, or nothing for a person."""
    values = np.array([column.numbers[column.index[row]] for column in table.columns])
    filled = values[~np.isnan(values)]
    if not len(filled):
        return ""
    label = _label(table, row) or ""
    if _is_labelled_summary(table, row):
        return f"labelled {label}"
    is_once = [column.counts[column.index[row]] == 1 for column in table.columns]
    if (
        len(filled) <= 2
        and (filled == TEXT).all()
        and (" " in label or not re.search(r"\w", label))
    ):
        is_note = all(once for once, x in zip(is_once, values, strict=True) if x == TEXT)
        return "text without answers" if is_note else ""
    # In any language: a fraction or a large sum, where the persons have a few whole numbers.
    odd = coded = 0
    for column, value, once in zip(table.columns, values.tolist(), is_once, strict=True):
        usual = column.numbers[np.isfinite(column.numbers) & (column.counts > 2)]
        if np.isfinite(value) and 0 < len(usual) <= 12 and len(column.cells) <= 12 + _FOOT_ROWS:
            coded += 1
            is_large = value > 2 * usual.max() + 10 and len(set(filled.tolist())) > 2
            odd += (once and is_large) or (value != round(value) and value not in usual)
    return f"a summary ({label[:30]})" if 2 * odd > coded >= 2 else ""

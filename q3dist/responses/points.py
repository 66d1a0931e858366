"""Items worth several points. Scored as they stand, 0 or 5 would be five steps taken at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from q3dist.arrays import Floats
from q3dist.formats.columns import Column
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.strays import is_missing_code, without_missing_codes

_ROUNDING = 0.04  # of a step: thirds are written as 0.33 and 0.67


def count_steps(table: Table, positions: Sequence[int]) -> None:
    """Score points such as 0/5, 0/0.5/1 or 0/25/50/75/100 as 0, 1, 2 and so on.

    Among items with codes in a row, 0/2 is an item whose middle category nobody chose.
    """
    columns = {
        position: column
        for position in positions
        if (column := table.columns[position]).is_few_valued
        and len(column.codes) > 1
        and not column.coding
        and naming.n_merged(table.names[position]) == 1
    }
    scales = {i: without_missing_codes(column.codes) for i, column in columns.items()}
    in_a_row = [x for x in scales.values() if len(x) > 2 and _is_whole(x) and np.diff(x).min() == 1]
    # A 9 that is a stray in another item is not a weight in this one.
    strays = {
        x
        for i, column in columns.items()
        if len(scales[i]) > 1
        for x in column.codes[len(scales[i]) :]
    }
    stepped = {}
    for position, column in columns.items():
        codes = column.codes
        if len(codes) == 2 and is_missing_code(codes[1]) and (codes[1] in strays or codes[1] > 10):
            continue
        for each in (codes, scales[position]):
            if (
                (step := _step(each))
                and not _is_slip(column)
                and (each[0] == 0 or (each[0] > 0 and not in_a_row and len(each) > 2))
            ):
                stepped[position] = each, step
                break
    longest = max((codes[-1] for codes in in_a_row), default=0)
    in_series = naming.in_series(table.names if table.has_header else [""] * len(table.names))
    for position, (codes, step) in stepped.items():
        if len(stepped) == 1 and not (_is_whole(codes) or in_series[position]):
            continue  # a mean of the items has even steps too
        if len(stepped) >= len(in_a_row) or codes[-1] > longest or not _is_whole(codes):
            column = columns[position]
            steps = np.round((column.numbers - codes[0]) / step)
            numbers = np.where(np.isin(column.numbers, codes), steps, column.numbers)
            table.columns[position] = replace(column, numbers=numbers, coding="points")


def _is_slip(column: Column) -> bool:
    """One or two cells of 0.5 among 0 and 1 are no category."""
    is_fraction = np.isfinite(column.numbers) & (column.numbers != np.round(column.numbers))
    return len(column.codes) > 2 and 0 < column.count(is_fraction) < 3


def _is_whole(codes: Floats) -> bool:
    return bool((codes == np.round(codes)).all())


def _step(codes: Floats) -> float | None:
    """The distance between evenly spaced codes, unless it is 1. Long steps may skip a code."""
    if len(codes) < 2 or np.abs(codes).max() > 10_000:
        return None
    span, least = codes[-1] - codes[0], np.diff(codes).min()
    n_steps = round(span / least)
    steps = (codes - codes[0]) * n_steps / span
    may_skip = least >= 5 and not is_missing_code(codes[-1]) and len(codes) > 3
    is_even = np.abs(steps - np.round(steps)).max() < _ROUNDING and n_steps <= 10
    return (
        span / n_steps if is_even and least != 1 and n_steps < len(codes) + 2 * may_skip else None
    )

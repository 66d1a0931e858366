"""A Q3 matrix written as a square or a triangle."""

import re
from itertools import groupby
from statistics import mode

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.matrix.cells import (
    ROUNDING,
    check_item_count,
    correlation,
    filled,
    is_blank,
    is_name,
    last_correlations,
)
from q3dist.formats.small_table import Row

_ORDINAL = re.compile(r"\d+\.?")


def read_table(rows: list[Row]) -> tuple[list[str], Floats]:
    """A row is a label and then its correlations. How many each row has shows the shape."""
    rows = _text_column_first(rows)
    texts = [filled(row) for row in rows]
    split = [_split_row(cells, 0) for cells in texts]
    # Where labels end in a number, the 1 of "item 1" or "1." is no correlation.
    numbered = [
        len(cells) - len(values)
        for cells, (label, values) in zip(texts, split, strict=True)
        if len(values) and label and _ORDINAL.fullmatch(cells[-len(values) - 1])
    ]
    if numbered and 2 * len(numbered) + 2 >= sum(len(values) > 0 for _, values in split):
        split = [_split_row(cells, mode(numbered)) for cells in texts]

    runs = [
        list(run) for has, run in groupby(range(len(rows)), lambda at: len(split[at][1]) > 0) if has
    ]
    body = max(runs, key=len, default=[])
    for at in sorted(set(range(len(rows))) - set(body)):
        _check_is_not_data(rows[at].number, texts[at])
    if len(body) < 2:
        raise InputError("Found no Q3 matrix: a square or triangular table, or a list of pairs.")

    q3, missing_row = _fill([split[at][1] for at in body], [rows[at] for at in body])
    labels = [split[at][0] for at in body]
    items = _item_names(labels, len(q3), missing_row, texts[: body[0]], texts[body[-1] + 1 :])
    disagreement = np.abs(np.nan_to_num(q3 - q3.T))
    if disagreement.max() > ROUNDING:
        first, second = np.unravel_index(disagreement.argmax(), q3.shape)
        raise InputError(
            f"The matrix is not symmetric: {items[first]} with {items[second]} is both "
            f"{q3[first, second]:g} and {q3[second, first]:g}. Keep only the triangle with Q3."
        )
    return items, np.where(np.isnan(q3), q3.T, (q3 + np.where(np.isnan(q3.T), q3, q3.T)) / 2)


def _text_column_first(rows: list[Row]) -> list[Row]:
    """A last column of text holds the labels if the rows have none, and remarks otherwise."""
    data = [row.cells for row in rows if not all(is_name(x) or is_blank(x) for x in row.cells)]
    lasts = [cells[-1] for cells in data]
    if len(data) < 2 or any(is_blank(cell) or correlation(cell) is not None for cell in lasts):
        return rows
    has_labels = all(is_name(cells[0]) for cells in data)
    return [Row(at, ([] if has_labels else cells[-1:]) + cells[:-1]) for at, cells in rows]


def _split_row(cells: list[str], least_label: int) -> tuple[str, Floats]:
    values = last_correlations(cells[least_label:])
    return " ".join(cells[: len(cells) - len(values)]), values


def _check_is_not_data(number: int, cells: list[str]) -> None:
    """A row of numbers outside the matrix is a second table, or a row with a faulty cell."""
    decimals = [cell for cell in cells if not is_name(cell) and not _ORDINAL.fullmatch(cell)]
    if len(decimals) >= 2 and 2 * len(decimals) >= len(cells) - 1:
        if correlation(cells[-1]) is None:
            raise InputError(f"Row {number}: {cells[-1]!r} is not a correlation.")
        raise InputError(
            f"Row {number} has correlations outside the main table. The file must hold one "
            "matrix, in one piece, with nothing but numbers from -1 to 1 inside it."
        )


def _fill(values: list[Floats], rows: list[Row]) -> tuple[Floats, str | None]:
    """The matrix, and which row a triangle without a diagonal lacks: "first" or "last"."""
    size, counts = len(values), [len(row) for row in values]
    shapes = {
        "square": [size] * size,
        "hollow": [size - 1] * size,
        "lower": list(range(1, size + 1)),
        "upper": list(range(size, 0, -1)),
    }
    shape = max(shapes, key=lambda name: np.equal(shapes[name], counts).sum())
    for row, found, wanted in zip(rows, counts, shapes[shape], strict=True):
        if found != wanted:
            raise InputError(
                f"Row {row.number} ends in {found} correlations, where this matrix needs {wanted}: "
                f"{' '.join(filled(row))[:80]!r}. Every pair needs a number from -1 to 1; for "
                "pairs never answered together, use `q3dist analyze`."
            )

    edge = {row[-1 if shape == "lower" else 0] for row in values}
    has_diagonal = shape in ("square", "hollow") or np.allclose(list(edge), 1) or edge == {0}
    count = size + (not has_diagonal)
    check_item_count(count)
    cells = {
        "square": np.ones((count, count), bool),
        "hollow": ~np.eye(count, dtype=bool),
        "lower": np.tri(count, k=has_diagonal - 1, dtype=bool),
        "upper": np.tri(count, k=has_diagonal - 1, dtype=bool).T,
    }[shape]
    q3 = np.full((count, count), np.nan)
    q3[cells] = np.concatenate(values)
    if not has_diagonal and 2 * sum(row[-(shape == "lower")] == 1 for row in values) >= size:
        raise InputError("The matrix's diagonal is 1 in some rows only.")
    if shape == "square":
        if not (np.allclose(q3.diagonal(), 1) or not q3.diagonal().any()):
            raise InputError("The matrix's diagonal must be 1, 0 or empty: are these correlations?")
        below = np.tri(count, k=-1, dtype=bool)
        for triangle, other in ((below, below.T), (below.T, below)):
            if q3[other].any() and not q3[triangle].any():  # a triangle filled up with zeros
                q3[triangle] = np.nan
                break
    return q3, None if has_diagonal else "first" if shape == "lower" else "last"


def _item_names(
    labels: list[str],
    count: int,
    missing_row: str | None,
    before: list[list[str]],
    after: list[list[str]],
) -> list[str]:
    """From the rows' labels, else from the header, else numbers."""
    wide = (cells for cells in before[::-1][:2] if len(cells) >= count - 1)
    header = next(
        (cells for cells in wide if cells[-1].isdecimal() or {"", *cells} & set(labels)), []
    )
    numbers = [str(number) for number in range(1, count + 1)]
    if header[-count - 1 :] == [*numbers, str(count + 1)] or (
        set(labels) < set(header)
        and header.index(labels[-1]) < len(header) - 1 - (missing_row == "last")
    ):
        raise InputError(f"The header names more items than the {count} that the rows give.")

    names = header[-count:]
    if all(labels):
        names = labels
        if missing_row == "first":
            beside = header[: header.index(labels[0])] if labels[0] in header else []
            lone = before[-1] if before and before[-1] is not header else []
            names = [beside[-1] if beside else " ".join(lone) or "first item", *labels]
        elif missing_row == "last":
            below = " ".join(after[0]) if after else "last item"
            names = [*labels, header[-1] if labels[-1] in header[:-1] else below]
    if len(names) != count:
        return numbers
    if len(set(names)) < count:
        return [f"{name} ({number})" for name, number in zip(names, numbers, strict=True)]
    return names

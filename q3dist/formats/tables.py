"""Named columns, and how a DataFrame or an array becomes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from q3dist.arrays import Ints
from q3dist.errors import InputError, Place
from q3dist.formats.cells import to_text
from q3dist.formats.columns import Column, columns_of_rows
from q3dist.formats.sources import check_shape
from q3dist.limits import MAX_PERSONS
from q3dist.wording import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Table:
    """Columns of equal length. A name is "" where the header has none.

    `row_labels` are a file's row numbers, a frame's index or an array's positions. The columns in
    `aside` are known to be no items. With `is_scored`, all others are known to be items, and
    `model` is what the file asks for. `paths` are the further files that were read.
    """

    source: str
    names: list[str]
    columns: list[Column]
    row_labels: Sequence[object]
    has_header: bool = True
    is_array: bool = False
    aside: set[int] = field(default_factory=set)
    id_column: int | None = None
    is_scored: bool = False
    model: str | None = None
    paths: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def place(self, row: int, name: str) -> Place:
        return Place(self.row_labels[row], name)

    def take(self, rows: slice | Ints) -> Self:
        """The table of these rows alone."""
        labels = self.row_labels
        labels = labels[rows] if isinstance(rows, slice) else [labels[i] for i in rows.tolist()]
        return replace(self, columns=[x.take(rows) for x in self.columns], row_labels=labels)

    def copy(self) -> Self:
        """A table that can be changed while this one stays."""
        return replace(
            self, **{k: v.copy() for k, v in vars(self).items() if type(v) in (list, set)}
        )


def numbered_names(width: int) -> list[str]:
    """The names of columns that have none."""
    return [f"V{number}" for number in range(1, width + 1)]


def table_of_array(data: Any) -> Table:
    """From an array or nested lists. Rows are labelled by position."""
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise InputError("The rows of the data differ in length.") from error
    if array.ndim != 2:
        raise InputError(
            "The data must be a path, a DataFrame or an array of persons x items, "
            f"not {type(data).__name__} with {counted(array.ndim, 'dimension')}."
        )
    check_shape("The array", *array.shape)
    if array.dtype.kind not in "biuf":
        columns = columns_of_rows(([*map(to_text, row.tolist())] for row in array), array.shape[1])
    elif isinstance(array, np.ma.MaskedArray):
        columns = [Column.of_numbers(each.astype(float).filled(np.nan)) for each in array.T]
    else:
        columns = [Column.of_numbers(each) for each in np.asarray(array).T]
    names = numbered_names(array.shape[1])
    return Table("The array", names, columns, range(len(array)), has_header=False, is_array=True)


def table_of_frame(frame: "pd.DataFrame", max_rows: int = MAX_PERSONS) -> Table:
    """From a DataFrame. Rows are labelled by its index."""
    check_shape("The DataFrame", *frame.shape, max_rows=max_rows)
    names, columns = [], []
    for name, series in frame.items():
        names.append(" ".join(map(to_text, name if isinstance(name, tuple) else [name])).strip())
        try:
            index, cells = series.factorize()
        except TypeError:  # cells such as lists
            index, cells = series.map(to_text).factorize()
        index = (index + 1).astype(np.min_scalar_type(len(cells)))  # missing was -1
        columns.append(Column.of_cells([None, *cells.tolist()], index))
    return Table("The DataFrame", names, columns, frame.index.tolist())

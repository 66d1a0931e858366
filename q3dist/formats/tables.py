"""Named columns, and how a DataFrame or an array becomes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from q3dist.errors import InputError, Place
from q3dist.formats.cells import to_text
from q3dist.formats.columns import Column, columns_of_rows
from q3dist.formats.sources import check_shape
from q3dist.wording import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Table:
    """Columns of equal length. A name is "" where the header has none.

    `row_labels` are a file's row numbers, a frame's index or an array's positions.
    """

    source: str
    names: list[str]
    columns: list[Column]
    row_labels: Sequence[object]
    has_header: bool = True
    is_array: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def place(self, row: int, name: str) -> Place:
        return Place(self.row_labels[row], name)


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


def table_of_frame(frame: "pd.DataFrame") -> Table:
    """From a DataFrame. Rows are labelled by its index."""
    check_shape("The DataFrame", *frame.shape)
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

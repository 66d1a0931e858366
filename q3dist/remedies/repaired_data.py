"""A repaired scale as a table that `read_responses` reads back to the same scores."""

import numpy as np
import pandas as pd

from q3dist.arrays import MISSING
from q3dist.formats.cells import to_number, to_text
from q3dist.formats.columns import Column
from q3dist.remedies.repairs import Repair
from q3dist.responses.model import Responses


def _as_written(cell: object) -> object:
    """Text becomes a number only if that spells it the same: 007 stays an ID, and NA Namibia."""
    if not isinstance(cell, str):
        return None if pd.isna(cell) is True else cell
    number = to_number(cell)
    if number is not None and abs(number) < 2**53 and to_text(number) == cell.strip():
        return int(number) if number.is_integer() else number
    return cell if cell.strip() else None


def _series(column: Column) -> "pd.Series":
    cells = pd.Series([_as_written(cell) for cell in column.cells], dtype=object)
    return cells.take(column.index).reset_index(drop=True)


def repaired_frame(responses: Responses, repair: Repair) -> pd.DataFrame:
    """The other columns and then the items, indexed by the persons' identities."""
    columns = {name: _series(column) for name, column in responses.other_columns.items()}
    scores, codes = repair.scores(responses), responses.original_codes()
    lowest = min(responses.lowest_codes, default=0)
    for name, members, column in zip(repair.items, repair.members, scores.T, strict=True):
        summed = np.where(column == MISSING, np.nan, column.astype(float) + lowest)
        columns[name] = pd.Series(
            summed if len(members) > 1 else codes[:, members[0]], dtype="Int64"
        )
    return pd.DataFrame(columns).set_axis(pd.Index(responses.rows), axis="index")


def with_identities(frame: pd.DataFrame, responses: Responses) -> pd.DataFrame:
    """For a file, which has no index: add the row labels if nothing else tells who is who."""
    rows = responses.rows
    in_order = isinstance(rows, range) or list(rows) == list(range(len(rows)))
    if responses.id_column is not None or in_order:
        return frame
    name, taken = "row_id", {name.casefold() for name in frame.columns}
    while name in taken:
        name = f"source_{name}"
    return frame.assign(**{name: frame.index})[[name, *frame.columns]]

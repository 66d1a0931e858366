"""An item table as each item's thresholds on the persons' scale."""

import re
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.estimates import r_packages, winsteps
from q3dist.formats.estimates.columns import Columns, number_columns
from q3dist.formats.small_table import TableSource, is_file, read_small_table

_LOCATION: Final = r"b|beta|difficulty|location|locn|loc|measure|threshold|xsi|logits?"
_STEP: Final = r"(un|c)?(b|tau|step|delta|thr|thresh|threshold)[ ._]*(cat)?\d+"
# What may stand beside the thresholds without being one.
_STATISTIC: Final = (
    r"(model[ ._]*|real[ ._]*)?(s\.?e\.?|std[ ._]*err(or)?|error)([ ._].*)?|.*[ ._]se|"
    r".*(fit|msq|mnsq|zstd|resid|chi).*|df\d?|degfree|f[ ._-]?stat|prob\d?|p|p[ ._-]?value|"
    r"n|count|(total[ ._]*)?score|datapts|alpha|seq|entry"
)
_ROUNDING: Final = 0.021  # of two numbers printed with two decimals


class ItemTable(NamedTuple):
    """`model` is the one that the table shows, and `is_joint` says that it is from joint ML."""

    thresholds: list[Floats]
    model: str | None
    is_joint: bool


def read_items(source: TableSource) -> ItemTable:
    """From one table, or from Winsteps's IFILE and SFILE in either order."""
    sources = _several(source)
    tables = [read_small_table(each, sections=("items", "item", "xsi")) for each in sources]
    found = list(map(winsteps.read_measures, tables))
    measures = [each for each in found if each]
    if len(tables) > 1 and (len(tables), len(measures)) != (2, 1):
        raise InputError("give one table, or Winsteps's IFILE and SFILE.")
    if measures:
        structure = tables[found.index(None)] if len(tables) > 1 else None
        thresholds, is_fitted = winsteps.item_thresholds(measures[0], structure), True
    else:
        table = r_packages.mirt_list(tables[0]) or number_columns(tables[0], sources[0])
        rows = r_packages.from_tam(table)
        is_fitted = rows is not None or bool(table.named("alpha"))
        if (rows is None and (rows := r_packages.from_mirt(table)) is not None) or is_fitted:
            r_packages.check_is_rasch(table)
        rows = _from_any_program(table) if rows is None else rows
        thresholds = [_without_padding(row, number) for number, row in enumerate(rows, 1)]
    # Equal steps in a table that was made by hand say nothing of the model.
    model = "rating_scale" if is_fitted else None
    steps = [row - row.mean() for row in thresholds]
    if len(set(map(len, steps))) != 1 or np.ptp(steps, axis=0).max() > _ROUNDING:
        model = "partial_credit"
    elif len(steps[0]) == 1:
        model = None
    return ItemTable(thresholds, model, bool(measures))


def _several(source: TableSource) -> list[TableSource]:
    if isinstance(source, list | tuple) and source and all(map(_is_table, source)):
        return [each for part in source for each in _several(part)]
    if isinstance(source, str | Path) and "," in str(source) and not Path(source).exists():
        return list(str(source).split(","))
    return [source]


def _is_table(source: object) -> bool:
    return is_file(source) or hasattr(source, "itertuples")


def _from_any_program(table: Columns) -> Floats:
    """Thresholds alone; a location alone; or a location and thresholds, centred on it or on 0."""
    if len({re.sub(r"\d+", "", name).casefold() for name in table.names}) == 1:
        if (len(table.names) > 1 and table.named(_LOCATION)) or table.named(
            "d|intercept|easiness|f1|eap"
        ):
            raise table.unclear("Give difficulties or thresholds, with headings such as tau1.")
        if len(table.names) > 3 and (table.values[0] == 1).all():
            raise InputError(
                "this looks like mirt's coef without headings. From R, pass it as a data frame."
            )
        return table.block(".*")
    location, steps = table.block(_LOCATION), table.block(_STEP)
    known = table.named(f"{_LOCATION}|{_STEP}|{_STATISTIC}")
    kinds = {re.sub(r"\d+", "", table.names[at]).casefold() for at in table.named(_STEP)}
    if len(known) == len(table.names) and len(kinds) < 2 and location.shape[1] < 2:
        if steps.size and not location.size:
            return steps
        if location.size and not steps.size:
            return location
        if location.size:
            has_steps = ~np.isnan(steps).all(axis=1)
            middles = np.nanmean(steps[has_steps], axis=1)
            for origin in (np.zeros_like(location), location):
                if np.allclose(middles, (location - origin)[has_steps, 0], atol=_ROUNDING):
                    steps = steps + origin
                    steps[~has_steps, 0] = location[~has_steps, 0]
                    return steps
    raise table.unclear("Keep only the thresholds, as positions on the persons' scale.")


def _without_padding(row: Floats, number: int) -> Floats:
    known = np.isfinite(row)
    if np.isinf(row).any() or not known.any() or not known[: known.sum()].all():
        raise InputError(f"item {number} has an empty cell, or Inf, where a threshold is due.")
    return np.asarray(row[known])

"""Critical values for every combination of listed values, for planning a study."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from q3dist.errors import InputError, Setting
from q3dist.grid.spec import AXES
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.request import Request

if TYPE_CHECKING:
    import xarray

WORDS: Final = ("program", "residuals", "extremes", "statistic")
LISTABLE: Final = (*AXES, *WORDS, "alpha")
MAX_ROWS: Final = 100_000


def expand(keywords: Mapping[str, Any]) -> tuple[dict[str, list[Any]], list[Request]]:
    """The keywords that are lists, and a request for each combination, the last varying fastest."""
    lists = {}
    for name in LISTABLE:
        values = keywords.get(name)
        if isinstance(values, Iterable) and not isinstance(values, str):
            lists[name] = np.ravel(np.array(list(values), dtype=object)).tolist()
            if not lists[name] or len(set(lists[name])) < len(lists[name]):
                raise InputError(
                    "The list for ", Setting(name), " must have values, and none twice."
                )
    rows = math.prod(map(len, lists.values()))
    if rows > MAX_ROWS:
        raise InputError(f"The table would have {rows:,} rows; the limit is {MAX_ROWS:,}.")
    combinations = (dict(zip(lists, row, strict=True)) for row in product(*lists.values()))
    first = Request(dict(keywords), **next(combinations))
    return lists, [first, *(first.changed(**combination) for combination in combinations)]


def to_dataset(lists: dict[str, list[Any]], answers: Sequence[CriticalValue]) -> "xarray.Dataset":
    """One dimension for each list. What is the same throughout becomes a scalar coordinate."""
    import xarray

    rows, shape = [_row(answer) for answer in answers], [len(values) for values in lists.values()]
    variables = {
        name: (
            tuple(lists),
            np.reshape([np.nan if row[name] is None else row[name] for row in rows], shape),
        )
        for name in rows[0]
        if name not in LISTABLE
    }
    return xarray.Dataset(variables, {x: rows[0][x] for x in LISTABLE if x in rows[0]} | lists)


def to_csv(answers: Sequence[CriticalValue]) -> str:
    """One row an answer, with its whole design."""
    rows = [_row(answer) for answer in answers]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        results = (name for name in row if name not in LISTABLE and type(row[name]) is float)
        writer.writerow(row | {name: f"{row[name]:.4g}" for name in results})
    return text.getvalue()


def _row(answer: CriticalValue) -> dict[str, Any]:
    low, high = answer.range or (None, None)
    row = {
        **(vars(answer.design) if answer.design else {}),
        **({"program": answer.method.program} if answer.method.program else {}),
        "residuals": answer.method.residuals,
        "extremes": answer.method.extremes,
        "statistic": answer.statistic,
        "alpha": answer.alpha,
        "value": answer.value,
        "error": answer.error,
        "range_low": low,
        "range_high": high,
        "omitted": " ".join(answer.omitted),
        "source": answer.source,
        "can_detect": answer.can_detect,
    }
    if test := answer.test:
        row |= {"p_value": test.p_value, "p_bound": test.p_bound or "", "verdict": test.verdict}
    return row

"""The JSON of millions of pairs, written a part at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats
from q3dist.diagnostics.findings import PairTable

_PAIRS_AT_ONCE, _ROWS_AT_ONCE, _DECIMALS = 2_000, 20, 10


def json_parts(record: Mapping[str, Any], q3: Floats, pairs: PairTable) -> Iterator[str]:
    """`record`, with `q3` and `pairs` under those keys. Their numbers have ten decimals."""
    small = {key: value for key, value in record.items() if key not in ("q3", "pairs")}
    yield json.dumps(small, allow_nan=False)[:-1]
    rows = (_elements(q3[at : at + _ROWS_AT_ONCE]) for at in range(0, len(q3), _ROWS_AT_ONCE))
    for key, parts in ("q3", rows), ("pairs", _pair_parts(pairs)):
        yield f', "{key}": ['
        yield from _separated(parts)
        yield "]"
    yield "}"


def _separated(parts: Iterable[str]) -> Iterator[str]:
    for at, part in enumerate(parts):
        yield from ("," * (at > 0), part)


def _elements(numbers: NDArray[Any]) -> str:
    from pydantic_core import to_json  # formats floats many times faster than `json`

    if numbers.dtype.kind == "f":
        numbers = numbers.astype(float).round(_DECIMALS)
    return to_json(numbers.tolist(), inf_nan_mode="null").decode()[1:-1]


def _cells(column: NDArray[Any]) -> list[str]:
    """Each value as JSON, or just one if all are alike, as they mostly are in a large table."""
    if (column == column[0]).all() or (column != column).all():
        column = column[:1]
    if column.dtype.kind in "fiub":
        return _elements(column).split(",")
    return list(map(json.dumps, column.tolist()))


def _pair_parts(pairs: PairTable) -> Iterator[str]:
    names = np.array([json.dumps(name) for name in pairs.names], object)
    for at in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = slice(at, at + _PAIRS_AT_ONCE)
        first, second = names[pairs.positions[some]].T.tolist()
        # Every record is these columns in turn: text that all share, and cells of its own.
        columns, shared = [[',{"items":['] * len(first), first, [","] * len(first), second], "]"
        for name, column in pairs.columns.items():
            shared += f',"{name}":'
            if len(cells := _cells(column[some])) == 1:
                shared += cells[0]
            else:
                columns += [shared] * len(first), cells
                shared = ""
        columns.append([shared + "}"] * len(first))
        pieces = [""] * (len(columns) * len(first))
        for place, cells in enumerate(columns):
            pieces[place :: len(columns)] = cells
        yield "".join(pieces)[1:]

"""The JSON of millions of pairs, written a part at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats
from q3dist.diagnostics.findings import PairTable

if TYPE_CHECKING:
    from pandas import DataFrame

_PAIRS_AT_ONCE, _ROWS_AT_ONCE, _DECIMALS = 20_000, 100, 10


def json_parts(record: Mapping[str, Any], q3: Floats, pairs: PairTable) -> Iterator[str]:
    """`record`, with `q3` and `pairs` under those keys. Their numbers have ten decimals."""
    small = {key: value for key, value in record.items() if key not in ("q3", "pairs")}
    yield json.dumps(small, allow_nan=False)[:-1]
    for key, parts in ("q3", _matrix_parts(q3)), ("pairs", _pair_parts(pairs)):
        yield f', "{key}": ['
        yield from _separated(parts)
        yield "]"
    yield "}"


def _separated(parts: Iterable[str]) -> Iterator[str]:
    for at, part in enumerate(parts):
        yield from ("," * (at > 0), part)


def _elements(frame: "DataFrame", orient: Any) -> str:
    text: str = frame.to_json(orient=orient, double_precision=_DECIMALS)
    return text[1:-1]


def _matrix_parts(q3: Floats) -> Iterator[str]:
    import pandas as pd

    for at in range(0, len(q3), _ROWS_AT_ONCE):
        yield _elements(pd.DataFrame(q3[at : at + _ROWS_AT_ONCE]), "values")


def _pair_parts(pairs: PairTable) -> Iterator[str]:
    import pandas as pd

    names = np.array(pairs.names, object)
    for at in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = slice(at, at + _PAIRS_AT_ONCE)
        items = pd.Series(names[pairs.positions[some]].tolist(), dtype=object)
        columns = {name: column[some] for name, column in pairs.columns.items()}
        # In a large table most cells are null or false. Such a column is written once, and copied.
        same = [name for name, x in columns.items() if len(x) == _PAIRS_AT_ONCE and _is_constant(x)]
        shared = _elements(pd.DataFrame({x: columns.pop(x)[:1] for x in same}), "records")
        text = _elements(pd.DataFrame({"items": items, **columns}), "records")
        # No name can hold the start of a record, since its quotation marks would be escaped.
        yield text.replace('{"items"', f'{shared[:-1]},"items"') if same else text


def _is_constant(column: NDArray[Any]) -> bool:
    return bool((column == column[0]).all() or (column != column).all())

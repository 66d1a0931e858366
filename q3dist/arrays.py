"""Names for the array types, their distinct rows, and their conversion to strict JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Scores = NDArray[np.int8]

MISSING = -1  # the score of an item that was not answered


def row_keys(rows: NDArray[Any]) -> NDArray[Any]:
    """One value a row, which sorts as its bytes do. A short integer sorts far faster."""
    octets = np.ascontiguousarray(rows).view(np.uint8)
    if octets.shape[1] > 8:
        return octets.view(f"V{octets.shape[1]}").ravel()
    size = 2 if octets.shape[1] <= 2 else 8
    words = np.zeros((len(rows), size), np.uint8)
    words[:, : octets.shape[1]] = octets
    return words.view(f">u{size}").ravel().astype(f"u{size}")


def distinct_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """The first place of each distinct row, in the order of `row_keys`, and which each row is."""
    _, first, which = np.unique(row_keys(rows), return_index=True, return_inverse=True)
    return first, which


def places_in(order: Ints) -> Ints:
    """Where each of 0, 1, 2, ... stands in an order of them."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def to_json_types(value: Any) -> Any:
    """Turn arrays and tuples into lists, and NaN and infinities into None, at any depth."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f":
            return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
        return to_json_types(value.tolist()) if value.dtype == object else value.tolist()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_types(item) for item in value]
    return value

"""A lookup's tables."""

from typing import Any

import pandas as pd

from q3dist.lookup.answer import CriticalValue

_TEST = (
    "statistic",
    "alpha",
    "value",
    "error",
    "source",
    "observed",
    "p_value",
    "p_bound",
    "verdict",
)


def _critical_values(result: Any) -> pd.DataFrame:
    answers = [result] if isinstance(result, CriticalValue) else [result.q3_max, result.q3_star]
    return pd.DataFrame([found.to_dict() for found in answers if found])[list(_TEST)]


def _pairs(result: Any) -> pd.DataFrame | None:
    if isinstance(result, CriticalValue):
        return None
    rows = [(*pair.items, pair.q3, pair.above_mean) for pair in result.pairs]
    return pd.DataFrame(rows, columns=["item_1", "item_2", "q3", "above_mean"])


TABLES = {"critical_values": _critical_values, "pairs": _pairs}

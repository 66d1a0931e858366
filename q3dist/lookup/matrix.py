"""Judges a Q3 matrix from another program."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from q3dist.arrays import to_json_types
from q3dist.errors import InputError, Setting
from q3dist.formats.matrix.reader import Q3Matrix
from q3dist.lookup.answer import CriticalValue, Verdict
from q3dist.lookup.request import Request
from q3dist.null.design import STATISTICS


@dataclass(frozen=True)
class PairOverCutOff:
    items: tuple[str, str]
    q3: float
    above_mean: float


@dataclass(frozen=True)
class MatrixJudgement:
    """A Q3 matrix beside its critical values.

    Attributes
    ----------
    q3_max, q3_star
        Each statistic's critical value, with the observed value and its p-value in `test`.
    statistic
        The one of the two that gives `verdict` and `pairs`.
    pairs
        The pairs over the cut-off, strongest first.
    """

    items: tuple[str, ...]
    mean_q3: float
    q3_max: CriticalValue
    q3_star: CriticalValue
    statistic: str
    pairs: tuple[PairOverCutOff, ...]
    warnings: tuple[str, ...]

    @property
    def cut_off(self) -> CriticalValue:
        return self.q3_max if self.statistic == "q3_max" else self.q3_star

    @property
    def verdict(self) -> Verdict | None:
        return self.cut_off.verdict

    def to_dict(self) -> dict[str, Any]:
        tests = {
            name: {**found.to_dict(), "critical_value": found.value}
            for name, found in (("q3_max", self.q3_max), ("q3_star", self.q3_star))
        }
        plain: dict[str, Any] = to_json_types({**asdict(self), **tests, "verdict": self.verdict})
        return plain

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "MatrixJudgement":
        return cls(
            tuple(given["items"]),
            given["mean_q3"],
            CriticalValue.from_dict(given["q3_max"]),
            CriticalValue.from_dict(given["q3_star"]),
            given["statistic"],
            tuple(
                PairOverCutOff(**pair | {"items": tuple(pair["items"])}) for pair in given["pairs"]
            ),
            tuple(given["warnings"]),
        )


def matrix_request(matrix: Q3Matrix, items: int | None = None, **keywords: Any) -> Request:
    """The request for a matrix, which itself gives the items and the observed values."""
    if items not in (None, len(matrix.items)):
        raise InputError(
            Setting("items"), f": the matrix has {len(matrix.items)} items, not {items}."
        )
    if keywords.get("observed") is not None:
        raise InputError("Give a matrix or ", Setting("observed"), ", not both.")
    return Request(items=len(matrix.items), **keywords)


def judge_pairs(
    matrix: Q3Matrix, request: Request, ask: Callable[[Request], CriticalValue]
) -> MatrixJudgement:
    """Test both statistics. Only their observed values reach `ask`, never names or pairs."""
    firsts, seconds = np.triu_indices(len(matrix.items), 1)
    values = matrix.q3[firsts, seconds].clip(-1, 1)
    mean = float(values.mean())
    by_pair = {"q3_max": values, "q3_star": (values - mean).clip(0)}
    answers = {
        name: ask(request.changed(statistic=name, observed=float(by_pair[name].max())))
        for name in dict.fromkeys((request.statistic, *STATISTICS))
    }
    over = np.flatnonzero(by_pair[request.statistic] > answers[request.statistic].value)
    pairs = tuple(
        PairOverCutOff(
            (matrix.items[firsts[at]], matrix.items[seconds[at]]),
            float(values[at]),
            float(values[at] - mean),
        )
        for at in over[np.argsort(-values[over], kind="stable")]
    )
    expected, warnings = -1 / (len(matrix.items) - 1), []
    if mean > expected / 4:
        warnings.append(
            f"The mean Q3 is {mean:.3f}, where about {expected:.3f} is usual. Check that these are "
            "residual correlations, not centred (aQ3), and not from EAP persons."
        )
    return MatrixJudgement(
        matrix.items,
        mean,
        answers["q3_max"],
        answers["q3_star"],
        request.statistic,
        pairs,
        tuple(warnings),
    )

"""Judges a Q3 matrix from another program."""

from dataclasses import dataclass
from typing import Any, ClassVar

from q3dist.arrays import to_json_types
from q3dist.displayed import Displayed
from q3dist.errors import InputError, Setting
from q3dist.formats.matrix.reader import Q3Matrix
from q3dist.lookup.answer import CriticalValue, Verdict
from q3dist.lookup.answering import Ask
from q3dist.lookup.request import Request
from q3dist.null.design import STATISTICS
from q3dist.null.study import TABLE_OPTIONS

_ONLY_LARGEST = (
    "Table 23.99 lists only the largest correlations, so their mean and Q3,* cannot be got from "
    "it. Q3,max was tested, and the table may omit further pairs over the cut-off. ICORFILE= "
    "writes them all."
)


@dataclass(frozen=True)
class PairOverCutOff:
    items: tuple[str, str]
    q3: float
    above_mean: float | None


@dataclass(frozen=True)
class MatrixJudgement(Displayed):
    """A Q3 matrix beside its critical values.

    Attributes
    ----------
    q3_max, q3_star
        Each statistic's critical value, with the observed value and its p-value in `test`.
        `q3_star` and `mean_q3` are None for a list of only the largest correlations.
    statistic
        The one of the two that gives `verdict` and `pairs`.
    pairs
        The pairs over the cut-off, strongest first.
    """

    kind: ClassVar[str] = "lookup"

    items: tuple[str, ...]
    mean_q3: float | None
    q3_max: CriticalValue
    q3_star: CriticalValue | None
    statistic: str
    pairs: tuple[PairOverCutOff, ...]
    warnings: tuple[str, ...]

    @property
    def cut_off(self) -> CriticalValue:
        return self.q3_star if self.q3_star and self.statistic == "q3_star" else self.q3_max

    @property
    def verdict(self) -> Verdict | None:
        return self.cut_off.verdict

    def to_dict(self) -> dict[str, Any]:
        tests = {
            name: found and {**found.to_dict(), "critical_value": found.value}
            for name, found in (("q3_max", self.q3_max), ("q3_star", self.q3_star))
        }
        rest = {"pairs": list(map(vars, self.pairs)), "verdict": self.verdict}
        plain: dict[str, Any] = to_json_types(vars(self) | tests | rest)
        return plain

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "MatrixJudgement":
        return cls(
            tuple(given["items"]),
            given["mean_q3"],
            CriticalValue.from_dict(given["q3_max"]),
            given["q3_star"] and CriticalValue.from_dict(given["q3_star"]),
            given["statistic"],
            tuple(
                PairOverCutOff(**pair | {"items": tuple(pair["items"])}) for pair in given["pairs"]
            ),
            tuple(given["warnings"]),
        )


def matrix_request(matrix: Q3Matrix, **keywords: Any) -> Request:
    """The request for a matrix, which itself gives the items, the largest Q3 and the mean."""
    stated = {name: value for name, value in keywords.items() if value is not None}
    for name in stated.keys() & {"observed", "largest", "mean"}:
        raise InputError("Give a matrix or ", Setting(name), ", not both.")
    for name, value in matrix.shows.items():
        if str(stated.setdefault(name, value)).lower() != value:
            raise InputError(Setting(name, value), " is what this table shows. Leave it out.")
    has_tables, count = not stated.keys().isdisjoint(TABLE_OPTIONS), len(matrix.items)
    if not matrix.is_whole and stated.get("statistic") == "q3_star":
        raise InputError(Setting("statistic"), ": ", _ONLY_LARGEST.partition(" Q3,max")[0])
    if not has_tables and matrix.is_whole:
        stated.setdefault("items", count)
    elif not has_tables and "items" not in stated:
        raise InputError(Setting("items"), " is needed: Table 23.99 does not list them all.")
    elif matrix.is_whole and stated.get("items") == count:
        del stated["items"]
    request = Request(stated, largest=matrix.largest, mean=matrix.mean)
    if request.items < count or (matrix.is_whole and request.items > count):
        option = Setting("thresholds" if has_tables else "items")
        raise InputError(option, f": the matrix has {count} items, not {request.items}.")
    return request


def judge_pairs(matrix: Q3Matrix, request: Request, ask: Ask) -> MatrixJudgement:
    """Test both statistics. Only the largest Q3 and the mean reach `ask`, never names or pairs."""
    mean = request.mean
    names = dict.fromkeys((request.statistic, *(STATISTICS if matrix.is_whole else ())))
    answers = {name: ask(request.changed(statistic=name)) for name in names}
    found = answers[request.statistic]
    above = found.value + (mean or 0) * (request.statistic == "q3_star")
    pairs = tuple(
        PairOverCutOff((first, second), q3, None if mean is None else q3 - mean)
        for first, second, q3 in (matrix.largest_pairs(above=above) if found.is_exceeded else ())
    )
    warnings = (*found.notes, *[_ONLY_LARGEST] * (not matrix.is_whole))
    both = answers["q3_max"], answers.get("q3_star")
    return MatrixJudgement(matrix.items, mean, *both, request.statistic, pairs, warnings)

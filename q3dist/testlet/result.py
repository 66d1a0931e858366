"""What `fit_testlets` returns."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from q3dist.arrays import to_json_types
from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.displayed import Displayed
from q3dist.responses.model import ReadingSummary
from q3dist.testlet.models import ModelComparison
from q3dist.version import METHOD_VERSION, __version__

_FROM_ANALYSIS = (
    "reliability", "q3", "q3_max", "q3_star", "clusters", "residuals", "extremes", "min_pair_n",
    "replicates", "flagged", "method", "repeats",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class TestletAnalysis(ModelComparison, Displayed):
    """Both views of Ha, Nguyen & Stoeckel (2025): the two models, and the residual correlations.

    Attributes
    ----------
    analysis
        What `analyze` gives: the Q3 matrix, the flagged pairs, the cluster test, and person and
        item reliability and separation. None if `replicates` was 0.
    reading
        Which columns and rows were used.
    """

    kind: ClassVar[str] = "testlets"

    analysis: Analysis | None = field(repr=False)
    reading: ReadingSummary = field(repr=False)

    @property
    def items(self) -> tuple[str, ...]:
        return self.reading.items

    def largest_q3(self, count: int = 10) -> list[Pair]:
        """The pairs with the highest residual correlations, highest first."""
        return self._ranked_pairs(1, count)

    def smallest_q3(self, count: int = 10) -> list[Pair]:
        """The pairs with the lowest residual correlations, lowest first."""
        return self._ranked_pairs(-1, count)

    def _ranked_pairs(self, direction: int, count: int) -> list[Pair]:
        if self.analysis is None:
            return []
        pairs = self.analysis.pairs
        return list(pairs.take(pairs.ranked("q3")[::direction][:count]))

    def to_dict(self) -> dict[str, Any]:
        """Everything, in JSON's types. None stands for undefined, and for no upper limit."""
        analysis = self.analysis.to_dict() if self.analysis else dict.fromkeys(_FROM_ANALYSIS)
        return {
            "items": list(self.items),
            **super().to_dict(),
            "largest_q3": list(map(_pair_record, self.largest_q3())),
            "smallest_q3": list(map(_pair_record, self.smallest_q3())),
            **{key: analysis[key] for key in _FROM_ANALYSIS},
            "reading": self.reading.to_dict(),
            "version": __version__,
            "method_version": METHOD_VERSION,
        }


def _pair_record(pair: Pair) -> dict[str, Any]:
    names = ("items", "q3", "shared_variance", "n", "same_testlet")
    return {name: to_json_types(getattr(pair, name)) for name in names}

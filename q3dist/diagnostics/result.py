"""What `analyze` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from q3dist.arrays import Floats, Ints, to_json_types
from q3dist.diagnostics.findings import ClusterTest, Pair, PairTable, ScaleTest
from q3dist.diagnostics.reliability import Precision
from q3dist.displayed import Displayed
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import item_locations
from q3dist.null.distribution import NullDistribution, SparseCounts
from q3dist.responses.model import ReadingSummary
from q3dist.version import METHOD_VERSION, __version__


@dataclass(frozen=True, eq=False)
class Analysis(Displayed):
    """Local dependence in one data set, judged by a bootstrap fitted to it.

    Attributes
    ----------
    q3_max, q3_star, mean_q3
        The tests of the whole scale.
    pairs
        Every pair with its own null. See also `flagged` and `induced`.
    clusters
        The test of the testlets, if they were given.
    null
        The replicates of Q3,max and Q3,*, with the conventions, seed and sparse-data counts.
    rounds
        How many further bootstraps confirmed the flags; None if they were not confirmed.
    fit, precision, rows
        The item and person estimates, their errors, and each person's identity.
    reading
        Which columns and rows were used.
    gates
        The filter questions, whose responses the bootstrap kept as observed.
    """

    kind: ClassVar[str] = "analysis"

    q3_max: ScaleTest
    q3_star: ScaleTest
    mean_q3: ScaleTest = field(repr=False)
    pairs: PairTable = field(repr=False)
    clusters: ClusterTest | None
    testlets: Mapping[str, tuple[int, ...]] = field(repr=False)
    alpha: float
    generator: str
    null: NullDistribution = field(repr=False)
    rounds: int | None = field(repr=False)
    fit: RaschFit = field(repr=False)
    precision: Precision = field(repr=False)
    rows: Sequence[object] = field(repr=False)
    reading: ReadingSummary = field(repr=False)
    gates: tuple[str, ...] = field(default=(), repr=False)

    @property
    def items(self) -> tuple[str, ...]:
        return self.reading.items

    @property
    def n_persons(self) -> int:
        return self.reading.n_persons

    @property
    def estimator(self) -> str:
        return "pairwise conditional ML" if self.fit.pairwise else "conditional ML"

    @property
    def thresholds(self) -> list[Floats]:
        """Each item's thresholds, centred. NaN beside a category that nobody used."""
        return self.fit.thresholds

    @property
    def item_locations(self) -> Floats:
        return item_locations(self.fit.log_weights)

    @property
    def q3(self) -> Floats:
        """The residual correlations as a square matrix, NaN where untested."""
        matrix = np.eye(len(self.items))
        first, second = self.pairs.positions.T
        matrix[first, second] = matrix[second, first] = self.pairs.columns["q3"]
        return matrix

    @property
    def flagged(self) -> list[Pair]:
        """The dependent pairs, strongest first."""
        return list(self.pairs.take(self.pairs.ranked(only="flagged")))

    @property
    def induced(self) -> list[Pair]:
        """Pairs that stood out only because of stronger dependence elsewhere."""
        return list(self.pairs.take(self.pairs.ranked(only="induced")))

    def strongest(self, count: int) -> Ints:
        """The numbers of the pairs that stand out most, the flagged ones first."""
        ranked = self.pairs.ranked()
        flagged = self.pairs.columns["flagged"][ranked].astype(bool)
        return ranked[(~flagged).argsort(kind="stable")][:count]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with None for what is untested. It holds no person's data."""
        clusters = self.clusters and {
            **asdict(self.clusters.test),
            "within": self.clusters.within,
            "between": self.clusters.between,
            "mean_q3": self.clusters.mean_q3,
        }
        record: dict[str, Any] = to_json_types(
            {
                "items": self.items,
                "n_persons": self.n_persons,
                "n_persons_correlated": self.fit.kept.sum(),
                "thresholds": self.thresholds,
                "item_locations": self.item_locations,
                "q3": self.q3,
                "q3_max": asdict(self.q3_max),
                "q3_star": asdict(self.q3_star),
                "mean_q3": asdict(self.mean_q3),
                "pairs": [vars(pair) for pair in self.pairs],
                "flagged": [pair.items for pair in self.flagged],
                "induced": [pair.items for pair in self.induced],
                "confirmation_rounds": self.rounds,
                "clusters": clusters,
                "testlets": {
                    name: [self.items[item] for item in members]
                    for name, members in self.testlets.items()
                },
                "reliability": {
                    "persons": asdict(self.precision.persons),
                    "items": asdict(self.precision.items),
                },
                **self.null.method.to_dict(),
                "gates": self.gates,
                "estimator": self.estimator,
                "generator": self.generator,
                "replicates": self.null.replicates,
                "alpha": self.alpha,
                "seed": self.null.seed,
                "sparse": {
                    "observed": SparseCounts(*self.fit.sparse.astype(int).tolist()).to_dict(),
                    "replicates": self.null.sparse.to_dict(),
                },
                "reading": self.reading.to_dict(),
                "version": __version__,
                "method_version": METHOD_VERSION,
            }
        )
        return record

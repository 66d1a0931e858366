"""What `analyze` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from q3dist.arrays import Floats, Ints, to_json_types
from q3dist.diagnostics.findings import (
    ClusterTest,
    Dimension,
    Discrimination,
    Grouping,
    Pair,
    PairTable,
    Repeats,
    ScaleTest,
)
from q3dist.diagnostics.reliability import Precision
from q3dist.displayed import Displayed
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import item_locations
from q3dist.null.distribution import NullDistribution, SparseCounts
from q3dist.responses.model import ReadingSummary
from q3dist.version import METHOD_VERSION, __version__

_ITEM_ESTIMATORS = {
    "pairwise": "pairwise conditional ML",
    "cml": "conditional ML",
    "jml": "joint ML",
    "mml": "marginal ML",
}


@dataclass(frozen=True, eq=False)
class Analysis(Displayed):
    """Local dependence in one data set, judged by a bootstrap fitted to it.

    Attributes
    ----------
    q3_max, q3_star, mean_q3
        The tests of the whole scale.
    pairs
        Every pair with its own null. See also `flagged`, `explained` and `induced`.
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
    dimension
        The test of a second dimension, for 4 to 500 items.
    discrimination
        The items' slopes. They are fitted only if something stood out under the Rasch model.
    group, repeats
        How the items differ between groups, and how repeated persons were allowed for.
    corrected_reliability
        The persons' reliability with the dependence counted as error; NaN if none was found.
    can_detect
        False if the sample is too thin for any pair to be flagged, whatever its Q3.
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
    gates: tuple[str, ...] = field(repr=False)
    dimension: Dimension | None = field(repr=False)
    discrimination: Discrimination | None = field(repr=False)
    group: Grouping | None = field(repr=False)
    repeats: Repeats | None = field(repr=False)
    corrected_reliability: float = field(repr=False)
    can_detect: bool = field(repr=False)

    @property
    def items(self) -> tuple[str, ...]:
        return self.reading.items

    @property
    def n_persons(self) -> int:
        return self.reading.n_persons

    @property
    def estimator(self) -> str:
        return _ITEM_ESTIMATORS[self.fit.method.item_estimator]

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

    @property
    def explained(self) -> list[Pair]:
        """Pairs that stood out under the Rasch model, but for another reason than dependence."""
        return list(self.pairs.take(self.pairs.ranked(only="explained_by")))

    @property
    def disordered(self) -> tuple[str, ...]:
        """The items with a threshold below the one before it."""
        steps = zip(self.items, self.fit.generating.thresholds, strict=True)
        return tuple(item for item, own in steps if (np.diff(own) < 0).any())

    def strongest(self, count: int) -> Ints:
        """The numbers of the pairs that stand out most, the flagged ones first."""
        ranked = self.pairs.ranked()
        flagged = self.pairs.columns["flagged"][ranked].astype(bool)
        return ranked[(~flagged).argsort(kind="stable")][:count]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with None for what is untested. It holds no person's data."""
        return self._record(
            to_json_types([vars(pair) for pair in self.pairs]), to_json_types(self.q3)
        )

    def _record(self, pairs: object, q3: object) -> dict[str, Any]:
        dimension = self.dimension and {
            **asdict(self.dimension.test),
            "loadings": dict(zip(self.items, self.dimension.loadings, strict=True)),
            "sides": self.dimension.sides,
            "describes_flags": self.dimension.describes_flags,
        }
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
                "disordered": self.disordered,
                "q3": None,
                "q3_max": asdict(self.q3_max),
                "q3_star": asdict(self.q3_star),
                "mean_q3": asdict(self.mean_q3),
                "pairs": None,
                "flagged": [pair.items for pair in self.flagged],
                "induced": [pair.items for pair in self.induced],
                "confirmation_rounds": self.rounds,
                "can_detect": self.can_detect,
                "clusters": clusters,
                "dimension": dimension,
                "discrimination": self.discrimination and asdict(self.discrimination),
                "group": self.group and asdict(self.group),
                "repeats": self.repeats and asdict(self.repeats),
                "testlets": {
                    name: [self.items[item] for item in members]
                    for name, members in self.testlets.items()
                },
                "reliability": {
                    "persons": asdict(self.precision.persons),
                    "items": asdict(self.precision.items),
                    "corrected": self.corrected_reliability,
                },
                **self.null.method.to_dict(),
                "method": asdict(self.fit.method),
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
        return record | {"q3": q3, "pairs": pairs}

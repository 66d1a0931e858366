"""What `analyze` returns."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from q3dist.arrays import Floats, Ints, to_json_types
from q3dist.detection.detectable import Detectable, detectable_dependence
from q3dist.diagnostics.findings import (
    ClusterTest,
    Dimension,
    Discrimination,
    Grouping,
    Pair,
    PairTable,
    Repeats,
    Rule,
    ScaleTest,
)
from q3dist.diagnostics.json_text import json_parts
from q3dist.diagnostics.reliability import Precision
from q3dist.displayed import Displayed
from q3dist.engine.fitting import RaschFit
from q3dist.engine.parameters import item_locations
from q3dist.method import Sampling
from q3dist.null.design import STATISTICS
from q3dist.null.distribution import NullDistribution, SparseCounts
from q3dist.null.statistics import CLUSTERS, EIGENVALUE, MOST_ITEMS_FACTORED
from q3dist.responses.model import ReadingSummary
from q3dist.version import METHOD_VERSION, __version__

_CUSTOMARY_RULES = ("q3_star", 0.2), ("q3_max", 0.2), ("q3_max", 0.3)
_MANY_PAIRS = 50_000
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
    fell_back
        Whether full conditional ML took the place of pairwise, which left items unidentified.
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
    fell_back: bool = field(repr=False)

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
    def undecided(self) -> list[Pair]:
        """Under RUMM's method, the pairs that stand out only while extreme persons are dropped."""
        columns = self.pairs.columns
        standing_out = np.flatnonzero((columns["p_adjusted"] <= self.alpha) & ~columns["flagged"])
        return [pair for pair in self.pairs.take(standing_out) if not pair.explained_by]

    @property
    def dependence_found(self) -> bool:
        """In some pair, or in the testlets."""
        return bool(
            self.pairs.columns["flagged"].any() or (self.clusters and self.clusters.flagged)
        )

    @property
    def scale_tests(self) -> dict[str, ScaleTest]:
        """Every test of the whole scale, by name."""
        further = {CLUSTERS: self.clusters, EIGENVALUE: self.dimension}
        tests = {"q3_max": self.q3_max, "q3_star": self.q3_star, "mean_q3": self.mean_q3}
        return tests | {name: part.test for name, part in further.items() if part}

    @property
    def rules(self) -> list[Rule]:
        """What the customary cut-offs say of these data, and of the replicates."""
        observed = {"q3_max": self.pairs.columns["q3"], "q3_star": self.pairs.columns["above_mean"]}
        return [
            Rule(
                name,
                cut,
                int(np.sum(observed[name] > cut)),
                float(np.mean(self.null.values(name) > cut)),
            )
            for name, cut in _CUSTOMARY_RULES
        ]

    @cached_property
    def detectable(self) -> Detectable | None:
        """The dependence that these data would show with 80% power, simulated on first use.

        None beyond 500 items, where that could take longer than the analysis.
        """
        if len(self.items) > MOST_ITEMS_FACTORED:
            return None
        sampling = Sampling(self.null.replicates, self.null.seed)
        found = detectable_dependence(
            self.fit, self.precision.persons.reliability, self.alpha, sampling
        )
        if self.repeats is None or found.dependence is None or found.excess is None:
            return found
        wider = math.sqrt(self.repeats.design_effect)
        return Detectable(found.dependence * wider, found.excess * wider, found.pair)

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

    def json_parts(self) -> Iterator[str]:
        """`to_dict` as text, in parts. Beyond 50,000 pairs, their numbers have ten decimals."""
        if len(self.pairs) <= _MANY_PAIRS:
            return iter([json.dumps(self.to_dict(), allow_nan=False)])
        return json_parts(self._record(None, None), self.q3, self.pairs)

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
                "critical_values": [
                    self.null.critical_value(name, level).to_dict()
                    for name in STATISTICS
                    for level in self.null.levels(self.alpha)
                ],
                "rules": [asdict(rule) for rule in self.rules],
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

"""The parts of an analysis: a test of the whole scale, of a pair, and of the testlets."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, overload

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints
from q3dist.null.distribution import critical_value_of, p_value_of

OTHER_PAIRS: Final = "other_pairs"
DISCRIMINATION: Final = "discrimination"
GROUP: Final = "group"
TRIVIAL_EXCESS: Final = 0.1


@dataclass(frozen=True)
class ScaleTest:
    """One statistic against its bootstrap, in the upper tail.

    `error` is the 95% half-width of the critical value's Monte Carlo error. `can_detect` is False
    where the critical value is at the statistic's ceiling.

    `p_value` is under the Rasch model. If it is at most alpha, `p_retest` allows for items that
    differ in discrimination or between groups, and `explained_by` says which removed the finding.
    The tests of clusters and of a second dimension are then not `significant`. Q3,max and Q3,* are
    the papers' tests, and stay so.
    """

    observed: float
    null_median: float
    critical_value: float
    error: float
    p_value: float
    significant: bool
    can_detect: bool
    p_retest: float = math.nan
    explained_by: str | None = None

    @property
    def stands(self) -> bool:
        """Whether it is significant, and nothing else explains that."""
        return self.significant and self.explained_by is None

    @classmethod
    def of(cls, observed: float, replicates: Floats, alpha: float, persons: int) -> "ScaleTest":
        critical = critical_value_of(replicates, "", alpha, persons)
        p_value = p_value_of(replicates, observed, persons)
        return cls(
            observed=float(observed),
            null_median=float(np.median(replicates)),
            critical_value=critical.value,
            error=critical.error,
            p_value=p_value,
            significant=p_value <= alpha,
            can_detect=critical.can_detect,
        )


@dataclass(frozen=True)
class ClusterTest:
    """Mean Q3 inside the testlets less mean Q3 of all other pairs.

    `mean_q3`, by testlet, is descriptive: dependence in one testlet raises it in the others.
    """

    test: ScaleTest
    within: float
    between: float
    mean_q3: Mapping[str, float]

    @property
    def p_value(self) -> float:
        return self.test.p_value

    @property
    def flagged(self) -> bool:
        """Whether the testlets are dependent, with no other explanation left."""
        return self.test.significant


@dataclass(frozen=True)
class Dimension:
    """The first eigenvalue of the Q3 matrix, which Winsteps calls the first contrast.

    Attributes
    ----------
    loadings, sides
        Of each item, and the items at each end, the furthest out first. If the test is significant,
        they are those of what misfit leaves unexplained.
    describes_flags
        Whether the flagged pairs are better seen as parts of those two sets than one by one.
    """

    test: ScaleTest
    loadings: Floats = field(repr=False, compare=False)
    sides: tuple[tuple[str, ...], tuple[str, ...]]
    describes_flags: bool


@dataclass(frozen=True)
class Discrimination:
    """Each item's slope over the median slope, and the items that stand out, furthest first."""

    slopes: Mapping[str, float]
    higher: tuple[str, ...]
    lower: tuple[str, ...]


@dataclass(frozen=True)
class GroupDifference:
    """An item is `logits` easier for one group than for another, at the same trait level."""

    item: str
    easier_for: str
    harder_for: str
    logits: float


@dataclass(frozen=True)
class Grouping:
    """The column that divides the persons, and the items that differ, the most first."""

    by: str
    sizes: Mapping[str, int]
    differences: tuple[GroupDifference, ...]


@dataclass(frozen=True)
class Repeats:
    """Rows share `persons` by the column `by`. That multiplies Q3's variance, on average so."""

    by: str
    persons: int
    design_effect: float


@dataclass(frozen=True)
class Rule:
    """A customary fixed cut-off on Q3 ("q3_max") or on Q3 less the mean Q3 ("q3_star").

    `false_alarms` is the share of the replicates in which some pair is above it.
    """

    statistic: str
    cut_off: float
    pairs_above: int
    false_alarms: float


@dataclass(frozen=True)
class Pair:
    """Two items. Numbers are NaN where the pair is untested.

    Attributes
    ----------
    above_mean, excess
        Q3 less the mean Q3, and Q3 less its own null median.
    p_value
        For this pair alone, had it been named in advance.
    p_adjusted
        By the step-down over all pairs, on `studentized`.
    p_retest
        The same, allowing for stronger pairs, discrimination and the group. NaN if not retested.
    flagged
        Both adjusted p-values are at most alpha: dependence is the explanation left.
    explained_by
        What removed the flag instead: "other_pairs" (the pair is `induced`), "discrimination" or
        "group".
    trivial
        Flagged, but Q3 is less than 0.1 above what independent items would give.
    d, d_low, d_high
        For a flagged pair, how many logits the answer to the first item moves the thresholds of
        the second (Andrich & Kreiner, 2010), with a 95% interval.
    """

    items: tuple[str, str]
    q3: float
    n: int
    null_25: float
    null_median: float
    null_75: float
    null_95: float
    null_99: float
    excess: float
    studentized: float
    p_value: float
    p_adjusted: float
    p_retest: float
    flagged: bool
    induced: bool
    same_testlet: bool
    explained_by: str | None
    trivial: bool
    above_mean: float
    d: float
    d_low: float
    d_high: float

    @property
    def shared_variance(self) -> float:
        return self.q3**2


@dataclass(frozen=True, eq=False)
class PairTable(Sequence[Pair]):
    """All pairs, in the order (1, 2), (1, 3), ..., (2, 3), ... Held as one array a field."""

    names: tuple[str, ...]
    positions: Ints = field(repr=False)  # (pairs, 2)
    columns: Mapping[str, NDArray[Any]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | list[Pair]:
        chosen = np.arange(len(self))[index] if isinstance(index, slice) else np.array([index])
        pairs = list(self.take(chosen))
        return pairs if isinstance(index, slice) else pairs[0]

    def __iter__(self) -> Iterator[Pair]:
        return self.take(np.arange(len(self)))

    def take(self, chosen: Ints) -> Iterator[Pair]:
        """The pairs with these numbers."""
        values = (column[chosen].tolist() for column in self.columns.values())
        for (first, second), *row in zip(self.positions[chosen].tolist(), *values, strict=True):
            items = self.names[first], self.names[second]
            yield Pair(items, **dict(zip(self.columns, row, strict=True)))

    def ranked(self, by: str = "studentized", only: str | None = None) -> Ints:
        """The numbers of the pairs with a value, highest first, and with the field `only` set."""
        values = self.columns[by].astype(float)
        wanted = ~np.isnan(values) & (True if only is None else self.columns[only].astype(bool))
        numbers = np.flatnonzero(wanted)
        return numbers[np.argsort(-values[numbers], kind="stable")]

"""What `power` returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from q3dist.arrays import to_json_types
from q3dist.displayed import Displayed
from q3dist.method import Q3Method, Sampling
from q3dist.planning.plan import SIZES
from q3dist.version import METHOD_VERSION, __version__

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True)
class Estimate:
    """The power of one study.

    Attributes
    ----------
    n, size
        The persons, and the dependence or the testlet variance. The one that was solved for is
        None if the target is out of reach; the powers are then those at the search's `limit`.
    dependent_items
        The pair, or each testlet, by the items' numbers from 1.
    power, error
        The chance that `analyze` flags the pair, or that its cluster test finds the testlets; and
        the 95% half-width of its simulation error.
    q3_star_power
        The chance that Q3,* exceeds its critical value, whichever pair has the largest Q3.
    excess
        By how much the dependence lifts Q3 above its value by chance.
    lost
        The share of studies in which `analyze` would put the dependence down to something else.
        It is already taken off the power.
    interval
        The 95% simulation interval of what was solved for.
    curve
        Pairs of n and approximate power, carried over from this study's replicates.
    """

    design: Mapping[str, Any]
    n: int | None
    size: float | None
    dependent_items: Sequence[Sequence[int]]
    power: float
    error: float
    q3_star_power: float
    excess: float
    lost: float
    interval: Sequence[float] | None
    limit: float | None
    curve: Sequence[Sequence[float]] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class PowerResult(Displayed):
    """The power of a planned study, or of each combination of listed values.

    `power`, `error`, `n`, `dependence`, `testlet_variance` and `q3_star_power` are those of the
    first of the `estimates`, which without lists is the only one.

    Attributes
    ----------
    size_name, solved
        "dependence" or "testlet_variance"; and the option that was solved for, or None.
    in_q3
        Pairs of a size and what it adds to Q3. Empty if the designs differ.
    """

    kind: ClassVar[str] = "power"

    estimates: Sequence[Estimate]
    lists: Mapping[str, Sequence[Any]]
    size_name: str
    solved: str | None
    target: float
    alpha: float
    in_q3: Sequence[Sequence[float]]
    top_score: int
    method: Q3Method
    sampling: Sampling

    @property
    def power(self) -> float:
        return self.estimates[0].power

    @property
    def error(self) -> float:
        return self.estimates[0].error

    @property
    def q3_star_power(self) -> float:
        return self.estimates[0].q3_star_power

    @property
    def n(self) -> int | None:
        return self.estimates[0].n

    @property
    def dependence(self) -> float | None:
        return self.estimates[0].size if self.size_name == "dependence" else None

    @property
    def testlet_variance(self) -> float | None:
        return self.estimates[0].size if self.size_name == "testlet_variance" else None

    def __repr__(self) -> str:
        shown = f"n={self.n}, {self.size_name}={self.estimates[0].size}, power={self.power:.3f}"
        return f"PowerResult({f'{len(self.estimates)} studies' if self.lists else shown})"

    def rows(self) -> list[dict[str, Any]]:
        """Each study's design and results, with NaN for a target that is out of reach."""
        rows = []
        for each in self.estimates:
            low, high = each.interval or (None, None)
            row = {**each.design, "n": each.n, self.size_name: each.size}
            if self.solved:
                row |= {f"{self.solved}_low": low, f"{self.solved}_high": high}
            row |= {x: getattr(each, x) for x in ("power", "error", "q3_star_power", "excess")}
            rows.append({name: math.nan if x is None else x for name, x in row.items()})
        return rows

    def to_dataset(self) -> "xarray.Dataset":
        """One dimension for each list. What was stated once becomes a scalar coordinate."""
        import xarray

        rows, shape = self.rows(), [len(values) for values in self.lists.values()]
        stated = {*self.estimates[0].design, "n", self.size_name} - {self.solved}
        variables = {
            name: (tuple(self.lists), np.reshape([row[name] for row in rows], shape))
            for name in rows[0]
            if name not in stated
        }
        coordinates = {name: x for name, x in rows[0].items() if name in stated}
        settings = {"alpha": self.alpha, "target": self.target, **asdict(self.sampling)}
        return xarray.Dataset(variables, coordinates | dict(self.lists), settings)

    def to_dict(self) -> dict[str, Any]:
        """Everything, in JSON's types. Without lists, the main numbers also stand at the top."""
        main = () if self.lists else ("power", "error", "n", *SIZES, "q3_star_power")
        record: dict[str, Any] = to_json_types(
            {
                **{name: getattr(self, name) for name in main},
                **asdict(self),
                "version": __version__,
                "method_version": METHOD_VERSION,
            }
        )
        return record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "PowerResult":
        """The inverse of `to_dict`."""
        plain = ("lists", "size_name", "solved", "target", "alpha", "in_q3", "top_score")
        return cls(
            estimates=[Estimate(**each) for each in record["estimates"]],
            method=Q3Method(**record["method"]),
            sampling=Sampling(**record["sampling"]),
            **{name: record[name] for name in plain},
        )

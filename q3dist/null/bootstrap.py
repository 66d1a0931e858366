"""The bootstrap of a fitted data set, described without its responses."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from q3dist import limits
from q3dist.arrays import Flags, Floats, Ints, to_json_types
from q3dist.engine.fitting import RaschFit
from q3dist.engine.generators import AtLocations, Generator, GivenScores
from q3dist.engine.layout import make_layout
from q3dist.engine.parameters import moved, threshold_limits
from q3dist.errors import InputError, one_of, whole_number
from q3dist.method import GENERATORS, Q3Method, Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.cost import pattern_seconds, shape_seconds
from q3dist.null.design import check_size, check_threshold_range
from q3dist.null.pairs import Bootstrap, bootstrap_pairs, replicates_fit
from q3dist.null.possible_scores import check_scores_possible
from q3dist.null.runs import Run
from q3dist.null.statistics import further_statistics


@dataclass(frozen=True, eq=False)
class BootstrapRequest:
    """All that a bootstrap needs. It holds no response and no name, but it is not anonymous.

    Attributes
    ----------
    log_weights
        (items, categories); -inf for a category that cannot occur.
    answered
        (patterns, items): the patterns of answered items.
    groups
        (groups, 3): a pattern's number, a total score, and how many persons have both; by pattern.
    locations
        Each group's person estimate.
    observed, inside
        Each pair's Q3, and whether it lies inside a testlet (None without testlets).
    """

    log_weights: Floats
    tops: Ints
    answered: Flags
    groups: Ints
    locations: Floats
    item_totals: Ints
    observed: Floats
    inside: Flags | None
    method: Q3Method
    generator: str
    sampling: Sampling

    @classmethod
    def of(
        cls,
        fit: RaschFit,
        inside: Flags | None,
        generator: str,
        sampling: Sampling,
    ) -> "BootstrapRequest":
        """The request for the data that were fitted."""
        layout, groups = fit.generating.layout, fit.generating.groups
        return cls(
            log_weights=fit.generating.log_weights,
            tops=layout.tops,
            answered=layout.answered,
            groups=np.column_stack([groups.pattern, groups.totals, groups.sizes]),
            locations=fit.generating.locations[groups.first],
            item_totals=fit.item_totals,
            observed=fit.q3,
            inside=inside,
            method=fit.method,
            generator=generator,
            sampling=sampling,
        )

    @property
    def persons(self) -> int:
        return int(self.groups[:, 2].sum())

    @property
    def replicates(self) -> int:
        return self.sampling.replicates

    def seconds(self) -> float:
        """A rough price on one core."""
        each = shape_seconds(self.persons, len(self.tops), int(self.tops.sum()))
        each *= 2 if self.answered.all() else 3
        each += pattern_seconds(
            len(self.answered), int(self.tops.sum()), self.method.item_estimator
        )
        passes = 1 if replicates_fit(len(self.observed), self.replicates) else 2
        return each * passes * self.replicates

    def to_generator(self) -> Generator:
        patterns, totals, sizes = self.groups.T
        per_pattern = np.bincount(patterns, sizes, len(self.answered)).astype(np.int64)
        layout = make_layout(self.tops, self.answered, per_pattern)
        middle = float(np.mean(threshold_limits(self.log_weights)))
        weights = moved(self.log_weights, middle)
        if self.generator == "plugin":
            return AtLocations(layout, weights, np.repeat(self.locations - middle, sizes))
        return GivenScores.of(layout, weights, np.repeat(totals, sizes))

    def run(
        self, map_blocks: BlockMapper, run: Run | None = None, family: Flags | None = None
    ) -> Bootstrap:
        """Run the bootstrap, if need be on replicates that took the responses to make."""
        run = run or Run.of(self.to_generator(), self.method, self.sampling, key=(0,))
        statistics = further_statistics(len(self.tops), self.inside)
        return bootstrap_pairs(
            run, self.observed, self.item_totals, map_blocks, statistics=statistics, family=family
        )

    def to_record(self) -> dict[str, Any]:
        """Strict JSON for `from_record`. A pattern is a string of 0 and 1."""
        record: dict[str, Any] = to_json_types(asdict(replace(self, answered=self.answered[:0])))
        record["answered"] = [
            (row + ord("0")).tobytes().decode() for row in self.answered.view("u1")
        ]
        return record

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "BootstrapRequest":
        """Rebuild a request that came from outside. The kernels trust what passes here."""
        try:
            log_weights = np.array(record["log_weights"], float)
            patterns = [np.frombuffer(text.encode(), np.uint8) for text in record["answered"]]
            request = cls(
                log_weights=np.where(np.isnan(log_weights), -np.inf, log_weights),
                tops=np.array(record["tops"], np.int64),
                answered=np.array(patterns) == ord("1"),
                groups=np.array(record["groups"], np.int64),
                locations=np.array(record["locations"], float),
                item_totals=np.array(record["item_totals"], np.int64),
                observed=np.array(record["observed"], float),
                inside=None if record["inside"] is None else np.array(record["inside"], bool),
                method=Q3Method(**record["method"]),
                generator=one_of("generator", record["generator"], GENERATORS),
                sampling=Sampling(**record["sampling"]),
            )
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"This is not a bootstrap request: {error}") from error
        request._check_shapes()
        request._check_values()
        return request

    def _check_shapes(self) -> None:
        items = whole_number("items", self.tops.size, limits.MIN_ITEMS, limits.MAX_ITEMS)
        _require(self.tops.ndim == 1 and self.tops.min() >= 1, "tops")
        top = whole_number("A top score", int(self.tops.max()), 1, limits.MAX_CATEGORIES - 1)
        pairs = (items * (items - 1) // 2,)
        _require(self.log_weights.shape == (items, top + 1), "log_weights")
        _require(self.answered.shape[1:] == (items,), "answered")
        _require(self.groups.shape[1:] == (3,), "groups")
        _require(self.locations.shape == self.groups.shape[:1], "locations")
        _require(self.item_totals.shape == (items,), "item_totals")
        _require(self.observed.shape == pairs, "observed")
        _require(self.inside is None or self.inside.shape == pairs, "inside")

    def _check_values(self) -> None:
        patterns, totals, sizes = self.groups.T
        _require(sizes.min() >= 1 and sizes.max() <= limits.MAX_PERSONS, "groups")
        whole_number("persons", self.persons, 3, limits.MAX_PERSONS)
        check_size(self.persons, len(self.tops), int(self.tops.sum()))
        in_runs = np.isin(np.diff(patterns), (0, 1)).all()
        _require(in_runs and patterns[0] == 0 and patterns[-1] == len(self.answered) - 1, "groups")
        _require(
            ((totals >= 0) & (totals <= (self.answered @ self.tops)[patterns])).all(), "groups"
        )
        _require(
            self.item_totals.min() >= 0 and self.item_totals.sum() == totals @ sizes, "item_totals"
        )
        used = np.isfinite(self.log_weights)
        beyond_top = np.arange(used.shape[1]) > self.tops[:, None]
        _require(used.any(axis=1).all() and not (used & beyond_top).any(), "log_weights")
        _require((np.abs(self.log_weights[used]) < 1e4).all(), "log_weights")
        _require(not np.isposinf(self.log_weights).any(), "log_weights")
        check_threshold_range(round(float(np.ptp(threshold_limits(self.log_weights))), 6))
        check_scores_possible(self.log_weights, self.answered, self.groups)
        _require(np.isfinite(self.locations).all(), "locations")
        tested = self.observed[~np.isnan(self.observed)]
        _require(len(tested) > 0 and np.abs(tested).max() <= 1, "observed")


def _require(holds: object, name: str) -> None:
    if not holds:
        raise InputError(f"The bootstrap request's {name!r} does not fit the rest of it.")

"""The null distribution of a user's own test, from another program's item and person tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from q3dist.arrays import MISSING, Floats, Ints, to_json_types
from q3dist.errors import InputError, Setting
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.distribution import NullDistribution
from q3dist.null.simulation import check_parameters, simulate_generator, simulate_parameters

if TYPE_CHECKING:
    from q3dist.engine.generators import Generator
    from q3dist.formats.small_table import TableSource

Table = TypeVar("Table")


@dataclass(frozen=True, eq=False)
class Parameters:
    """Each item's thresholds and each person's location, in logits on one scale.

    Attributes
    ----------
    scores, counts
        Each person's score on all items, and number of answers. With them, responses are drawn
        given the scores; without them, at the locations.
    fitted_model
        The model that the item table shows, if it shows one.
    """

    thresholds: list[Floats]
    persons: Floats
    scores: Ints | None = None
    counts: Ints | None = None
    fitted_model: str | None = None

    def __post_init__(self) -> None:
        check_parameters(self.thresholds, self.persons)
        Q3Method.take({"model": self.fitted_model})
        if self.scores is None and self.counts is None:
            return
        ranges = (0, sum(map(len, self.thresholds))), (1, len(self.thresholds))
        for values, (low, high) in zip((self.scores, self.counts), ranges, strict=True):
            fits = values is not None and values.shape == self.persons.shape
            if not fits or not np.isin(values, np.arange(low, high + 1)).all():  # type: ignore[arg-type]
                raise InputError("Each person needs a possible score, and a number of answers.")

    @classmethod
    def read(cls, thresholds: "TableSource", persons: "TableSource", generator: str) -> Self:
        """From an item table and a person table. "plugin" takes the locations as they are."""
        from q3dist.formats.estimates.items import read_items
        from q3dist.formats.estimates.persons import read_persons
        from q3dist.null.scores_behind import scores_behind, without_joint_bias

        items = _read("thresholds", read_items, thresholds)
        people = _read("persons", read_persons, persons)
        try:
            plain = cls(items.thresholds, people.locations, fitted_model=items.model)
        except InputError as error:
            raise InputError(error, " Winsteps must keep USCALE=1." * items.is_joint) from None
        found = scores_behind(items.thresholds, people) if generator == "conditional" else None
        if found is None:
            return plain
        steps = (
            without_joint_bias(items.thresholds, found[0]) if items.is_joint else items.thresholds
        )
        return cls(steps, people.locations, *found, items.model)

    def method(self, asked: Q3Method) -> Q3Method:
        """The method, with the tables' model in place of the one that its program defaults to."""
        if not (asked.program and self.fitted_model):
            return asked
        is_default = asked.model == Q3Method.of(program=asked.program).model
        return replace(asked, model=self.fitted_model) if is_default else asked

    def simulate(
        self, method: Q3Method, sampling: Sampling, map_blocks: BlockMapper = map_in_turn
    ) -> NullDistribution:
        method = self.method(method)
        if self.scores is None or self.counts is None:
            return simulate_parameters(self.thresholds, self.persons, method, sampling, map_blocks)
        generator = self._given_scores(self.scores, self.counts)
        return simulate_generator(generator, method, sampling, map_blocks)

    def _given_scores(self, scores: Ints, counts: Ints) -> "Generator":
        from q3dist.engine.generators import GivenScores
        from q3dist.engine.layout import person_patterns, sort_persons
        from q3dist.engine.parameters import log_weights_from
        from q3dist.null.scores_behind import expected_scores

        order = np.lexsort((scores, counts))
        scores, counts = scores[order].astype(np.int64), counts[order]
        tops = np.array([len(steps) for steps in self.thresholds])
        cells = np.zeros((len(scores), len(tops)), np.int8)
        if skippers := int((counts < len(tops)).sum()):
            # The tables do not say which answers are missing, so that is left to chance, once.
            ranks = np.random.default_rng(0).random((skippers, len(tops))).argsort(axis=1)
            answered = ranks < counts[:skippers, None]
            cells[:skippers][~answered] = MISSING
            _, by_item = expected_scores(self.thresholds)
            nodes = np.searchsorted(by_item.sum(axis=1)[:-1], scores[:skippers])
            scores[:skippers] = np.rint((by_item[nodes] * answered).sum(axis=1))
        layout, order = sort_persons(cells, tops)
        totals = scores[order][np.lexsort((scores[order], person_patterns(layout)))]
        pooled = np.concatenate(self.thresholds)
        middle = (pooled.min() + pooled.max()) / 2
        return GivenScores.of(
            layout, log_weights_from([x - middle for x in self.thresholds]), totals
        )

    def summary(self) -> dict[str, Any]:
        """What a result says of the tables."""
        items, sizes = len(self.thresholds), [len(steps) + 1 for steps in self.thresholds]
        return {
            "items": items,
            "n": len(self.persons),
            "categories": [min(sizes), max(sizes)],
            "generator": "plugin" if self.scores is None else "conditional",
            "missing": 0.0 if self.counts is None else float(1 - self.counts.mean() / items),
        }

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = to_json_types(vars(self))
        return plain

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        """Other keys of `given` are ignored."""
        whole: Any = (
            None if given.get(name) is None else np.array(given[name], float)
            for name in ("scores", "counts")
        )
        scores, counts = whole
        thresholds = [np.array(steps, float) for steps in given["thresholds"]]
        persons = np.array(given["persons"], float)
        return cls(thresholds, persons, scores, counts, given.get("fitted_model"))


def _read(name: str, reader: Callable[["TableSource"], Table], source: "TableSource") -> Table:
    try:
        return reader(source)
    except InputError as error:
        raise InputError(Setting(name), ": ", error, place=error.place) from None

"""Where replicates come from. A generator fills the responses that the pipeline then measures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.engine import draw, redraw
from q3dist.engine.lanes import padded
from q3dist.engine.layout import Layout
from q3dist.engine.parameters import for_kernels
from q3dist.engine.parts import Call
from q3dist.engine.streams import Stream


@dataclass(frozen=True, eq=False)
class Generator(ABC):
    """Data sets with this layout, whose estimates lie near the (items, categories) log-weights."""

    layout: Layout
    log_weights: Floats
    is_rasch: ClassVar[bool] = True  # whether conditional estimates tend to exactly these

    @abstractmethod
    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        """The parts that draw a data set, for blocks of at most `most` replicates."""

    def repeated(self, times: int) -> Self:
        """The same generator with every person `times` over."""
        return replace(self, layout=self.layout.repeated(times))

    def batch_size(self) -> int:
        """Replicates that are drawn together."""
        return 1

    def block_size(self) -> int:
        """Replicates that share a random stream. Changing this changes every result."""
        cells, batch = self.layout.persons * len(self.layout.tops), self.batch_size()
        return max(1, min(max(2**23 // cells, 4), 512) // batch) * batch


@dataclass(frozen=True, eq=False)
class AtLocations(Generator):
    """Rasch responses of persons who lie at `centres`, plus normal noise with `sd`."""

    centres: Floats
    sd: float = 0.0

    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        work = draw.new_trait_draw(self.log_weights, self.layout.persons)
        centres = np.zeros_like(work.locations)
        centres[: len(self.centres)] = self.centres
        return [
            draw.draw_normal_locations.bind(centres, float(self.sd), stream, work.locations),
            self._bind_items(work, stream, responses),
        ]

    def _bind_items(self, work: draw.TraitDraw, stream: Stream, responses: Scores) -> Call:
        return draw.draw_rasch_items.bind(work, stream, responses)

    def repeated(self, times: int) -> Self:
        return replace(super().repeated(times), centres=np.repeat(self.centres, times))


@dataclass(frozen=True, eq=False)
class Planted(AtLocations):
    """`AtLocations`, with local dependence.

    Attributes
    ----------
    pairs
        (first, second, d): the second item depends on the answer to the first, by d logits
        (Marais & Andrich, 2008).
    testlets
        (items, variance): these items share a normal random effect.
    """

    pairs: Sequence[tuple[int, int, float]] = ()
    testlets: Sequence[tuple[Sequence[int], float]] = ()

    def _bind_items(self, work: draw.TraitDraw, stream: Stream, responses: Scores) -> Call:
        departures = draw.no_departures(work)
        leader = np.arange(len(work.tops))
        for items, variance in self.testlets:
            leader[list(items)], departures.new_effect[min(items)] = min(items), True
            departures.effect_sds[list(items)] = np.sqrt(variance)
        departures.order[:] = np.argsort(leader, kind="stable")
        turn = np.argsort(departures.order)
        for first, second, dependence in self.pairs:
            if turn[first] >= turn[second]:
                raise ValueError(f"Item {first} must be drawn before item {second}.")
            departures.follows[second], departures.dependence[second] = first, dependence
        return draw.draw_departing_items.bind(work, departures, stream, responses)


@dataclass(frozen=True, eq=False)
class FreeSlopes(Generator):
    """The generalized partial credit model: P(k) is proportional to exp(k slope theta + weight k).

    Attributes
    ----------
    nodes, chances, chances_of
        A person's trait is one of the nodes, with the chances in their row of (rows, nodes)
        `chances`. By default all persons have the first row.
    held_items, held
        These items keep their (persons, items) scores.
    """

    is_rasch: ClassVar[bool] = False
    slopes: Floats
    nodes: Floats
    chances: Floats
    chances_of: Ints | None = None
    held_items: Flags | None = None
    held: Scores | None = None

    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        persons, nodes = self.layout.persons, np.array(self.nodes, float)
        work = draw.new_trait_draw(self.log_weights, persons)
        departures = draw.no_departures(work)._replace(slopes=np.array(self.slopes, float))
        if self.held is not None and self.held_items is not None:
            responses[:, :persons] = self.held.T
            departures = departures._replace(order=np.flatnonzero(~self.held_items))
        added = np.atleast_2d(self.chances).cumsum(axis=1)
        cumulative = np.ones((len(added), padded(len(nodes), 16)), np.float32)
        cumulative[:, : len(nodes)] = added / added[:, -1:]
        rows = np.zeros(persons) if self.chances_of is None else self.chances_of
        return [
            draw.draw_discrete_locations.bind(
                nodes, cumulative, rows.astype(np.int64), stream, work.locations
            ),
            draw.draw_departing_items.bind(work, departures, stream, responses),
        ]

    def repeated(self, times: int) -> Self:
        rows, held = (_repeated(each, times) for each in (self.chances_of, self.held))
        return replace(super().repeated(times), chances_of=rows, held=held)


@dataclass(frozen=True, eq=False)
class GivenScores(Generator):
    """Rasch responses given each person's total score, in which the trait cancels.

    Cells outside every unit keep the (persons, items) scores `held`.
    """

    units: redraw.Units
    held: Scores | None = None

    @classmethod
    def of(cls, layout: Layout, log_weights: Floats, totals: np.ndarray) -> Self:
        """Every item is redrawn. `totals` are in the layout's order."""
        units = redraw.plain_units(layout, for_kernels(log_weights), totals.astype(np.int16))
        return cls(layout, log_weights, units)

    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        if self.held is not None:
            responses[:, : self.layout.persons] = self.held.T
        work = redraw.new_redraw(self.units, most)
        return [redraw.restock.bind(work, stream), redraw.take.bind(work, stream, responses)]

    def repeated(self, times: int) -> Self:
        units = self.units._replace(
            layout=self.units.layout.repeated(times), totals=np.repeat(self.units.totals, times)
        )
        return replace(super().repeated(times), units=units, held=_repeated(self.held, times))

    def batch_size(self) -> int:
        return redraw.batch_size(self.units.layout)


def _repeated(by_person: Any, times: int) -> Any:
    return None if by_person is None else np.repeat(by_person, times, axis=0)

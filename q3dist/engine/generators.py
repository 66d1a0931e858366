"""Where replicates come from. A generator fills the responses that the pipeline then measures."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from q3dist.arrays import Floats, Scores
from q3dist.engine import draw, redraw
from q3dist.engine.layout import Layout
from q3dist.engine.parameters import for_kernels
from q3dist.engine.parts import Call
from q3dist.engine.streams import Stream


@dataclass(frozen=True, eq=False)
class Generator(ABC):
    """Data sets with this layout, whose estimates lie near the (items, categories) log-weights."""

    layout: Layout
    log_weights: Floats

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
        traits = draw.new_trait_draw(for_kernels(self.log_weights), self.centres, self.sd)
        return [draw.draw_at_traits.bind(traits, self.layout.tops, stream, responses)]

    def repeated(self, times: int) -> Self:
        return replace(super().repeated(times), centres=np.repeat(self.centres, times))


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
        held = None if self.held is None else np.repeat(self.held, times, axis=0)
        return replace(super().repeated(times), units=units, held=held)

    def batch_size(self) -> int:
        return redraw.batch_size(self.units.layout)

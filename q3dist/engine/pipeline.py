"""The one pipeline: items, persons, residuals, correlations. Observed data and replicates alike."""

from collections.abc import Sequence

import numpy as np

from q3dist.arrays import Ints, Scores
from q3dist.engine.correlate import correlate, drop_extremes, new_correlator
from q3dist.engine.generators import Generator
from q3dist.engine.item_fit import new_item_fit
from q3dist.engine.items import fit_items
from q3dist.engine.layout import Layout, blank_responses
from q3dist.engine.likelihood import ITEM_ESTIMATORS
from q3dist.engine.outcomes import Outcomes, new_outcomes, record
from q3dist.engine.pair_tables import count_responses, new_counts
from q3dist.engine.parameters import for_kernels
from q3dist.engine.parts import Call, Part, call
from q3dist.engine.persons import PERSON_ESTIMATORS
from q3dist.engine.residuals import bind_residuals
from q3dist.engine.shortcut import Shortcut, make_shortcut, no_shortcut
from q3dist.engine.streams import Stream, new_stream
from q3dist.method import Q3Method

_PILOT_PERSONS = 4_000


@Part
def _repeat(count: int, steps: Ints) -> None:
    for row in range(count):
        for step in steps:
            call(step, row)


class Pipeline:
    """A method's parts and buffers for one layout. It is not to be shared between threads.

    `residuals` lists the types to correlate, if there are more than the method's own.
    """

    def __init__(
        self,
        layout: Layout,
        method: Q3Method,
        shortcut: Shortcut | None = None,
        residuals: Sequence[str] = (),
    ) -> None:
        self.layout, self.stream = layout, new_stream(0, ())
        self.responses, self.counts = blank_responses(layout), new_counts(layout)
        self.likelihood = ITEM_ESTIMATORS[method.item_estimator](layout, self.counts)
        self.items = new_item_fit(self.likelihood)
        self.persons = PERSON_ESTIMATORS[method.estimator](layout, self.counts, self.items)
        self.correlator = work = new_correlator(layout, method)
        self.count = [
            count_responses.bind(self.responses, layout.tops, self.counts),
            *filter(None, [self.likelihood.count]),
        ]
        self._draw: list[Call] = []
        self._estimate = [
            fit_items.bind(self.likelihood, shortcut or no_shortcut(), self.items),
            self.persons.estimate,
        ]
        if method.extremes == "drop":
            self._estimate.append(drop_extremes.bind(layout, self.counts, work))
        self._correlate = [
            correlate.bind(layout, self.counts.planes, work, fill)
            for kind in residuals or [method.residuals]
            for fill in [
                bind_residuals(kind, self.responses, layout, self.items, self.persons, work)
            ]
        ]

    def draw_from(self, generator: Generator, most: int = 2**31) -> None:
        self._draw = generator.bind(self.responses, self.stream, most)

    def draw(self, stream: Stream, count: int = 1) -> Scores:
        """The last of `count` data sets, as (persons, items), without measuring any."""
        self._run(stream, count, self._draw)
        return self.scores()

    def scores(self) -> Scores:
        """The last data set, (persons, items)."""
        return self.responses[:, : self.layout.persons].T.copy()

    def run(self, stream: Stream, count: int, *, keep_pairs: bool = False) -> Outcomes:
        """Draw and measure `count` data sets."""
        tops, types = self.layout.tops, len(self._correlate)
        outcomes = new_outcomes(len(tops), types, count, keep_pairs=keep_pairs)
        kept = tops, self.counts.categories, self.items.bounded, self.correlator, outcomes
        steps = [*self._draw, *self.count, *self._estimate]
        for kind, correlating in enumerate(self._correlate):
            steps += correlating, record.bind(kind, *kept)
        self._run(stream, count, steps)
        return outcomes

    def measure(self, scores: Scores) -> Outcomes:
        """Measure (persons, items) scores that are in the layout's order."""
        self.responses[:, : self.layout.persons] = scores.T
        return self.run(self.stream, 1, keep_pairs=True)

    def _run(self, stream: Stream, count: int, steps: list[Call]) -> None:
        self.stream[:] = stream
        _repeat.bind(np.array(steps, np.int64))(count)
        stream[:] = self.stream


def find_shortcut(generator: Generator, method: Q3Method) -> Shortcut:
    """Learn the curvature of the replicates' likelihood from one large pilot data set."""
    pilot = generator.repeated(-(-_PILOT_PERSONS // generator.layout.persons))
    pipeline = Pipeline(pilot.layout, method)
    pipeline.draw_from(pilot, most=1)
    pipeline.draw(new_stream(0, ()))
    for count in pipeline.count:
        count()
    return make_shortcut(pipeline.likelihood, pipeline.items, for_kernels(generator.log_weights))

"""The one pipeline: items, persons, residuals, correlations. Observed data and replicates alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from q3dist.arrays import Ints, Scores
from q3dist.engine.correlate import add_by_persons, correlate, new_correlator
from q3dist.engine.counts import close_up, count_responses, new_counts
from q3dist.engine.extremes import Extremes, new_extremes, set_aside
from q3dist.engine.generators import Generator
from q3dist.engine.group_sums import bind_group_sums, suits_group_sums
from q3dist.engine.groups import assign_groups, new_score_groups
from q3dist.engine.item_tables import Sample
from q3dist.engine.items import Items
from q3dist.engine.layout import Layout, blank_responses
from q3dist.engine.locations import maximum_likelihood, weighted_likelihood
from q3dist.engine.outcomes import Outcomes, new_outcomes, record
from q3dist.engine.parameters import for_kernels
from q3dist.engine.parts import Call, Part, call
from q3dist.engine.persons import Persons, PersonsInput
from q3dist.engine.posterior import posterior_means, posterior_scores
from q3dist.engine.residuals import bind_residuals
from q3dist.engine.shortcut import Shortcut
from q3dist.engine.streams import Stream, new_stream
from q3dist.method import Q3Method

PERSON_ESTIMATORS: dict[str, Callable[[PersonsInput], Persons]] = {
    "wle": weighted_likelihood,
    "ml": maximum_likelihood,
    "eap": posterior_means,
    "posterior": posterior_scores,
}

_PILOT_PERSONS = 4_000
_STEPS_SAVED = 25  # by the shortcut, in each replicate
_SECONDS_BETWEEN_PAUSES = 0.1


@Part
def _repeat(first: int, last: Ints, steps: Ints) -> None:
    for row in range(first, last[0]):
        for step in steps:
            call(step, row)


class ItemStage:
    """The pipeline as far as the items. It is not to be shared between threads.

    Given another stage's `responses`, it measures the data sets that the other draws.

    Attributes
    ----------
    responses, given
        The kernels' data set, and its counts.
    measured, counts
        The same after any recoding by the method.
    prepare
        The parts that count a data set for the item estimator.
    """

    def __init__(self, layout: Layout, method: Q3Method, responses: Scores | None = None) -> None:
        top = int(layout.tops.max())
        self.model = method.model if top > 1 else "partial_credit"  # they are then the same
        if self.model == "rating_scale":
            layout = layout._replace(tops=np.full_like(layout.tops, top))
        self.layout, self.stream = layout, new_stream(0, ())
        self.responses = self.measured = blank_responses(layout) if responses is None else responses
        self.given = self.counts = new_counts(layout)
        self.prepare = [count_responses.bind(self.responses, layout.tops, self.given)]
        if method.empty_categories == "close" and top > 1 and self.model == "partial_credit":
            self.measured, self.counts = blank_responses(layout), new_counts(layout)
            self.prepare += [
                close_up.bind(self.responses, layout.tops, self.given.categories, self.measured),
                count_responses.bind(self.measured, layout.tops, self.counts),
            ]
        self.groups = new_score_groups(layout)
        self.prepare.append(assign_groups.bind(layout, self.counts.totals, self.groups))
        self.everyone = (np.arange(len(self.counts.totals)) < layout.persons).astype(np.int8)
        # Only marginal ML learns from extreme persons.
        marginal = method.item_estimator == "mml"
        self.extremes = self._find_extremes(repeatedly=not marginal)
        sample = (
            Sample(layout, self.measured, self.counts, self.groups, self.everyone)
            if marginal
            else Sample(
                layout, self.measured, self.extremes.counts, self.groups, self.extremes.kept
            )
        )
        self.items = Items(sample, self.extremes.possible, self.model, method.item_estimator)
        self.prepare += self.items.prepare
        self._draw: list[Call] = []

    def _find_extremes(self, *, repeatedly: bool) -> Extremes:
        work = new_extremes(self.layout, self.counts, shared_scale=self.model == "rating_scale")
        self.prepare.append(set_aside.bind(repeatedly, self.layout, self.counts, work))
        return work

    def draw_from(self, generator: Generator, most: int = 2**31) -> None:
        self._draw = generator.bind(self.responses, self.stream, most)

    def draw(self, stream: Stream, count: int = 1) -> Scores:
        """The last of `count` data sets, as (persons, items), without measuring any."""
        self._run(stream, count, self._draw)
        return self.scores()

    def scores(self) -> Scores:
        """The last data set, (persons, items)."""
        return self.responses[:, : self.layout.persons].T.copy()

    def load(self, scores: Scores) -> None:
        """Take (persons, items) scores that are in the layout's order."""
        self.responses[:, : self.layout.persons] = scores.T

    def count(self) -> None:
        self._run(self.stream, 1, self.prepare)

    def _run(
        self,
        stream: Stream,
        count: int,
        steps: list[Call],
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self.stream[:] = stream
        last = np.zeros(1, np.int64)
        repeat = _repeat.bind(last, np.array(steps, np.int64))
        while last[0] < count:
            first, started = int(last[0]), time.perf_counter()
            last[0] = min(first + self._rows_at_once, count)
            repeat(first)
            pace = (last[0] - first) / max(time.perf_counter() - started, 1e-9)
            self._rows_at_once = max(int(pace * _SECONDS_BETWEEN_PAUSES), 1)
            pause()
        stream[:] = self.stream

    _rows_at_once = 1


class Pipeline(ItemStage):
    """A method's parts and buffers for one layout.

    `residuals` lists the types to correlate, if there are more than the method's own.
    """

    def __init__(
        self,
        layout: Layout,
        method: Q3Method,
        shortcut: Shortcut | None = None,
        residuals: Sequence[str] = (),
        responses: Scores | None = None,
    ) -> None:
        super().__init__(layout, method, responses)
        layout, items = self.layout, self.items
        kept, n_kept, wanted = self.everyone, np.array([layout.persons]), self.counts.categories
        if method.extremes == "drop":
            # Joint ML drops every person whom it cannot use; the others only the plainly extreme.
            joint = method.item_estimator == "jml"
            dropping = self.extremes if joint else self._find_extremes(repeatedly=False)
            kept, n_kept = dropping.kept, dropping.n_kept
            wanted = dropping.possible if joint else wanted
        self.persons = PERSON_ESTIMATORS[method.estimator](
            PersonsInput(layout, self.groups, items.tables, items.extent, items.trait)
        )
        self.correlator = work = new_correlator(layout, method, kept, n_kept)
        self._wanted = wanted
        self.use(shortcut)
        self._correlate = []
        for kind in residuals or [method.residuals]:
            if kind == "raw" and self.persons.scores is None and suits_group_sums(layout):
                add_up = bind_group_sums(
                    self.counts, self.extremes, items.pair_sums, self.persons, work
                )
            else:
                fill = bind_residuals(
                    kind, self.measured, layout, items.bounded, self.groups, self.persons, work
                )
                add_up = add_by_persons.bind(layout, work, fill)
            self._correlate.append(correlate.bind(layout, self.counts.planes, work, add_up))

    def use(self, shortcut: Shortcut | None) -> None:
        self._estimate = [self.items.bind(shortcut, self._wanted), *self.persons.estimate]

    def run(
        self,
        stream: Stream,
        count: int,
        *,
        keep_pairs: bool = False,
        pause: Callable[[], None] = lambda: None,
    ) -> Outcomes:
        """Draw and measure `count` data sets. `pause` is called several times a second."""
        outcomes, steps = self._measuring(count, keep_pairs=keep_pairs)
        self._run(stream, count, [*self._draw, *steps], pause)
        return outcomes

    def run_beside(
        self, others: Sequence["Pipeline"], stream: Stream, count: int, pause: Callable[[], None]
    ) -> list[Outcomes]:
        """`run`, with the outcomes of `others` that share these responses after its own."""
        measuring = [each._measuring(count, keep_pairs=False) for each in (self, *others)]
        self._run(stream, count, sum((steps for _, steps in measuring), self._draw), pause)
        return [outcomes for outcomes, _ in measuring]

    def _measuring(self, count: int, *, keep_pairs: bool) -> tuple[Outcomes, list[Call]]:
        tops, types = self.layout.tops, len(self._correlate)
        outcomes = new_outcomes(len(tops), types, count, keep_pairs=keep_pairs)
        kept = tops, self.given.categories, self.items.bounded, self.correlator, outcomes
        steps = [*self.prepare, *self._estimate]
        for kind, correlating in enumerate(self._correlate):
            steps += correlating, record.bind(kind, *kept)
        return outcomes, steps

    def measure(self, scores: Scores) -> Outcomes:
        """Measure (persons, items) scores that are in the layout's order."""
        self.load(scores)
        return self.run(self.stream, 1, keep_pairs=True)


class Pilot(ItemStage):
    """Learns where replicates' estimates lie, and how they curve, from one large data set."""

    def __init__(self, layout: Layout, method: Q3Method) -> None:
        self._times = -(-_PILOT_PERSONS // layout.persons)
        self._is_conditional = method.item_estimator in ("pairwise", "cml")
        super().__init__(layout.repeated(self._times), replace(method, empty_categories="keep"))

    def learn(self, generator: Generator, replicates: int) -> Shortcut | None:
        """None where so few replicates would not repay it: it takes a step for each parameter."""
        if self.layout.tops.sum() > _STEPS_SAVED * replicates:
            return None
        self.draw_from(generator.repeated(self._times), most=1)
        self._run(new_stream(0, ()), 1, [*self._draw, *self.prepare])
        start = for_kernels(generator.log_weights) if self.model == "partial_credit" else None
        is_estimate = generator.is_rasch and self._is_conditional and start is not None
        return self.items.learn_shortcut(start, self._times, is_estimate=is_estimate)

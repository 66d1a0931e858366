"""One data set, and how replicates like it are run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from q3dist import limits
from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.diagnostics.filter_items import Filters, find_filter_items
from q3dist.engine.fitting import RaschFit, fit_identified
from q3dist.engine.generators import Generator
from q3dist.explanations.repeats import design_effects
from q3dist.method import Sampling
from q3dist.null.amended import AmendedRun, Replacement, Widening
from q3dist.null.blocks import BlockMapper
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.pairs import all_outcomes, pair_moments

# Keys that set the streams of the further runs apart. Those of the rounds count from 1.
_FILTERS_KEY, _MEANS_KEY, LARGE_KEY = 101, 102, 103
_FEWEST_FOR_MEANS = 500


@dataclass(frozen=True, eq=False)
class Sample:
    """Responses with their fit. `person_of` is None unless persons fill several rows."""

    scores: Scores
    fit: RaschFit
    person_of: Ints | None
    sampling: Sampling
    map_blocks: BlockMapper

    @property
    def tops(self) -> Ints:
        return self.fit.generating.layout.tops

    @cached_property
    def filters(self) -> Filters:
        return find_filter_items(self.scores, self.tops)

    @cached_property
    def design_effects(self) -> Floats | None:
        return (
            None
            if self.person_of is None
            else design_effects(self.scores, self.fit, self.person_of)
        )

    @property
    def design_effect(self) -> float:
        """The mean over the tested pairs."""
        effects = self.design_effects
        return 1.0 if effects is None else float(effects[~np.isnan(self.fit.q3)].mean())

    @cached_property
    def pair_items(self) -> Ints:
        """(pairs, 2): each pair's earlier and later item."""
        return np.column_stack(np.tril_indices(self.scores.shape[1], -1)[::-1])

    def pairs_among(self, items: Ints) -> Flags:
        return np.asarray(np.isin(self.pair_items, items).all(axis=1))

    def run(self, generator: Generator, key: int, replicates: int) -> AmendedRun:
        """The generator's replicates, right also for filter questions and repeated persons."""
        run = replace(self._plain_run(generator, key, replicates), replacement=self._filter_pairs)
        if self.design_effects is None:
            return run
        means, _ = pair_moments(
            self._for_means(run), self.map_blocks, "Allowing for repeated persons"
        )
        return replace(run, widening=Widening(np.nan_to_num(means), np.sqrt(self.design_effects)))

    def moments(
        self, of_items: Callable[[Ints, Flags], Generator], label: str
    ) -> tuple[Floats, Floats]:
        """Each pair's mean and SD. `of_items` draws some items, and holds those that are marked."""
        items = np.arange(self.scores.shape[1])
        generator = of_items(items, np.isin(items, self.filters.questions))
        run = self._plain_run(generator, _MEANS_KEY, self.few)
        if self._unfiltered:
            generator = of_items(self._asked_of_all, np.zeros(len(items), bool))
            run = replace(run, replacement=self._replacement(generator, self.few))
        means, sds = pair_moments(run, self.map_blocks, label)
        return means, sds if self.design_effects is None else sds * np.sqrt(self.design_effects)

    @cached_property
    def testable(self) -> Flags:
        """All pairs but those of two filter questions that cannot be drawn afresh."""
        testable = ~self.pairs_among(self.filters.questions)
        if self._filter_pairs:
            testable[self._filter_pairs.pairs] = True
        return testable

    @property
    def few(self) -> int:
        """Replicates enough for a mean: its error is then small beside that of the test."""
        replicates = self.sampling.replicates
        return min(replicates, max(replicates // 20, _FEWEST_FOR_MEANS))

    def _for_means(self, run: AmendedRun) -> AmendedRun:
        return replace(run, sampling=Sampling(self.few, self.sampling.seed), key=(*run.key, 0))

    def _plain_run(self, generator: Generator, key: int, replicates: int) -> AmendedRun:
        sampling = Sampling(replicates, self.sampling.seed)
        return AmendedRun.of(generator, self.fit.method, sampling, key=(key,))

    @property
    def _asked_of_all(self) -> Ints:
        return np.setdiff1d(np.arange(self.scores.shape[1]), self.filters.follow_ups)

    @cached_property
    def _unfiltered(self) -> RaschFit | None:
        """The fit without the follow-up items, if it has a pair of filter questions to test.

        Two filter questions that are both held would keep their dependence in every replicate.
        Without their follow-ups, nothing gives their answers away, and they can be redrawn.
        """
        items = self._asked_of_all
        if len(items) < limits.MIN_ITEMS or np.isin(self.filters.questions, items).sum() < 2:
            return None
        scores = self.scores[:, items]
        scores = scores[(scores >= 0).any(axis=1)]
        return fit_identified(scores, self.tops[items], self.fit.method)

    @cached_property
    def _filter_pairs(self) -> Replacement | None:
        if not self._unfiltered:
            return None
        request = BootstrapRequest.of(self._unfiltered, None, "conditional", self.sampling)
        return self._replacement(request.to_generator(), self.sampling.replicates)

    def _replacement(self, generator: Generator, replicates: int) -> Replacement:
        """The filter pairs' Q3 without the follow-ups, moved by what those add to the observed."""
        assert self._unfiltered
        remain, filtering = map(self.pairs_among, (self._asked_of_all, self.filters.questions))
        run = self._plain_run(generator, _FILTERS_KEY, replicates)
        blocks = all_outcomes(run, self.map_blocks, "Testing filter questions")
        q3 = np.vstack([block.q3[:, filtering[remain]] for block in blocks])
        pairs = np.flatnonzero(remain & filtering)
        return Replacement(pairs, q3 + self.fit.q3[pairs] - self._unfiltered.q3[filtering[remain]])

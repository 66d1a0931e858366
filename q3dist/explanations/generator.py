"""Locally independent data from a `SlopeFit`, with the same cells missing as in the observed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores
from q3dist.engine.generators import FreeSlopes, Generator
from q3dist.engine.layout import blank_responses, complete_layout, sort_persons
from q3dist.engine.parts import Call, Part
from q3dist.engine.streams import Stream
from q3dist.explanations.slopes import SlopeFit
from q3dist.null.absorbing import content_order


@Part
def _place(_: int, drawn: Scores, persons: Ints, responses: Scores) -> None:
    for item in range(len(drawn)):
        for at in range(len(persons)):
            responses[item, persons[at]] = drawn[item, at]


@dataclass(frozen=True, eq=False)
class ByGroup(Generator):
    """`common`, with each item easier in each group by its (groups, items) `shifts`."""

    common: FreeSlopes
    shifts: Floats
    group_of: Ints

    def bind(self, responses: Scores, stream: Stream, most: int) -> list[Call]:
        common, calls = self.common, list[Call]()
        assert common.held is not None and common.chances_of is not None
        for group, shifts in enumerate(self.shifts):
            persons = np.flatnonzero(self.group_of == group)
            own = replace(
                common,
                layout=complete_layout(self.layout.tops, len(persons)),
                log_weights=self.log_weights + np.outer(shifts, range(self.log_weights.shape[1])),
                chances=common.chances[common.chances_of[persons]],
                chances_of=np.arange(len(persons)),
                held=common.held[persons],  # which also marks the missing cells
            )
            drawn = blank_responses(own.layout)
            calls += *own.bind(drawn, stream, most), _place.bind(drawn, persons, responses)
        return calls

    def repeated(self, times: int) -> Self:
        common, group_of = self.common.repeated(times), self.group_of.repeat(times)
        return replace(super().repeated(times), common=common, group_of=group_of)


def independent_items(
    fit: SlopeFit, scores: Scores, tops: Ints, held: Flags, items: Ints | slice = slice(None)
) -> Generator:
    """Draw `items`, but for the `held` ones.

    Each trait comes from its person's own posterior, so that it keeps its tie to the held answers
    and to which items were answered.
    """
    rows = content_order(scores, fit.group_of)
    rows = rows[(scores[rows][:, items] >= 0).any(axis=1)]
    layout, order = sort_persons(scores[rows][:, items], tops[items])
    rows = rows[order]
    log_weights = fit.log_weights[items, : tops[items].max() + 1]
    common = FreeSlopes(
        layout,
        log_weights,
        fit.slopes[items],
        fit.nodes,
        chances=fit.posteriors[rows].astype(float),
        chances_of=np.arange(len(rows)),
        held_items=held[items],
        held=scores[rows][:, items],
    )
    if len(fit.shifts) == 1:
        return common
    return ByGroup(layout, log_weights, common, fit.shifts[:, items], fit.group_of[rows])

"""What a person estimator gets and gives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Singles
from q3dist.engine.elementary import exp
from q3dist.engine.groups import ScoreGroups
from q3dist.engine.item_tables import ItemTables, Trait
from q3dist.engine.lanes import aligned, load8, load16, maximum, minimum, store
from q3dist.engine.layout import Layout
from q3dist.engine.moments import Reals, location_limit, working_type
from q3dist.engine.parts import Call, Part


class PersonsInput(NamedTuple):
    layout: Layout
    groups: ScoreGroups
    tables: ItemTables
    extent: Floats  # (1,): the thresholds lie within this distance of 0
    trait: Trait


class Persons(NamedTuple):
    estimate: list[Call]
    weights: Reals  # the items', in the precision of the persons
    locations: Reals  # of each group
    group_odds: Reals  # exp(location)
    odds: Reals  # the same for each person
    scores: Singles | None = None  # (mean or variance, items, groups), if not those at `locations`


def new_persons(given: PersonsInput) -> Persons:
    """The buffers, with the part that hands each group's location to its persons."""
    top, groups = int(given.layout.tops.max()), given.groups
    shapes = (
        given.tables.weights.shape,
        len(groups.scores),
        len(groups.of_person),
        len(groups.scores),
    )
    weights, locations, odds, group_odds = (aligned(shape, working_type(top)) for shape in shapes)
    limit = location_limit(top)
    return Persons(
        [
            narrow.bind(given.tables.weights, weights),
            _hand_out.bind(locations, limit, group_odds, groups.of_person, odds),
        ],
        weights,
        locations,
        group_odds,
        odds,
    )


@Part
def narrow(_: int, weights: Floats, into: Reals) -> None:
    for k in range(len(weights)):
        for item in range(0, weights.shape[1], 8):
            store(into, (k, item), load8(weights, (k, item)))


@Part
def _hand_out(
    _: int,
    locations: Reals,
    limit: float,
    group_odds: Reals,
    group_of: NDArray[np.uint32],
    odds: Reals,
) -> None:
    for at in range(0, len(locations), 16):
        store(group_odds, at, exp(minimum(maximum(load16(locations, at), -limit), limit)))
    for person in range(len(group_of)):
        odds[person] = group_odds[group_of[person]]

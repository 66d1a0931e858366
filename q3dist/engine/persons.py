"""What a person estimator gets and gives."""

from typing import NamedTuple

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
    odds: Reals  # exp(location)
    scores: Singles | None = None  # (mean or variance, items, groups), if not those at `locations`


def new_persons(given: PersonsInput) -> Persons:
    """The buffers, with the parts to run before and after the locations are found."""
    top, groups = int(given.layout.tops.max()), len(given.groups.scores)
    shapes = given.tables.weights.shape, groups, groups
    weights, locations, odds = (aligned(shape, working_type(top)) for shape in shapes)
    before = _narrow.bind(given.tables.weights, weights)
    after = _find_odds.bind(locations, location_limit(top), odds)
    return Persons([before, after], weights, locations, odds)


@Part
def _narrow(_: int, weights: Floats, into: Reals) -> None:
    for k in range(len(weights)):
        for item in range(0, weights.shape[1], 8):
            store(into, (k, item), load8(weights, (k, item)))


@Part
def _find_odds(_: int, locations: Reals, limit: float, odds: Reals) -> None:
    for at in range(0, len(locations), 16):
        store(odds, at, exp(minimum(maximum(load16(locations, at), -limit), limit)))

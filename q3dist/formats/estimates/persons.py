"""A person table: locations, and the scores and numbers of answers where it has them."""

from typing import Final, NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.estimates import winsteps
from q3dist.formats.estimates.columns import number_columns
from q3dist.formats.small_table import TableSource, read_small_table

_POSTERIOR: Final = r"f1|eap"  # mirt's F1 is the EAP unless the user asked for another estimate
_LOCATION: Final = rf"theta|wle|mle?|location|locn|measure|ability|logits?|{_POSTERIOR}"
_SCORE: Final = r"(raw|total|sum|person)?[ ._]*scores?|total"
_BEYOND: Final = 3.0  # logits past the others, for an infinite ML estimate


class PersonTable(NamedTuple):
    """One entry a person who has an estimate.

    Attributes
    ----------
    answered
        The number of answers, or else the highest possible score on the answered items.
    program
        "winsteps" for a PFILE, "r" for the estimates of mirt or TAM, which may be shrunken.
    """

    locations: Floats
    scores: Floats | None = None
    answered: Floats | None = None
    program: str | None = None


def read_persons(source: TableSource) -> PersonTable:
    """One person a row. Persons without an estimate are left out."""
    rows = read_small_table(source, sections=("person",))
    if found := winsteps.read_measures(rows):
        kept = found.status > -2
        return PersonTable(found.measure[kept], found.score[kept], found.count[kept], "winsteps")
    table = number_columns(rows, source)
    named = table.named(_LOCATION) if len(table.names) > 1 else [0]
    if len(named) != 1:
        raise table.unclear('Name the locations\' column "theta".')
    if table.named(_SCORE) == named:
        raise InputError("these are raw scores. Give the person locations in logits beside them.")
    if (weights := table.first("pweight")) is not None and np.ptp(weights):
        raise InputError("these persons have weights, for which q3dist has no null distribution.")
    locations, scores = table.values[named[0]], table.first(_SCORE)
    answered = table.first(r"n\.items|count|datapts")
    answered = table.first("(person)?max") if answered is None else answered
    kept = ~np.isnan(locations) & (True if answered is None else answered > 0)
    if len(finite := locations[np.isfinite(locations)]):
        locations = locations.clip(finite.min() - _BEYOND, finite.max() + _BEYOND)
    return PersonTable(
        locations[kept],
        None if scores is None else scores[kept],
        None if answered is None else answered[kept],
        "r" if table.named(_POSTERIOR) == named else None,
    )

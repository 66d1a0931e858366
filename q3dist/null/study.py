"""What `simulate` draws from: a design, or given thresholds and persons."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.null.design import Design, DesignOptions
from q3dist.options import option

if TYPE_CHECKING:
    from q3dist.formats.estimates import Estimates


class Parameters(NamedTuple):
    thresholds: list[Floats]
    persons: Floats


@dataclass(frozen=True)
class Study(DesignOptions):
    thresholds: "Estimates | None" = option(
        None, "In place of a design: the thresholds in logits, one item a row.", typed_as=Path
    )
    persons: "Estimates | None" = option(
        None, "With the thresholds: the person locations on their scale, one a row.", typed_as=Path
    )

    def described(self) -> Design | Parameters:
        """Check what was stated, and read any files."""
        from q3dist.formats.estimates import read_locations, read_thresholds

        given = self.stated()
        thresholds, persons = given.pop("thresholds", None), given.pop("persons", None)
        if thresholds is None and persons is None:
            if absent := [
                name for name in ("items", "n", "categories", "targeting") if name not in given
            ]:
                raise InputError(
                    f"The design lacks {', '.join(absent)}. Give items, n, categories and "
                    "targeting, or else thresholds and persons."
                )
            return Design(**given)
        if thresholds is None or persons is None:
            raise InputError("thresholds and persons go together: give both.")
        if given:
            raise InputError(
                f"thresholds and persons are the whole design: leave out {', '.join(given)}."
            )
        return Parameters(read_thresholds(thresholds), read_locations(persons))

"""What `simulate` and `lookup` draw from: a design, or another program's tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from q3dist.errors import InputError, Setting, one_of
from q3dist.method import GENERATORS
from q3dist.null.design import Design, DesignOptions
from q3dist.null.own_tables import Parameters
from q3dist.options import option

REQUIRED: Final = ("items", "n", "categories", "targeting")
TABLE_OPTIONS: Final = ("thresholds", "persons", "generator")
_DESIGN: Final = tuple(each.name for each in DesignOptions.options())


@dataclass(frozen=True)
class Study(DesignOptions):
    thresholds: Any = option(
        None,
        "In place of a design: your item table. Thresholds in logits, one item a row; mirt's coef; "
        "TAM's item table; or Winsteps's IFILE, with its SFILE as a second file.",
        typed_as=list[Path],
        metavar="FILE",
    )
    persons: Any = option(
        None,
        "With the item table: the person table of the same analysis, such as Winsteps's PFILE.",
        typed_as=Path,
        metavar="FILE",
    )
    generator: str | None = option(
        None,
        "Draw from your tables given the persons' scores, where these can be told, or at their "
        "locations.",
        choices=GENERATORS,
        default_text="conditional",
    )

    def described(self) -> Design | Parameters:
        """Check what was stated, and read any files."""
        return describe(self.stated())


def describe(stated: dict[str, Any]) -> Design | Parameters:
    """The study in the keywords that were stated. Others are ignored."""
    design = {name: stated[name] for name in _DESIGN if name in stated}
    tables = Setting("thresholds"), " and ", Setting("persons")
    if stated.keys().isdisjoint(TABLE_OPTIONS):
        if absent := [name for name in REQUIRED if name not in design]:
            raise InputError("The design lacks ", *_listed(absent), ". Or give ", *tables, ".")
        return Design(**design)
    if "thresholds" not in stated or "persons" not in stated:
        raise InputError(*tables, " go together: give both.")
    if design:
        raise InputError(*tables, " are the whole design: leave out ", *_listed(design), ".")
    generator = one_of("generator", stated.get("generator", GENERATORS[0]), GENERATORS)
    return Parameters.read(stated["thresholds"], stated["persons"], generator)


def _listed(names: Any) -> list[str | Setting]:
    return [part for name in names for part in (", ", Setting(name))][1:]

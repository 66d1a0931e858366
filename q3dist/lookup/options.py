"""The options of a lookup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

from q3dist.grid.locations import Location
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import STATISTICS
from q3dist.null.study import Study
from q3dist.options import Bundle, Option, option

Grids: TypeAlias = Location | Sequence[Location] | bool | None


def _number(help: str) -> Any:
    return option(None, help, typed_as=float)


@dataclass(frozen=True)
class Printed(Bundle):
    heading: ClassVar[str] = "From your program's output"

    largest: float | None = _number("The largest residual correlation. Alone, it tests Q3,max.")
    mean: float | None = _number("The mean residual correlation. With the largest, it tests Q3,*.")
    observed: float | None = _number("The statistic itself, if you have worked it out.")
    reliability: float | None = _number(
        "The person reliability or PSI. With it, the person SD is taken as that of the estimates, "
        "and corrected."
    )
    item_sd: float | None = _number("SD of the item locations, in place of the item spread.")


@dataclass(frozen=True)
class Question(Bundle):
    heading: ClassVar[str] = "The test"

    statistic: str = option(
        "q3_star",
        "The largest Q3, or that minus the mean Q3.",
        choices=STATISTICS,
        default_text="q3_star, or q3_max for the largest alone",
    )
    alpha: float = option(0.05, "Significance level, from 0.001 to 0.5.")
    tolerance: float | None = option(
        None,
        "Largest error, as a share of the critical value of Q3,*.",
        typed_as=float,
        default_text="0.025 at alpha 0.05",
    )


@dataclass(frozen=True)
class Sources(Bundle):
    heading: ClassVar[str] = "Where the answer comes from"

    grid: Grids = option(
        None, "Your own grids, as paths or URLs, instead of the shipped one.", typed_as=list[str]
    )
    database: str | None = option(None, "The index of stored results: SQLite or PostgreSQL.")
    store: Location | None = option(None, "The folder or URL of stored results.")


class LookupOptions(Bundle):
    """The options that decide the answer, as stated: omissions matter, and tables take lists."""

    parts: ClassVar[tuple[type[Bundle], ...]] = (Study, Printed, Question, Q3Method, Sampling)
    stated: dict[str, Any]

    @classmethod
    def options(cls) -> list[Option]:
        return [each for part in cls.parts for each in part.options()]

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Self:
        taken = cls.__new__(cls)
        taken._set("stated", {name: keywords.pop(name) for name in keywords.keys() & NAMES})
        return taken


NAMES = {each.name for each in LookupOptions.options()}

"""What a kind of result offers for display: its tables, its figures and the parts of its page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Result = TypeVar("Result")
Part = TypeVar("Part")


@dataclass(frozen=True)
class Chart(Generic[Result]):
    """A figure: how to draw it on one Axes, and its size in inches."""

    draw: Callable[[Result, "Axes"], None]
    size: Callable[[Result], tuple[float, float]]
    exists: Callable[[Result], bool] = lambda _: True

    def of_part(self, part: Callable[[Part], Result | None]) -> "Chart[Part]":
        """The same figure for a larger result, which may lack the part that it shows."""
        pick: Callable[[Part], Any] = part
        return Chart(
            lambda whole, ax: self.draw(pick(whole), ax),
            lambda whole: self.size(pick(whole)),
            lambda whole: pick(whole) is not None and self.exists(pick(whole)),
        )


@dataclass(frozen=True)
class PrintedTable:
    """A table of finished text. The columns in `words` are set left, the numbers right."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    words: Sequence[int] = (0,)
    stressed: Sequence[int] = ()


@dataclass(frozen=True)
class Illustration:
    """One or more charts, by name, side by side."""

    charts: Sequence[str]
    title: str
    caption: str


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and figures under a heading."""

    title: str
    parts: Sequence[str | PrintedTable | Illustration]


@dataclass(frozen=True)
class Methods:
    """A paragraph for a manuscript, and the works that it cites."""

    paragraph: str
    references: Sequence[str]


@dataclass(frozen=True)
class Page:
    """A report. A notebook shows only the verdict and the `glance`."""

    title: str
    subject: str
    headline: str
    explanations: Sequence[str]
    sections: Sequence[Section]
    glance: Sequence[PrintedTable | Illustration]
    data_notes: Sequence[str]


@dataclass(frozen=True)
class Presentation(Generic[Result]):
    """The first table and the first chart are the defaults. A table is None where it is absent."""

    tables: Mapping[str, Callable[[Result], "DataFrame | None"]]
    charts: Mapping[str, Chart[Result]]
    page: Callable[[Result], Page]
    methods: Callable[[Result], Methods]


def presentation(kind: str) -> Presentation[Any]:
    """How results of a `Displayed.kind` are shown."""
    found: Presentation[Any] = import_module(f"q3dist.report.{kind}.page").PRESENTATION
    return found

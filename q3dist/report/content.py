"""What a result shows, apart from where: the terminal, a web page and Word render the same content.

Each kind of result has a package `q3dist.report.<kind>`, whose modules are imported only when
needed: `content.report(result, top)`, `tables.TABLES`, `columns.COLUMNS` and `figures.CHARTS`.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from q3dist.errors import Message, Wording

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Result = TypeVar("Result")
Whole = TypeVar("Whole")
Words = str | Message

# Control characters, those that turn the direction of text, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text on one line, with a space for each character that a terminal would act on."""
    return _UNPRINTABLE.sub(" ", text)


@dataclass(frozen=True)
class Chart(Generic[Result]):
    """A figure: how to draw it on one Axes, and its size in inches."""

    draw: Callable[[Result, "Axes"], None]
    size: Callable[[Result], tuple[float, float]]
    exists: Callable[[Result], bool] = lambda _: True

    def of_part(self, part: Callable[[Whole], Result | None]) -> "Chart[Whole]":
        """The same figure for a larger result, which may lack the part that it shows."""
        pick: Callable[[Whole], Any] = part
        return Chart(
            lambda whole, ax: self.draw(pick(whole), ax),
            lambda whole: self.size(pick(whole)),
            lambda whole: pick(whole) is not None and self.exists(pick(whole)),
        )


@dataclass(frozen=True)
class Table:
    """Rows of finished text, each by heading. A cell that a row lacks is empty.

    Attributes
    ----------
    note
        How to read the table. The terminal leaves it out.
    words
        The columns, besides the first, that hold words and not numbers.
    details
        The columns that the terminal leaves out.
    stressed
        Whether each row is shaded.
    """

    title: str
    rows: Sequence[Mapping[str, str]]
    note: Words = ""
    words: Collection[str] = ("Result",)
    details: Collection[str] = ()
    stressed: Sequence[bool] = ()

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(heading for row in self.rows for heading in row))


@dataclass(frozen=True)
class Illustration:
    """One or more charts, by name, side by side."""

    charts: Sequence[str]
    title: str
    caption: str


Part = Words | Table | Illustration


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and figures under a heading."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Report:
    """Everything that is said about one result.

    Attributes
    ----------
    headline, explanations
        The verdict, and what qualifies it.
    summary, footnotes
        What follows the verdict on the terminal and in a notebook. The terminal skips figures.
    sections
        What follows the verdict in a saved report.
    methods, results
        The sentences of the two paragraphs for a manuscript.
    works
        References besides those of `q3dist.report.references`, by the words that cite them.
    """

    title: str
    subject: str
    headline: str
    explanations: Sequence[Words]
    summary: Sequence[Part]
    footnotes: Sequence[Words]
    sections: Sequence[Section] = ()
    methods: Sequence[str] = ()
    results: Sequence[str] = ()
    works: Mapping[str, str] = field(default_factory=dict)

    @property
    def paragraphs(self) -> dict[str, Sequence[str]]:
        """The sentences for a manuscript, by heading."""
        both = {"Methods": self.methods, "Results": self.results}
        return {f"{name}, for your manuscript": text for name, text in both.items() if text}

    def worded(self, wording: Wording) -> Self:
        """The same with only plain, printable text, and options named as `wording` names them."""

        def plain(part: Any) -> Any:
            if isinstance(part, str | Message):
                return printable(part.worded(wording) if isinstance(part, Message) else part)
            if is_dataclass(part) and not isinstance(part, type):
                return replace(part, **plain(vars(part)))
            if isinstance(part, Mapping):
                return {plain(key): plain(value) for key, value in part.items()}
            return list(map(plain, part)) if isinstance(part, Collection) else part

        return replace(self, **plain(vars(self)))


def report_of(result: Any, wording: Wording, top: int | None = None) -> Report:
    """A result's content. `top` limits the rows of the summary's long tables."""
    found: Report = import_module(f"q3dist.report.{result.kind}.content").report(result, top)
    return found.worded(wording)


def tables_of(kind: str) -> Mapping[str, Callable[[Any], "DataFrame | None"]]:
    """How to make each table, the main one first. A result that lacks one gives None."""
    return dict(import_module(f"q3dist.report.{kind}.tables").TABLES)


def columns_of(kind: str) -> Mapping[str, tuple[str, str]]:
    """Each column's heading and meaning, by `name` or `table.name`, in which `*` is any text."""
    return dict(import_module(f"q3dist.report.{kind}.columns").COLUMNS)


def charts_of(kind: str) -> Mapping[str, Chart[Any]]:
    """Each figure, the main one first."""
    return dict(import_module(f"q3dist.report.{kind}.figures").CHARTS)

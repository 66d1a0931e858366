"""The error for bad input, and the checks of plain numbers that raise it."""

import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Self, TypeVar

Choice = TypeVar("Choice", bound=str)


@dataclass(frozen=True)
class Setting:
    """An option that a message mentions, with the value that it suggests, if any."""

    name: str
    value: object = None

    def in_python(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"

    def typed(self) -> str:
        """The value as it is typed on a command line or in a form."""
        listed = self.value if isinstance(self.value, list | tuple) else [self.value]
        if isinstance(self.value, list | tuple) and any("," in str(each) for each in listed):
            return ";".join(map(str, listed)) + ";" * (len(listed) == 1)
        return ",".join(map(str, listed))

    def on_command_line(self) -> str:
        name, text = self.name.replace("_", "-"), self.typed()
        if self.value is None or isinstance(self.value, bool):
            return f"--no-{name}" if self.value is False else f"--{name}"
        if not re.fullmatch(r"[\w.,:+=/-]+", text):
            # Windows knows only double quotes, but inside them a shell acts on these characters.
            text = shlex.quote(text) if re.search(r'["$`\\!%]', text) else f'"{text}"'
        return f"--{name}{'=' if text.startswith('-') else ' '}{text}"


@dataclass(frozen=True)
class Place:
    """Where in the user's table a fault lies. Rows count from 1, as a spreadsheet shows them."""

    row: object = None  # in a DataFrame, the index label
    column: str | None = None

    def __str__(self) -> str:
        return ", ".join(f"{name} {at}" for name, at in vars(self).items() if at is not None)


Wording = Callable[[Setting], str]


class Message(str):
    """Text that mentions options. As a string it is worded for Python; see `worded`."""

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: "str | Setting | InputError") -> Self:
        flat = tuple(each for part in parts for each in getattr(part, "parts", [part]))
        self = super().__new__(cls, _join(flat, Setting.in_python))
        self.parts = flat
        return self

    @property
    def settings(self) -> list[Setting]:
        return [part for part in self.parts if isinstance(part, Setting)]

    def worded(self, wording: Wording) -> str:
        return _join(self.parts, wording)


def _join(parts: Sequence[str | Setting], wording: Wording) -> str:
    """Options in a row are a command line's words, or a list."""
    texts = []
    for before, part in pairwise(["", *parts]):
        text = part if isinstance(part, str) else wording(part)
        if isinstance(before, Setting) and isinstance(part, Setting):
            texts.append(" " if text.startswith("--") else ", ")
        texts.append(text)
    return "".join(texts)


def worded(text: str, wording: Wording) -> str:
    """A note or warning, which may be a `Message`, in an interface's own words."""
    return Message(text).worded(wording)


def sentences(*texts: str) -> Message:
    """The texts that are not empty, with spaces between. Unlike `join`, it keeps their options."""
    return Message(*[part for text in texts if text for part in (" ", text)][1:])


class InputError(ValueError):
    """Input that q3dist cannot use. The message names the cause and, where it can, the fix.

    Attributes
    ----------
    settings
        The options that it mentions, each with its `name` and any suggested `value`.
    suggested
        Those of them to set together, in order to get past this error.
    place
        The `row` and `column` of the user's table, where it concerns one.
    """

    suggested: tuple[Setting, ...] = ()

    def __init__(self, *parts: "str | Setting | InputError", place: Place | None = None) -> None:
        self.message, self.place = Message(*parts), place
        self.parts, self.settings = self.message.parts, self.message.settings
        super().__init__(str(self.message))

    def worded(self, wording: Wording) -> str:
        return self.message.worded(wording)


class Doubt(InputError):
    """A fault that options can mend. The reader tries `fix`, so as to report all faults at once.

    `otherwise` says what to do if the doubt is unfounded.
    """

    def __init__(
        self,
        *parts: str | Setting,
        fix: Sequence[Setting] = (),
        otherwise: str = "",
        place: Place | None = None,
    ) -> None:
        super().__init__(*parts, place=place)
        self.suggested, self.otherwise = tuple(fix), otherwise


def subject(name: str) -> str | Setting:
    """A checked value is an option, such as "min_pair_n", or is described in words."""
    return Setting(name) if name.isidentifier() else name


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int in [low, high]. 20.0 passes; 20.5 and True do not."""
    if type(value) is int and low <= value <= high:  # the checks below are slow
        return value
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, Real) and is_whole and not isinstance(value, bool):
        number = int(math.floor(value))  # noqa: RUF046
        if low <= number <= high:
            return number
    raise InputError(
        subject(name), f" must be a whole number from {low:,} to {high:,}, not {value!r}."
    )


def real_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float in [low, high]."""
    if (
        isinstance(value, float | int | Real)
        and type(value) is not bool
        and low <= float(value) <= high
    ):
        return float(value) + 0.0  # -0.0 and 0.0 must give one key
    raise InputError(subject(name), f" must be a number from {low:g} to {high:g}, not {value!r}.")


def one_of(name: str, value: object, choices: Sequence[Choice]) -> Choice:
    """Return the member of `choices` that `value` names, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise InputError(subject(name), f" must be one of {', '.join(choices)}, not {value!r}.")

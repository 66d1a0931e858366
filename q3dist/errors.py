"""The error for bad input, and the checks of plain numbers that raise it."""

import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeVar

Choice = TypeVar("Choice", bound=str)


@dataclass(frozen=True)
class Setting:
    """An option that a message mentions, with the value that it suggests, if any."""

    name: str
    value: object = None

    def in_python(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"

    def on_command_line(self) -> str:
        name = self.name.replace("_", "-")
        if self.value is None or isinstance(self.value, bool):
            return f"--no-{name}" if self.value is False else f"--{name}"
        listed = self.value if isinstance(self.value, list | tuple) else [self.value]
        text = ",".join(map(str, listed))
        if not re.fullmatch(r"[\w.,:+=/-]+", text):
            # Windows knows only double quotes, but inside them a shell acts on these characters.
            text = shlex.quote(text) if re.search(r'["$`\\!%]', text) else f'"{text}"'
        return f"--{name}{'=' if text.startswith('-') else ' '}{text}"


@dataclass(frozen=True)
class Place:
    """Where in the user's table a fault lies. Rows count from 1, as a spreadsheet shows them."""

    row: int | None = None
    column: str | None = None


Wording = Callable[[Setting], str]


class Message:
    """Text that mentions options, which each interface words in its own way."""

    def __init__(self, *parts: "str | Setting | Message") -> None:
        self.parts: tuple[str | Setting, ...] = tuple(
            each for part in parts for each in (part.parts if isinstance(part, Message) else [part])
        )

    @property
    def settings(self) -> list[Setting]:
        return [part for part in self.parts if isinstance(part, Setting)]

    def worded(self, wording: Wording) -> str:
        return "".join(part if isinstance(part, str) else wording(part) for part in self.parts)

    def __str__(self) -> str:
        return self.worded(Setting.in_python)


class InputError(Message, ValueError):
    """Input that q3dist cannot use. The message names the cause and, where it can, the fix.

    Attributes
    ----------
    settings
        The options that it mentions, each with its `name` and any suggested `value`.
    place
        The `row` and `column` of the user's table, where it concerns one.
    """

    def __init__(self, *parts: str | Setting | Message, place: Place | None = None) -> None:
        super().__init__(*parts)
        self.args, self.place = (str(self),), place


def _subject(name: str) -> str | Setting:
    """A checked value is an option, such as "min_pair_n", or is described in words."""
    return Setting(name) if name.isidentifier() else name


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int in [low, high]. 20.0 passes; 20.5 and True do not."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, Real) and is_whole and not isinstance(value, bool):
        number = int(math.floor(value))  # noqa: RUF046
        if low <= number <= high:
            return number
    raise InputError(
        _subject(name), f" must be a whole number from {low:,} to {high:,}, not {value!r}."
    )


def real_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float in [low, high]."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value) + 0.0  # -0.0 and 0.0 must give one key
    raise InputError(_subject(name), f" must be a number from {low:g} to {high:g}, not {value!r}.")


def one_of(name: str, value: object, choices: Sequence[Choice]) -> Choice:
    """Return the member of `choices` that `value` names, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise InputError(_subject(name), f" must be one of {', '.join(choices)}, not {value!r}.")

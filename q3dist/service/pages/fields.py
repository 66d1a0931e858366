"""A form's fields, derived from the declared options and worded for the page."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from q3dist.errors import Setting
from q3dist.options import Option

_KINDS: Final = {int: "whole", float: "number", bool: "flag"}
_FLAG_CHOICES: Final = {"true": "Yes", "false": "No"}

# Only where an option's name, with spaces for underscores, would not do.
_LABELS: Final = {
    "alpha": "Significance level",
    "blanks": "A blank counts as",
    "codes": "Code range",
    "confirm": "Retest flagged pairs",
    "estimator": "Person estimates",
    "extremes": "Extreme persons",
    "gaps": "Missing answers",
    "group": "Group column",
    "header": "Row of names",
    "item_estimator": "Item estimates",
    "key": "Answer key",
    "labels": "Answers in order",
    "long": "Long format",
    "min_pair_n": "Fewest persons for a pair",
    "missing": "Missing codes",
    "n": "Persons",
    "person": "Person column",
    "person_sd": "Person SD",
    "positions": "Fixed-width positions",
}
_CHOICES: Final = {
    "cml": "Conditional ML",
    "eap": "EAP",
    "easyrasch2": "easyRasch2",
    "erm": "eRm",
    "jml": "Joint ML",
    "mirt": "mirt",
    "ml": "Maximum likelihood",
    "mml": "Marginal ML",
    "plugin": "At the estimates",
    "q3_max": "Largest (Q3,max)",
    "q3_star": "Above average (Q3,*)",
    "rumm": "RUMM",
    "tam": "TAM or jamovi",
    "wle": "WLE",
}


@dataclass(frozen=True)
class Field:
    """One field, as the templates draw it and static/form.js reads it.

    Attributes
    ----------
    kind
        "whole", "number", "flag", "text", "pasted" (text of many lines) or "column" (a choice
        among the columns of the user's file).
    empty
        What leaving it empty means.
    required
        What to say if it is left empty, where it may not be.
    labels, hints
        The label and the hint in each program's own words.
    """

    name: str
    label: str
    hint: str = ""
    kind: str = "text"
    choices: Mapping[str, str] = field(default_factory=dict)
    empty: str = ""
    required: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def label(name: str) -> str:
    return _LABELS.get(name) or _in_words(name)


def choice_text(choice: str) -> str:
    return _CHOICES.get(choice) or _in_words(choice)


def on_page(setting: Setting) -> str:
    """A setting as the field that holds it. In the browser, static/messages.js does the same."""
    value = _FLAG_CHOICES.get(setting.typed().lower(), setting.typed())
    return f"“{label(setting.name)}{'' if setting.value is None else f': {value}'}”"


def field_of(option: Option) -> Field:
    kind, default = _KINDS.get(option.typed_as, "text"), option.default
    choices = _FLAG_CHOICES if kind == "flag" else {x: choice_text(x) for x in option.choices}
    if choices:
        by_program = (option.default_text or "").startswith("the program's")
        choices = {"": "The program's" if by_program else "Default"} | choices
    shown = f"{default:,}" if isinstance(default, int | float) else ""
    empty = option.default_text or shown
    hint = option.help.replace('"', "")  # an example's quotes are for a shell
    hint = hint.removeprefix(f"{label(option.name)}.")
    return Field(option.name, label(option.name), hint, kind, choices, empty)


class Form:
    """Fields by name. A template places some itself, and `rest` gives it the others.

    So an option that is added to a bundle appears on the page with no change here.
    """

    def __init__(self, options: Iterable[Option], changes: Mapping[str, Mapping[str, Any]]) -> None:
        declared = {option.name: field_of(option) for option in options if option.typed_as}
        self._fields = declared | {
            name: replace(declared.get(name) or Field(name, label(name)), **change)
            for name, change in changes.items()
        }
        self._placed: set[str] = set()

    def __getitem__(self, name: str) -> Field:
        self._placed.add(name)
        return self._fields[name]

    def pick(self, *names: str) -> list[Field]:
        return [self[name] for name in names]

    def rest(self, among: Collection[str] | None = None) -> list[Field]:
        left = [name for name in self._fields if name not in self._placed]
        return self.pick(*(name for name in left if among is None or name in among))

"""How an upload is read with the user's present choices, for the page to show."""

from contextlib import suppress
from typing import Any, Final

from q3dist.arrays import MISSING
from q3dist.errors import InputError, Message, Setting
from q3dist.formats.cells import to_text
from q3dist.responses.model import Responses
from q3dist.responses.reader import ColumnReport
from q3dist.responses.selection import Names
from q3dist.service.uploads.groups import groups_from_names
from q3dist.service.uploads.messages import setting_record, to_page
from q3dist.service.uploads.submission import OPTIONS, Submission

FIRST_ROWS: Final = 5
TICKED: Final = ("items", "reverse")  # the options that the table of columns holds
LAYOUT: Final = ("sheet", "header", "long", "positions")  # those that decide what the columns are

Record = dict[str, Any]


def describe(submission: Submission) -> Record:
    """The sheets and columns, with either the scores or the problem to solve first."""
    recognized = submission.as_recognized
    try:
        keywords = submission.keywords()
        is_own = keywords.get("items") or keywords["reverse"]
        found = submission.preview(**keywords) if is_own else recognized
        responses, error = found.responses, found.error
    except InputError as refusal:
        responses, error = None, refusal
    record: Record = {"sheets": recognized.sheets, "sheet": recognized.sheet}
    record["columns"] = _columns(submission, responses)
    if responses is None:
        assert error is not None
        return record | {"problem": _advice(error.message, submission, error.suggested)}
    return record | {
        "persons": len(responses.scores),
        "items": len(responses.items),
        "notes": [to_page(note) for note in responses.notes],
        "warnings": [_advice(Message(text), submission) for text in responses.warnings],
        "preview": _first_rows(responses),
    }


def _columns(submission: Submission, responses: Responses | None) -> list[Record]:
    columns, ticks = submission.as_recognized.columns, submission.choices.ticks
    ticked = {each.key: each.name for each in columns if ticks.get(each.key, each.is_item)}
    groups = groups_from_names(list(ticked.values()))
    tops = dict(zip(responses.items, responses.max_scores, strict=True)) if responses else {}

    def hint(column: ColumnReport) -> str:
        is_scored = column.key in ticked and column.name in tops
        found = f"scores 0 to {tops[column.name]}" if is_scored else ", ".join(column.examples)
        return " · ".join(filter(None, [column.label, column.reason or found]))

    return [
        {
            "key": column.key,
            "name": column.name,
            "is_item": column.is_item,
            "needs_decision": column.needs_decision and column.key not in ticks,
            "hint": hint(column),
            "group_by_name": groups.get(column.name, ""),
        }
        for column in columns
    ]


def _advice(message: Message, submission: Submission, together: tuple[Setting, ...] = ()) -> Record:
    """A message with the changes that it suggests, each of which becomes a button."""
    others = [(x,) for x in message.settings if x.value is not None and x not in together]
    offers = []
    for settings in [together, *others]:
        if settings and all(each.name in (*OPTIONS, *TICKED) for each in settings):
            with suppress(InputError):  # an example, which names no column of this file
                offers.append(_changes(settings, submission))
    return to_page(message) | {"offers": offers}


def _changes(settings: tuple[Setting, ...], submission: Submission) -> list[Record]:
    """The settings, with those that choose columns as the ticks that they amount to."""
    changes = [setting_record(each) for each in settings]
    layout = {each.name: each.value for each in settings if each.name in LAYOUT}
    for setting, change in zip(settings, changes, strict=True):
        if setting.name in TICKED:
            columns = (submission.preview(**layout) if layout else submission.as_recognized).columns
            names = {int(each.key.removeprefix("#")) - 1: each.name for each in columns}
            in_place = Names([names.get(at, "") for at in range(max(names, default=0) + 1)])
            chosen = {f"#{at + 1}" for at in in_place.select(setting.typed(), setting.name)}
            change["ticks"] = {each.key: each.key in chosen for each in columns}
    return changes


def _first_rows(responses: Responses) -> Record:
    scores = responses.scores[:FIRST_ROWS].tolist()
    return {
        "head": [responses.id_column or "Row", *responses.items],
        "rows": [
            [to_text(person), *(None if score == MISSING else str(score) for score in row)]
            for person, row in zip(responses.rows[:FIRST_ROWS], scores, strict=True)
        ],
    }

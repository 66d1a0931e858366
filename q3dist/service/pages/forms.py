"""The fields of each page, where they differ from the declared options."""

from typing import Any, Final

from q3dist.lookup.options import LookupOptions
from q3dist.method import PROGRAMS, Q3Method, Sampling
from q3dist.planning.plan import Plan
from q3dist.responses.options import ReadOptions
from q3dist.service.pages.fields import Form, choice_text
from q3dist.service.pages.power import OPTIONS as PLAN_OPTIONS
from q3dist.service.pages.programs import SCREENS
from q3dist.service.schemas import LookupQuery
from q3dist.service.uploads.submission import OPTIONS as UPLOAD_OPTIONS

Changes = dict[str, dict[str, Any]]

_PROGRAMS: Final = {name: choice_text(name) for name in sorted(PROGRAMS, key=list(SCREENS).index)}
_WHOLE, _NUMBER = "Enter a whole number.", "Enter a number, such as 0.5."
_GROUP_HINT = "Such as sex or site. Two items can look dependent if both are easier for one group."
_PERSON_HINT = "The ID, if persons have several rows, as in stacked waves."

_STUDY: Final[Changes] = {
    "items": {"hint": "", "required": _WHOLE},
    "n": {"hint": "", "required": _WHOLE},
    "categories": {"hint": "Of each item: 2 for right or wrong.", "required": _WHOLE},
    "targeting": {"required": _NUMBER},
}


def calculator() -> dict[str, Any]:
    optional = {"empty": "if known"}
    changes: Changes = _STUDY | {
        "program": {
            "label": "Which program gave you the correlations?",
            "hint": "",
            "choices": _PROGRAMS | {"other": "Another"},
            "required": "Choose one. Each program computes residual correlations in its own way.",
        },
        "model": {"hint": ""},
        "person_sd": optional
        | {"hint": "Of the estimates; or, with no reliability, of the trait."},
        "reliability": optional | {"label": "Person reliability", "hint": "It corrects the SD."},
        "item_sd": optional | {"label": "Item SD", "hint": "Of the items' locations."},
        "threshold_gap": optional | {"hint": "The usual step between an item's thresholds."},
        "given": {
            "label": "What you have",
            "choices": {"numbers": "Largest and average", "matrix": "Whole matrix"},
        },
        "largest": {"label": "Largest correlation", "hint": "The largest positive one."},
        "mean": {"label": "Average correlation", "hint": "Of all pairs. It is usually negative."},
        "observed": {"label": "Statistic in the link", "hint": "For Q3,*: largest less average."},
        "matrix": {
            "label": "Matrix",
            "kind": "pasted",
            "empty": "Paste it here",
            "hint": "A triangle or a list of pairs will do. The server does not keep it.",
            "required": "Paste the matrix here.",
        },
    }
    for program, screen in SCREENS.items():
        for name, (label, hint) in screen.words.items():
            change = changes[name] = dict(changes.get(name, {}))
            change["labels"] = change.get("labels", {}) | {program: label}
            change["hints"] = change.get("hints", {}) | {program: hint}
    offered = LookupQuery.model_fields.keys() - {"generator"}  # that is for the user's own tables
    options = [each for each in LookupOptions.options() if each.name in offered]
    where = {
        part: {program: getattr(screen, part) for program, screen in SCREENS.items()}
        for part in ("study", "correlations")
    }
    return {"form": Form(options, changes), "where": where}


def analyze() -> dict[str, Any]:
    changes: Changes = {
        "program": {
            "label": "Compute the residual correlations as in",
            "hint": "Choose your own Rasch program, to get the correlations on its screen.",
            "choices": {"": "q3dist"} | _PROGRAMS,
        },
        "sheet": {"choices": {"": "Recognize it"}, "hint": "The workbook has several."},
        "missing": {"hint": "Such as 9, 99. Empty cells and NA always count as missing."},
        "blanks": {"choices": {"": "A missing answer", "wrong": "A wrong answer"}, "hint": ""},
        "group": {"kind": "column", "choices": {"": "None"}, "hint": _GROUP_HINT},
        "person": {"kind": "column", "choices": {"": "Recognize it"}, "hint": _PERSON_HINT},
    }
    reading = [each.name for each in ReadOptions.options()]
    return {"form": Form(UPLOAD_OPTIONS.values(), changes), "reading": reading}


def plan() -> dict[str, Any]:
    number = {"kind": "number"}
    changes: Changes = {
        "find": {
            "label": "What do you want to know?",
            "choices": {
                "n": "Persons needed",
                "dependence": "What I can detect",
                "power": "My power",
            },
        },
        **{
            name: _STUDY[name] | {"kind": "whole", "empty": ""}
            for name in ("items", "n", "categories")
        },
        "dependence": number
        | {
            "label": "Dependence to find",
            "hint": "In logits: 0.25 is slight, 0.5 moderate and 1 strong.",
            "empty": "",
            "required": _NUMBER,
        },
        "target": {"label": "Power wanted", "hint": "The chance of finding it."},
        "targeting": number
        | {
            "empty": "not known yet",
            "hint": "How many logits the average person will be from the average item. Leave it "
            "empty to compare a well targeted study with worse ones.",
        },
        "program": {"hint": "", "choices": {"": "q3dist"} | _PROGRAMS},
        **dict.fromkeys(("person_sd", "item_spread", "threshold_gap"), number),
    }
    options = [each for each in Plan.options() if each.name in PLAN_OPTIONS]
    return {"form": Form([*options, *Q3Method.options(), *Sampling.options()], changes)}

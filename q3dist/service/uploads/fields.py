"""The upload form's options, under the names of its fields."""

from q3dist.errors import Setting

_LABELS = {"missing": "Missing codes", "codes": "Code range", "header": "Row of names"}
_LABELS |= {"alpha": "Significance level", "min_pair_n": "Fewest persons for a pair"}


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def on_page(setting: Setting) -> str:
    value = {"True": "Yes", "False": "No"}.get(setting.typed(), setting.typed())
    return f"“{label(setting.name)}{'' if setting.value is None else f': {value}'}”"

"""What a column's name suggests about it."""

import re
from collections import Counter
from collections.abc import Sequence

_ROW_INDEX = re.compile(r"|unnamed: ?0(\.\d+)?|\.\.\.1|x|v1|index|level_0|row\.?_?(names?)?")
_PERSON = re.compile(
    r"(id)?([psu]|person|subj(ect)?|resp(ondent)?|participant|stud(ent)?|pupil|patient|case|record"
    r"|user|examinee|candidate|child)?(id|no|nr|num|number|code)?"
)
# These only add to a doubt: "sex" and "weight" are also the topics of items in depression scales.
_BACKGROUND = {"id", "sex", "gender", "female", "male", "age", "group", "wave", "site", "rater"}
_SHORTEST_SERIES = 3


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_row_index(name: str) -> bool:
    """The names that R and pandas give a saved row index."""
    return bool(_ROW_INDEX.fullmatch(name.casefold()))


def is_person(name: str) -> bool:
    """Such as id, PersonID or subject."""
    joined = "".join(_words(name))
    return len(joined) > 1 and bool(_PERSON.fullmatch(joined))


def is_id(name: str) -> bool:
    """A person's or another, such as school_id."""
    return is_person(name) or "id" in _words(name)[-2:]


def is_background(name: str) -> bool:
    words = _words(name)
    return len(words) <= 2 and not _BACKGROUND.isdisjoint(words)


def n_merged(name: str) -> int:
    """How many items a column sums, if it is named as `q3dist remedies` does: 2 for q1+q2."""
    parts = name.split("+")
    return len(parts) if all(any(map(str.isalpha, part)) for part in parts) else 1


def is_numbered(name: str) -> bool:
    return any(map(str.isdigit, name))


def stem(name: str) -> str:
    """What the names of a series share: q# for q1 and q9b, sf_ for sf_pain, a sentence's form."""
    if len(name.split()) >= 4 and not name[0].isdigit():
        return "a sentence"
    if is_numbered(name):
        return re.sub(r"(?<=#)[_.]?[a-z]$| .{12,}", "", re.sub(r"\d+", "#", name.casefold()))
    prefix = re.match(r"[^\W_]+[_.]|.+\[", name.casefold())
    return prefix[0] if prefix else ""


def in_series(names: Sequence[str], shortest: int = _SHORTEST_SERIES) -> list[bool]:
    """Whether each name shares its stem with others."""
    stems = list(map(stem, names))
    counts = Counter(stems)
    return [bool(each) and counts[each] >= shortest for each in stems]

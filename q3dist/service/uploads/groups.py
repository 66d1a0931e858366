"""The testlets that item names suggest."""

import re
from collections import defaultdict
from collections.abc import Sequence
from string import ascii_lowercase

_LETTERED = re.compile(r"(.*\d)[\W_]*([a-z])", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(.*?[^\W_])(?:[\W_]+|(?<!\d))(\d+)[\W_]*r?", re.IGNORECASE
)  # r marks a reversed item


def groups_from_names(items: Sequence[str]) -> dict[str, str]:
    """Each grouped item's group. 3a and 3b are in 3. Failing such names, A1 and A2 are in A.

    Letters must run from a, so q2r is in no group. Numbers must give at least two groups: a single
    stem, as in Q1 to Q120, is the name of the scale.
    """
    lettered = {
        stem: members
        for stem, members in _by_stem(_LETTERED, items).items()
        if "".join(sorted(members.values())) == ascii_lowercase[: len(members)]
        and len(members) < len(items)
    }
    numbered = _by_stem(_NUMBERED, items)
    groups = lettered or (numbered if len(numbered) > 1 else {})
    return {item: stem for stem, members in groups.items() for item in members}


def _by_stem(pattern: re.Pattern[str], items: Sequence[str]) -> dict[str, dict[str, str]]:
    """The stems that several items share, with each item's ending."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for item in items:
        if match := pattern.fullmatch(item[-100:]):  # the pattern is slow on a long text
            found[spelling.setdefault(match[1].lower(), match[1])][item] = match[2].lower()
    return {stem: members for stem, members in found.items() if len(members) > 1}

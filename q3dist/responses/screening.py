"""Tells items from the other columns, by the rules in docs/data.md.

What cannot be an item is left out. A column that is plainly unlike the items is the user's
decision. One that is merely unusual is kept, with a remark.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from q3dist.formats.columns import FEW_VALUES, Column
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.peers import Peers
from q3dist.responses.relations import Relations
from q3dist.responses.sums import find_sums

Role = Literal["item", "id", "text", "unvarying", "undecided", "other"]

_UNRELATED = "does not go with the other items"
_OUT_OF = re.compile(r"/ ?\d+([.,]\d+)?$")


@dataclass(frozen=True)
class Finding:
    """A column's role and the reason, a phrase that follows its name. An item's is a remark."""

    role: Role
    reason: str = ""


ITEM = Finding("item")


def unvarying(column: Column) -> Finding | None:
    """The finding on an empty or constant column."""
    if column.n_text or len(column.codes) > 1:
        return None
    return Finding(
        "unvarying", f"is always {column.codes[0]:.12g}" if column.n_filled else "is empty"
    )


def identifies(table: Table, position: int) -> Finding | None:
    """The finding on an ID. Its values must show it: social_id and X are also names of items."""
    name, column = table.names[position], table.columns[position]
    is_varied, is_text = column.n_distinct > FEW_VALUES, 2 * column.n_text > column.n_filled
    is_unique = column.all_differ and 2 * column.n_filled > len(column.index)
    if table.has_header and (is_varied or is_unique):
        if naming.is_id(name):
            return Finding("id", "is an ID")
        is_leading = all(map(naming.is_row_index, table.names[: position + 1]))
        is_rising = is_varied or bool((np.diff(column.values()) > 0).all()) if not is_text else True
        if is_leading and (not name or (2 * column.n_distinct > column.n_filled and is_rising)):
            return Finding("id", "is a row index")
    if position == table.id_column or (position == 0 and is_text and is_unique):
        return Finding("id", "is an ID")
    if is_unique and not (column.n_text or column.has_fractions) and column.n_filled > 3:
        in_sequence = column.n_filled > 6 and (np.diff(column.values()) == 1).all()
        if is_varied or in_sequence:
            return Finding("id", "is an ID, with another number in every row")
    return None


def by_itself(table: Table, position: int) -> Finding:
    """What a column is before it is compared with the others."""
    name, column = table.names[position], table.columns[position]
    if finding := identifies(table, position) or unvarying(column):
        return finding
    # An item may hold a word, such as "skip", more often than its codes.
    is_coded = len(column.codes) > 1 and column.n_distinct - len(column.codes) <= 3
    if 2 * column.n_text > column.n_filled and not is_coded:
        return Finding("text", "holds text")
    if name.lower().endswith("_complete") and set(column.codes.tolist()) <= {0, 1, 2}:
        return Finding("other", "is a REDCap form's status")
    if _OUT_OF.search(name) and not naming.is_numbered(_OUT_OF.sub("", name)):
        questions = (_OUT_OF.sub("", other) for other in table.names if _OUT_OF.search(other))
        if sum(map(naming.is_numbered, questions)) > 1:
            return Finding("other", "is a Moodle quiz's grade")
    return ITEM


def compare(table: Table, likely: Sequence[int], declared: Collection[int]) -> dict[int, Finding]:
    """The findings on those likely items that stand out. `declared` ones have known codes."""
    single = [
        i for i in likely if naming.n_merged(table.names[i]) == 1 and len(table.columns[i].codes)
    ]
    if len(single) < 2:
        return {}
    peers = Peers(table, single, declared)
    plain = {i: reason for i in single if (reason := next(peers.plain_signs(i), ""))}
    for total, ends in find_sums([table.columns[position] for position in likely]).items():
        plain[likely[total]] = f"is the sum of {' to '.join(table.names[likely[i]] for i in ends)}"
    findings = {position: Finding("undecided", reason) for position, reason in plain.items()}
    if len(rest := [position for position in single if position not in plain]) >= 3:
        findings |= _by_slight_signs(Peers(table, rest, declared), set(plain))
    return findings


def _by_slight_signs(peers: Peers, doubtful: set[int]) -> dict[int, Finding]:
    """One sign is a remark, and two are a doubt. Going with the other items cancels one."""
    likely, columns = list(peers.codes), peers.table.columns
    relations, findings, unrelated = Relations.of([columns[i] for i in likely]), {}, []
    for at, position in enumerate(likely):
        signs, column = list(peers.slight_signs(position)), columns[position]
        # Background variables mostly stand before or after the items.
        is_related = relations.is_related(at, 2.0 if at in (0, len(likely) - 1) else 3.0)
        is_stranger = position in peers.minor and peers.ranges[position] != (peers.low, peers.high)
        if is_related is False and (is_stranger or not relations.has_partner(at)):
            unrelated.append(position)
            signs += ["is named unlike the items"] * (position in peers.minor)
            # An item that nearly all pass, or fail, hardly correlates in a small sample.
            commonest = column.counts[~np.isnan(column.numbers)].max()
            is_varied = column.n_filled - commonest >= np.clip(column.n_filled / 5, 11, 50)
            signs += [_UNRELATED] * bool(signs or (is_varied and position not in peers.in_series))
        elif peers.is_mixed and peers.ranges[position][0] == peers.low:
            signs = [sign for sign in signs if sign != peers.contrast(position)]
        if weight := len(signs) - (bool(signs) and is_related is True):
            reason = " and ".join(dict.fromkeys(signs))
            findings[position] = Finding("undecided" if weight > 1 else "item", reason)
            doubtful |= {position} if weight > 1 else set()
    for position in unrelated + unrelated[::-1]:  # and they stand together
        if doubtful & {position - 1, position + 1}:
            doubtful.add(position)
            findings.setdefault(position, Finding("undecided", _UNRELATED))
    stems = {position: naming.stem(peers.table.names[position]) for position in peers.minor}
    for position, stem in stems.items():  # such as the boxes of one question
        series = {i for i in stems if stems[i] == stem}
        if 2 * len(series & doubtful) >= len(series):
            findings.setdefault(position, Finding("undecided", "is named unlike the items"))
    return findings

"""Tells items from the other columns, by the rules in docs/data.md.

What cannot be an item is left out. A column that is plainly unlike the items is the user's
decision. One that is merely unusual is kept, with a remark.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median_high, median_low
from typing import Literal

import numpy as np

from q3dist.arrays import Floats
from q3dist.formats.columns import FEW_VALUES, Column
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.relations import Relations
from q3dist.responses.strays import without_missing_codes
from q3dist.responses.sums import find_sums
from q3dist.wording import code_range

Role = Literal["item", "id", "text", "unvarying", "undecided", "other"]

_LONGEST_USUAL_SCALE = 10  # 0-10
_LONGEST_PARTIAL_CREDIT = 6  # an item of up to so many points passes among shorter ones
_LARGE_SHARE = 0.2  # of a column's answers
_FEW_ANSWERS = 10  # so many can be absent by chance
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
    peers = _Peers(table, single, declared)
    plain = {i: reason for i in single if (reason := next(peers.plain_signs(i), ""))}
    for total, ends in find_sums([table.columns[position] for position in likely]).items():
        plain[likely[total]] = f"is the sum of {' to '.join(table.names[likely[i]] for i in ends)}"
    findings = {position: Finding("undecided", reason) for position, reason in plain.items()}
    if len(rest := [position for position in single if position not in plain]) < 3:
        return findings
    peers, relations = _Peers(table, rest, declared), Relations.of([table.columns[i] for i in rest])
    for at, position in enumerate(rest):
        signs = list(peers.slight_signs(position))
        # Background variables mostly stand before or after the items.
        is_related = relations.is_related(at, 2.0 if at in (0, len(rest) - 1) else 3.0)
        if peers.is_mixed and peers.ranges[position][0] == peers.low and is_related is not False:
            signs = [sign for sign in signs if sign != peers.contrast(position)]
        if is_related is False and (signs or position not in peers.in_series):
            signs.append("does not go with the other items")
        if weight := len(signs) - (bool(signs) and is_related is True):
            reason = " and ".join(dict.fromkeys(signs))
            findings[position] = Finding("undecided" if weight > 1 else "item", reason)
    return findings


class _Peers:
    """What the likely items share: codes, value labels, a series of names, a block of columns."""

    def __init__(self, table: Table, likely: list[int], declared: Collection[int]) -> None:
        self.table, self.declared = table, declared
        self.codes = {i: without_missing_codes(table.columns[i].codes) for i in likely}
        self.ranges = {i: (codes[0], codes[-1]) for i, codes in self.codes.items()}
        short = [i for i, (low, high) in self.ranges.items() if high - low <= _LONGEST_USUAL_SCALE]
        usual = short if len(short) >= max(3, len(likely) / 4) else likely
        names = [table.names[position] if table.has_header else "" for position in likely]
        self.in_series = {i for i, x in zip(likely, naming.in_series(names), strict=True) if x}
        self.in_pair = {i for i, x in zip(likely, naming.in_series(names, 2), strict=True) if x}
        self.named = self._named_like_items(usual) if table.has_header else set()
        self.core = [i for i in usual if i in self.named] or usual
        self.low = median_low(self.ranges[position][0] for position in self.core)
        self.high = median_high(self.ranges[position][1] for position in self.core)
        self.code_users = Counter(code for i in self.core for code in self.codes[i].tolist())
        self.range_users = Counter(self.ranges[position] for position in self.core)
        self.label_users = Counter(self._value_labels(position) for position in self.core)
        self.is_paired = 3 * len(self.in_pair.intersection(self.core)) >= 2 * len(self.core)
        self.is_mixed = (
            3 * max(self.range_users.values()) < 2 * len(self.core) and self.high - self.low < 4
        )
        self.apart = self._apart_from_the_block(likely)

    def _named_like_items(self, usual: list[int]) -> set[int]:
        """The numbered names, or else those with a shared prefix, if these mark the items."""
        names = self.table.names
        numbered = {i for i in self.codes if naming.is_numbered(names[i])}
        prefixed = {i for i in self.in_series if naming.stem(names[i]) != "a sentence"}
        for named in (numbered, prefixed):
            inside, outside = named.intersection(usual), set(usual) - named
            if len(inside) < 3:
                continue
            common = Counter(self.ranges[i] for i in inside).most_common(1)[0][0]
            rivals = sum(self.ranges[i] == common or i in self.in_series for i in outside)
            if len(inside) > len(outside) or (
                inside & self.in_series and 2 * rivals < len(outside)
            ):
                return named
        return set()

    def _apart_from_the_block(self, likely: list[int]) -> set[int]:
        """One or two columns that text or a doubtful column parts from a block of items."""
        columns, members = self.table.columns, set(likely)
        varying = [i for i, column in enumerate(columns) if i in members or column.n_distinct > 1]
        runs = [list(run) for inside, run in groupby(varying, members.__contains__) if inside]
        if 3 * max(map(len, runs)) < 2 * len(likely):
            return set()
        return {position for run in runs if len(run) <= 2 for position in run} - self.in_series

    def _value_labels(self, position: int) -> frozenset[str]:
        """Without their codes, since a reversed item has the same ones."""
        labels, (low, high) = self.table.columns[position].value_labels, self.ranges[position]
        own = (text for code, text in labels.items() if low - 3 <= code <= high + 3)
        return frozenset(" ".join(re.findall(r"[^\W\d]+", text.casefold())) for text in own) - {""}

    def plain_signs(self, position: int) -> Iterator[str]:
        """Any one of these is reason to ask."""
        name, column = self.table.names[position], self.table.columns[position]
        is_fraction = np.isfinite(column.numbers) & (column.numbers != np.round(column.numbers))
        # A few fractions are slips in an item, and are reported as such.
        if column.count(is_fraction) > max(2, column.n_filled / 3 * (position in self.in_series)):
            row = column.first_row(is_fraction)
            example = f"{column.text(row)[:12]} in row {self.table.row_labels[row]}"
            yield f"holds decimals, such as {example}"
        if self.table.has_header and not name:
            yield "has no name in the header"
        if self._is_far(position):
            yield self.contrast(position)
        if self.named and position not in self.named:
            yield "is named unlike the items"
        shared, users = self.label_users.most_common(1)[0]
        if shared and users >= 3 and not self._has_labels(position, shared):
            is_longer = len(self._value_labels(position)) != len(shared)
            is_alone = self.label_users[self._value_labels(position)] < 3
            if is_alone and (2 * users >= len(self.core) or is_longer):
                yield "has other value labels than the items"

    def _has_labels(self, position: int, shared: frozenset[str]) -> bool:
        """An item may lack some labels, or all of them if its codes are the same."""
        if labels := self._value_labels(position):
            return 2 * len(labels & shared) > len(labels)
        return position in self.in_series and self.ranges[position] == (self.low, self.high)

    def slight_signs(self, position: int) -> Iterator[str]:
        """An item may show one of these. Each end of the codes counts by itself."""
        name, codes, (low, high) = (
            self.table.names[position],
            self.codes[position],
            self.ranges[position],
        )
        if position not in self.declared and self.range_users[low, high] <= max(
            2, len(self.core) // 4
        ):
            if low != self.low and self._stops_abruptly(position, codes[:2]):
                yield self.contrast(position)
            is_short = high < self.high and (
                len(codes) == 2 or 2 * (high - low) < self.high - self.low
            )
            is_long = high > self.high and self.code_users[high] <= 1 + (low > self.low)
            if (is_short or is_long) and self._stops_abruptly(position, codes[:-3:-1]):
                yield self.contrast(position)
        if self.table.has_header and position not in self.in_pair:
            if naming.is_background(name):
                yield "is named like a background variable"
            elif self.is_paired and (self.named or len(name.split()) <= 2):
                yield "is named unlike the items"
        if position in self.apart:
            yield "stands apart from the items"

    def contrast(self, position: int) -> str:
        own, usual = code_range(*self.ranges[position]), code_range(self.low, self.high)
        return f"has the values {own}, while most items have {usual}"

    def _is_far(self, position: int) -> bool:
        """Whether the codes go far beyond the items'. A few such cells are slips in an item."""
        codes = self.codes[position]
        far = codes[codes > self.low + max(_LONGEST_PARTIAL_CREDIT, 2 * (self.high - self.low))]
        if not len(far) or self.code_users[far[-1]] > max(2, len(self.codes) // 4):
            return False
        is_many = len(far) > 2 or self._share(position, far) > _LARGE_SHARE
        return is_many and position not in self.declared

    def _stops_abruptly(self, position: int, end: Floats) -> bool:
        """An item's answers thin out toward a code that nobody chose. `end` runs inward."""
        outer, inner = self._share(position, end[:1]), self._share(position, end[-1:])
        n_rows = self.table.columns[position].n_filled
        return outer * min(1, outer / inner) >= min(_LARGE_SHARE, _FEW_ANSWERS / n_rows)

    def _share(self, position: int, codes: Floats) -> float:
        column = self.table.columns[position]
        return column.count(np.isin(column.numbers, codes)) / column.n_filled

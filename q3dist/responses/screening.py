"""Tells items from the other columns when the user has not chosen them.

What cannot be an item is left out. What could be scored, but probably should not, is the user's
decision. What is merely unusual is kept, with a remark.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from q3dist.formats.cells import TRUTH_VALUES
from q3dist.formats.columns import TEXT, Column
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.peers import LONGEST_USUAL_SCALE, Fit, Peers
from q3dist.responses.sums import find_sums
from q3dist.wording import code_range

Role = Literal["item", "id", "text", "unvarying", "undecided", "other"]

_MOST_CODES = LONGEST_USUAL_SCALE + 2  # of an ordinary item, with a code for missing


@dataclass(frozen=True)
class Finding:
    """A column's role and the reason, a phrase that follows its name. An item's is a remark."""

    role: Role
    reason: str = ""


ITEM = Finding("item")
_ID = Finding("id", "is an ID")
_TEXT = Finding("text", "holds text")


def screen(table: Table, declared: Mapping[int, tuple[int, int]]) -> list[Finding]:
    """Judge every column. `declared` holds the code ranges that the user gave."""
    findings = [_by_itself(table, position) for position in range(len(table.columns))]
    likely = [position for position, finding in enumerate(findings) if finding is ITEM]
    if not likely:
        return findings
    judge = _Judge(table, likely)
    sums = {
        likely[total]: [table.names[likely[end]] for end in ends]
        for total, ends in find_sums([table.columns[position] for position in likely]).items()
    }
    for position, finding in enumerate(findings):
        if position in sums:
            findings[position] = Finding(
                "undecided", f"is the sum of {' to '.join(sums[position])}"
            )
        elif finding.role == "text":
            findings[position] = judge.text(position)
        elif finding is ITEM:
            findings[position] = judge.numbers(position, declared.get(position))
    return findings


def unvarying(column: Column) -> Finding | None:
    """The finding on an empty or constant column."""
    if column.n_text or len(column.codes) > 1:
        return None
    return Finding(
        "unvarying", f"is always {column.codes[0]:.12g}" if column.n_filled else "is empty"
    )


def identifies(table: Table, position: int) -> Finding | None:
    """The finding on a column whose name says that it identifies the rows."""
    name, column = table.names[position], table.columns[position]
    if table.has_header and column.n_filled:
        if naming.is_id(name) or (naming.is_person(name) and _could_identify(column)):
            return _ID
        is_leading = all(map(naming.is_row_index, table.names[: position + 1]))
        if is_leading and _could_index(column, is_named=bool(name)):
            return Finding("id", "is a row index")
    return None


def _could_identify(column: Column) -> bool:
    """Child and patient are also names of items, which have a few numbers."""
    is_varied = len(column.codes) > _MOST_CODES
    return is_varied or 2 * column.n_text > column.n_filled or all_differ(column)


def _could_index(column: Column, is_named: bool) -> bool:
    """X and V1 are also names of items, so their values must rule that out."""
    if np.count_nonzero(column.counts) > _MOST_CODES:
        return not is_named or 2 * int(np.count_nonzero(column.counts)) > column.n_filled
    values = column.values()
    return all_differ(column) and (not is_named or bool((values[1:] >= values[:-1]).all()))


def all_differ(column: Column) -> bool:
    """Whether no two filled rows hold the same."""
    return bool((column.counts[~np.isnan(column.numbers)] <= 1).all())


def _by_itself(table: Table, position: int) -> Finding:
    column = table.columns[position]
    if finding := identifies(table, position) or unvarying(column):
        return finding
    if 2 * column.n_text > column.n_filled:
        is_id = position == 0 and all_differ(column) and 2 * column.n_filled > len(column.index)
        return _ID if is_id else _TEXT
    return ITEM


class _Judge:
    """Judges a column by the names and codes of the likely items."""

    def __init__(self, table: Table, likely: list[int]) -> None:
        self.table = table
        single = [i for i in likely if naming.n_merged(table.names[i]) == 1] or likely
        self.peers = Peers({position: table.columns[position] for position in single}, table.names)
        self.family = naming.Family([table.names[position] for position in self.peers.plain])
        self.n_truth_valued = sum(_is_truth_valued(table.columns[position]) for position in likely)

    def text(self, position: int) -> Finding:
        """A column of mostly text may be an item with a word, such as "skip", for missing."""
        name, column = self.table.names[position], self.table.columns[position]
        words, codes = np.count_nonzero(column.counts[column.numbers == TEXT]), column.codes
        if (
            words <= 3
            and len(codes) > 1
            and self.peers.low <= codes[0] <= codes[-1] <= self.peers.high
        ):
            return ITEM  # scoring names the first cell of text
        are_answers = words <= min(LONGEST_USUAL_SCALE, column.n_text // 2)  # such as yes and no
        if are_answers and self.family.has_sibling(name):
            return Finding("undecided", "is named like an item but holds text")
        return _TEXT

    def numbers(self, position: int, declared: tuple[int, int] | None) -> Finding:
        """A column of mostly numbers. `declared` is the range that the user gave it."""
        name, column = self.table.names[position], self.table.columns[position]
        is_named, peers = self.table.has_header, self.peers
        is_named_alike = is_named and self.family.has_sibling(name)
        is_fraction = np.isfinite(column.numbers) & (column.numbers != np.round(column.numbers))
        n_fractions = column.count(is_fraction)
        if n_fractions > max(2, column.n_filled / 3 if is_named_alike else 0):
            row = column.first_row(is_fraction)
            example = f"{column.text(row)[:12]} in row {self.table.row_labels[row]}"
            return Finding("undecided", f"holds decimals, such as {example}")
        if naming.n_merged(name) > 1:
            return ITEM
        if not n_fractions and self._counts_persons(column):
            return Finding("id", "is an ID, with another number in every row")
        if is_named and not name:
            return Finding("undecided", "has no name in the header")
        low, high = peers.ranges[position]
        is_declared = declared is not None and declared[0] <= low and high <= declared[1]
        fit = Fit.USUAL if is_declared else peers.fit(position, is_named_alike)
        contrast = (
            f"has the values {code_range(low, high)}, while most items have "
            f"{code_range(peers.low, peers.high)}"
        )
        if fit is Fit.FOREIGN:
            return Finding("undecided", contrast)
        # "Sex" and "weight" are also the topics of items in depression scales.
        is_rating = (low, high) == (peers.low, peers.high) and high - low > 1
        if naming.is_background(name) and (self.family.is_numbered or not is_rating):
            return Finding("undecided", "is named like a background variable or a total")
        if _is_truth_valued(column) and 2 * self.n_truth_valued < len(peers.ranges):
            return Finding("undecided", "holds TRUE and FALSE, unlike the items")
        if is_named and not self.family.fits(name):
            if fit is Fit.UNUSUAL:  # neither its name nor its codes speak for it
                return Finding("undecided", contrast)
            return Finding("item", "is named unlike the other items")
        return Finding("item", contrast) if fit is Fit.UNUSUAL else ITEM

    def _counts_persons(self, column: Column) -> bool:
        codes = column.codes
        if column.n_text or len(codes) < column.n_filled or 2 * len(codes) < len(column.index):
            return False
        in_sequence = len(codes) > 3 and bool((np.diff(column.values()) == 1).all())
        is_varied = len(codes) > _MOST_CODES
        return (in_sequence or is_varied) and codes[-1] > self.peers.high


def _is_truth_valued(column: Column) -> bool:
    return len(column.cells) < 10 and any(str(x).lower() in TRUTH_VALUES for x in column.cells)

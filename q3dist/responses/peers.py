"""The signs that a column is unlike the likely items."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from statistics import median_high, median_low

import numpy as np

from q3dist.arrays import Floats
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.strays import without_missing_codes
from q3dist.wording import code_range

_LONGEST_USUAL_SCALE = 10  # 0-10
_LONGEST_PARTIAL_CREDIT = 6  # an item of up to so many points passes among shorter ones
_LARGE_SHARE = 0.2  # of a column's answers
_FEW_ANSWERS = 10  # so many can be absent by chance


class Peers:
    """What the likely items share: codes, value labels, a series of names, a block of columns."""

    def __init__(self, table: Table, likely: list[int], declared: Collection[int]) -> None:
        self.table, self.declared = table, declared
        self.codes = {i: without_missing_codes(table.columns[i].codes) for i in likely}
        self.ranges = {i: (codes[0], codes[-1]) for i, codes in self.codes.items()}
        short = [i for i, (low, high) in self.ranges.items() if high - low <= _LONGEST_USUAL_SCALE]
        short = [i for i in short if not table.columns[i].has_fractions] or short
        usual = short if len(short) >= max(3, len(likely) / 10) else likely
        names = [table.names[position] if table.has_header else "" for position in likely]
        self.in_series = {i for i, x in zip(likely, naming.in_series(names), strict=True) if x}
        self.in_pair = {i for i, x in zip(likely, naming.in_series(names, 2), strict=True) if x}
        sizes = Counter(map(naming.stem, names))
        largest = max((size for stem, size in sizes.items() if stem), default=0)
        self.minor = {  # in a series, but a short one: Q1, Q2 and Q4 beside Q3_1 to Q3_8
            position
            for position, name in zip(likely, names, strict=True)
            if position in self.in_series and sizes[naming.stem(name)] <= 0.6 * largest
        }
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
        few = _FEW_ANSWERS / n_rows
        return outer * min(1, outer / inner) >= (
            few if len(self.codes[position]) > 2 else min(_LARGE_SHARE, few)
        )

    def _share(self, position: int, codes: Floats) -> float:
        column = self.table.columns[position]
        return column.count(np.isin(column.numbers, codes)) / column.n_filled

"""Compares one column's codes with those of the likely items.

A range alone says little: in a short or ill-targeted sample an item leaves codes unused. But its
answers thin out toward those codes, and they go with the other items'. A background variable's stop
abruptly and go their own way.
"""

from collections import Counter
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property
from statistics import median_high, median_low

import numpy as np

from q3dist.arrays import Floats
from q3dist.formats.columns import Column, sample_rows
from q3dist.responses import naming
from q3dist.responses.strays import without_missing_codes

LONGEST_USUAL_SCALE = 10  # 0-10
_LONGEST_PARTIAL_CREDIT = 6  # an item of up to so many points passes among shorter ones
_FEW_ANSWERS = 10
_LARGE_SHARE = 0.2  # of a column's answers
_CORE_ITEMS = 60  # enough to judge a correlation by
_CLEAR_Z = 2.0


class Fit(Enum):
    """How a column's codes sit among the items'."""

    USUAL = auto()
    UNUSUAL = auto()
    FOREIGN = auto()


class Peers:
    """What the likely items have in common. `columns` and `names` are by position."""

    def __init__(self, columns: Mapping[int, Column], names: list[str]) -> None:
        self._columns = columns
        self._codes = {i: without_missing_codes(column.codes) for i, column in columns.items()}
        self.ranges = {i: (codes[0], codes[-1]) for i, codes in self._codes.items()}
        plain = [
            position
            for position, (low, high) in self.ranges.items()
            if high - low <= LONGEST_USUAL_SCALE and not naming.is_background(names[position])
        ]
        self.plain = plain if len(plain) >= max(3, len(columns) / 4) else list(columns)
        self.low = median_low(self.ranges[position][0] for position in self.plain)
        self.high = median_high(self.ranges[position][1] for position in self.plain)
        self._users = Counter(code for i in self.plain for code in self._codes[i].tolist())
        self._range_users = Counter(self.ranges[position] for position in self.plain)
        self._core_positions = self.plain[:: 1 + len(self.plain) // _CORE_ITEMS]

    def fit(self, position: int, is_named_alike: bool) -> Fit:
        """Judge a column. One that is named like the items gets the benefit of the doubt."""
        (low, high), codes = self.ranges[position], self._codes[position]
        if self._is_far(position):
            return Fit.FOREIGN
        own = codes[[self._users[code] <= 1 for code in codes.tolist()]]  # no other item has them
        is_narrow = 2 * (high - low + 1) <= self.high - self.low + 1
        is_off_by_one = (low, high, self.low) in ((1, 2, 0), (0, 1, 1))
        is_shifted = low > self.low and high > self.high and high in own
        is_long = (own > self.high).sum() > 2 and self._share(position, own) > _LARGE_SHARE
        is_cut = (is_narrow or is_off_by_one or is_shifted) and not self._is_off_target(position)
        if not (is_long or is_cut):
            return Fit.USUAL
        # But 1-2 among 0-2 may just lack its lowest category, and 0-1 among 1-5 be one of a set.
        if is_off_by_one and (len(own) or (is_narrow and low == 1)):
            return Fit.FOREIGN
        is_related = self._is_related(position)
        if is_related is False:
            return Fit.FOREIGN if is_long or is_shifted else Fit.UNUSUAL
        is_one_of_a_set = is_related and self._range_users[low, high] > 1
        is_inside = high - low > 1 and not (is_long or is_shifted)
        return Fit.USUAL if is_named_alike or is_one_of_a_set or is_inside else Fit.UNUSUAL

    def _is_far(self, position: int) -> bool:
        """Whether the codes go far beyond the items'. A few such cells are slips in an item."""
        codes = self._codes[position]
        reach = self.low + max(_LONGEST_PARTIAL_CREDIT, 2 * (self.high - self.low))
        far = codes[codes > reach]
        if not len(far) or self._users[far[-1]] > max(2, len(self.ranges) // 4):
            return False
        return len(far) > 2 or self._share(position, far) > _LARGE_SHARE

    def _is_off_target(self, position: int) -> bool:
        """Whether the answers thin out, as in a longer item or where a wider item's lie too."""
        codes = self._codes[position]
        wider = (i for i in self._core_positions if len(self._codes[i]) > len(codes))
        outside = min((1 - self._share(other, codes) for other in wider), default=1)
        has_neighbour = outside < self._few(position)
        could_be_longer = len(codes) > 2 and codes[-1] > self.high
        return (has_neighbour or could_be_longer) and not self._stops_abruptly(position)

    def _few(self, position: int) -> float:
        """The share of a column's answers that could be absent by chance."""
        return min(_LARGE_SHARE, _FEW_ANSWERS / self._columns[position].n_filled)

    def _share(self, position: int, codes: Floats | float) -> float:
        column = self._columns[position]
        return column.count(np.isin(column.numbers, codes)) / column.n_filled

    def _stops_abruptly(self, position: int) -> bool:
        """Whether the answers, continued as they fall, would reach a code that most items have."""
        codes = self._codes[position]
        ends = [codes[:2]] * int(codes[0] != self.low)
        ends += [codes[:-3:-1]] * int(codes[-1] < self.high)
        for end in ends:
            outer, inner = self._share(position, end[0]), self._share(position, end[-1])
            if outer * min(1, outer / inner) >= self._few(position):
                return True
        return False

    def _is_related(self, position: int) -> bool | None:
        """Whether the column correlates with the items as they do. None if it cannot be told."""
        values, typical = self._deviations([position])[:, 0], self._typical_strength
        strength, root_n = self._strength(position, values), np.sqrt(np.isfinite(values).sum())
        if strength > typical / 2 and strength * root_n > _CLEAR_Z:
            return True
        is_weak = strength < 0.4 * typical and (typical - strength) * root_n > _CLEAR_Z
        return False if is_weak else None

    @cached_property
    def _core(self) -> Floats:
        return self._deviations(self._core_positions)

    @cached_property
    def _typical_strength(self) -> float:
        return float(np.median(list(map(self._strength, self._core_positions, self._core.T))))

    def _deviations(self, positions: list[int]) -> Floats:
        """Standard scores of a sample of the rows; NaN where there is no answer."""
        values = sample_rows([self._columns[position] for position in positions])
        lows, highs = np.array([self.ranges[position] for position in positions]).T
        answers = np.ma.masked_array(values, ~((values >= lows) & (values <= highs)))
        return np.asarray(((answers - answers.mean(axis=0)) / answers.std(axis=0)).filled(np.nan))

    def _strength(self, position: int, values: Floats) -> float:
        """The mean size of the correlations with the other items, which may run either way."""
        products = (self._core * values[:, None])[:, np.array(self._core_positions) != position]
        n_products = max(int(np.isfinite(products).sum()), 1)
        return float(np.abs(np.nansum(products, axis=0)).sum() / n_products)

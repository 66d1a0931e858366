"""How columns go together, judged on a sample of the rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from q3dist.arrays import Floats
from q3dist.formats.columns import Column, sample_rows
from q3dist.responses.strays import without_missing_codes

_CORE_ITEMS = 60  # enough to place a person by
_BEYOND_CHANCE = 3.3  # the z of the largest among some dozens of correlations


class Relations:
    """`values` is (persons, columns), with NaN for no answer. A column may run either way."""

    def __init__(self, values: Floats) -> None:
        self.answered = np.isfinite(values)
        self.counts = self.answered.sum(axis=0).clip(min=1)
        filled = np.where(self.answered, values, 0)
        centred = np.where(self.answered, filled - filled.sum(axis=0) / self.counts, 0)
        self.z = centred / np.sqrt((centred**2).sum(axis=0) / self.counts).clip(min=1e-9)
        self._core = np.arange(values.shape[1])[:: 1 + (values.shape[1] - 1) // _CORE_ITEMS]
        answered = self.answered.astype(np.float32)
        self._pairs = (answered.T @ answered[:, self._core]).clip(min=1)
        self._products = self.z.T @ self.z[:, self._core]
        self._products[self._core, np.arange(len(self._core))] = 0

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Relations":
        return cls(sample_of_answers(columns))

    @cached_property
    def _component(self) -> tuple[float, Floats]:
        sizes, vectors = np.linalg.eigh((self._products / np.sqrt(self._pairs))[self._core])
        return float(sizes[-1]), vectors[:, -1]

    @property
    def coherence(self) -> float:
        """The first eigenvalue of the pairs' z, as a multiple of what chance gives at most."""
        k = len(self._core)
        return float(self._component[0] / (2 * k**0.5 + k / np.mean(self.counts) ** 0.5))

    @cached_property
    def rest(self) -> Floats:
        """(persons, columns): the standing on the other columns, turned to run as this one does."""
        signs = np.zeros(self.z.shape[1])
        signs[self._core] = np.sign(self._component[1])
        own, counted = self.z * signs, self.answered * np.abs(signs)
        others = counted.sum(axis=1, keepdims=True) - counted
        rest = (own.sum(axis=1, keepdims=True) - own) / np.where(others > 0, others, np.nan)
        return np.asarray(rest * np.where(np.nansum(rest * self.z, axis=0) < 0, -1, 1))

    @cached_property
    def item_rest(self) -> Floats:
        """The size of each column's correlation with the rest."""
        rest = np.where(self.answered, np.nan_to_num(self.rest), 0)
        spread = np.sqrt((rest**2).sum(axis=0) * self.counts).clip(min=1e-9)
        return np.asarray((rest * self.z).sum(axis=0) / spread)

    def is_related(self, position: int, shortfall: float) -> bool | None:
        """Whether a column goes with the rest as the others do. None if it cannot be told.

        False needs a correlation so many standard errors short of the expected one.
        """
        if self.coherence < 1:
            return None
        own, expected = self.item_rest[position], self._expected[position]
        root_n = self.counts[position] ** 0.5
        if own > 0.55 * expected and own * root_n > 2.5:
            return True
        is_weak = own < 0.45 * expected and (expected - own) * root_n > shortfall
        return False if is_weak else None

    def has_partner(self, position: int) -> bool:
        """Whether it clearly goes with some other column, as in a subscale of its own."""
        z = np.abs(self._products[position]) / np.sqrt(self._pairs[position])
        return bool(z.max() > _BEYOND_CHANCE)

    @cached_property
    def _expected(self) -> Floats:
        """A column that nearly everybody answers alike correlates less."""
        kurtosis = ((self.z**2) ** 2).sum(axis=0) / self.counts
        reach = (3 / (kurtosis.clip(min=1) + 2)) ** 0.3
        return np.asarray(np.median(self.item_rest / reach) * reach)


def sample_of_answers(columns: Sequence[Column]) -> Floats:
    """(persons, columns), with NaN for text and for the customary missing codes."""
    values = sample_rows(columns)
    codes = [without_missing_codes(column.codes) for column in columns]
    lows, highs = np.array([(x[0], x[-1]) if len(x) else (1, 0) for x in codes]).clip(-1e9, 1e9).T
    return np.where((values >= lows) & (values <= highs), values, np.nan)


def is_off_the_scale(values: Floats, code: float) -> bool:
    """Whether the lowest or highest code among `values` behaves as "no answer" does.

    Those who give a scale's lowest answer stand lower on the other items than those who give the
    next. Those who give no answer are like anybody, or answer nothing at all.
    """
    hit = values == code
    n_answers = np.isfinite(values).sum()
    others = np.where(hit, np.nan, values)
    if not 3 <= hit.sum() < 0.3 * n_answers or len(np.unique(others[np.isfinite(others)])) < 2:
        return False
    is_flat = np.fmax.reduce(others) == np.fmin.reduce(others)
    if 4 * np.count_nonzero(is_flat & hit.any(axis=0)) > np.count_nonzero(hit.any(axis=0)):
        return False  # right/wrong items need both their codes
    outward = 1 if code > np.nanmax(others) else -1
    is_silent = hit.any(axis=1) & np.isnan(others).all(axis=1)
    beside = (others == code - outward).sum()
    if is_silent.sum() >= 3 and hit[~is_silent].sum() < min(0.1 * hit.sum(), 0.02 * beside):
        return True
    relations = Relations(others)
    if relations.coherence < 1.2:
        return False
    rest = outward * relations.rest
    rest /= np.sqrt(np.nansum(rest**2, axis=0) / np.isfinite(rest).sum(axis=0).clip(min=1)) + 1e-9
    groups = hit & np.isfinite(rest), (others == code - outward) & np.isfinite(rest)
    sizes = [group.sum(axis=0) for group in groups]
    own, near = (np.where(x, rest, 0).sum(axis=0) / x.sum(axis=0).clip(min=1) for x in groups)
    weights = sizes[0] * sizes[1] / (sizes[0] + sizes[1]).clip(min=1)
    weights *= relations.item_rest * np.sqrt(relations.counts) > 2  # or its direction is unknown
    if not weights.any():
        return False
    own, near = np.average(own, weights=weights), np.average(near, weights=weights)
    return bool(own < min(near / 2, 0.5) and (near + 0.1 - own) * weights.sum() ** 0.5 > 3.3)


def look_unscored(values: Floats) -> bool:
    """Whether these are chosen options: picking the commonest goes together, the codes do not."""
    codes = np.unique(values[np.isfinite(values)])
    if not 3 <= len(codes) <= 8:
        return False
    counts = np.array([(values == code).sum(axis=0) for code in codes])
    commonest = codes[counts.argmax(axis=0)]
    is_inner = (commonest > codes[0]) & (commonest < codes[-1])
    has_options = np.mean((counts > 0).sum(axis=0) >= 3) >= 0.8
    if not has_options or not is_inner.any() or len(set(commonest)) < 2:
        return False
    picked = Relations(np.where(np.isnan(values), np.nan, values == commonest)).coherence
    return picked > 1.2 and picked > (1.15 + 1 / values.shape[1]) * Relations(values).coherence

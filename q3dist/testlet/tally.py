"""Responses reduced to what the marginal likelihood depends on.

Items fall into *blocks*: one for each testlet, and a last one for the items outside any. Within a
block, a person matters only through the items answered (a *mask*) and the score on them (together,
a *cell*). A *profile* is a combination of cells, one a block.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import MISSING, Flags, Floats, Ints, Scores, distinct_rows

# The tables of one batch hold a row of nodes for each cell, so this bounds their memory.
MAX_BATCH_CELLS = 32_768


class Items(NamedTuple):
    """The items in block order, with the categories that somebody used."""

    block_starts: Ints  # into the items
    category_starts: Ints  # into the categories
    category_scores: Floats


class CellBatch(NamedTuple):
    """The cells of some persons.

    A mask is a signed sum of terms: items of its block, and one past them, the whole block. That
    makes it short both when few items were answered and when few were skipped.
    """

    mask_starts: Ints  # of each block
    term_starts: Ints  # of each mask
    terms: NDArray[np.int16]
    signs: NDArray[np.int8]
    cell_starts: Ints  # of each mask
    cell_scores: Floats
    profiles: NDArray[np.int32]  # (profiles, blocks): the cell, or -1 if nothing was answered
    profile_counts: Floats
    person_profiles: Ints


@dataclass(frozen=True, eq=False)
class Tally:
    """A data set, ready for the likelihood. Batches follow the order of the persons."""

    items: Items
    batches: tuple[CellBatch, ...]
    order: Ints  # the data's column of each item
    counts: Floats  # (items, highest score + 1): persons in each category
    information: Floats  # the most that one person's answers hold: in each block, then in all
    n_persons: int

    @property
    def n_testlets(self) -> int:
        return len(self.items.block_starts) - 2

    def is_like(self, other: "Tally") -> bool:
        """Whether the same categories were used, so that both have the same parameters."""
        return np.array_equal(self.counts > 0, other.counts > 0)

    @property
    def item_blocks(self) -> Ints:
        return np.repeat(np.arange(self.n_testlets + 1), np.diff(self.items.block_starts))


def tally_scores(scores: Scores, blocks: Ints, n_testlets: int) -> Tally:
    """Reduce `scores`. `blocks` gives each item's testlet, or `n_testlets` if it has none."""
    order = np.argsort(blocks, kind="stable")
    columns = scores.T[order]
    width = int(columns.max()) + 1
    counts = np.array([np.bincount(column + 1, minlength=width + 1)[1:] for column in columns])
    items = Items(
        block_starts=_starts(np.bincount(blocks, minlength=n_testlets + 1)),
        category_starts=_starts(np.count_nonzero(counts, axis=1)),
        category_scores=np.nonzero(counts)[1].astype(float),
    )
    by_block = np.split(columns, items.block_starts[1:-1])
    peaks = np.split(_peak_information(counts), items.block_starts[1:-1])
    information, totals = [], np.zeros(len(scores))
    for block, peak in zip(by_block, peaks, strict=True):
        held = np.einsum("i,ip->p", peak, block != MISSING)
        information.append(held.max())
        totals += held
    return Tally(
        items=items,
        batches=tuple(_split_into_batches(by_block)),
        order=order,
        counts=counts.astype(float),
        information=np.array([*information, totals.max()]),
        n_persons=len(scores),
    )


def _starts(lengths: Ints | list[int]) -> Ints:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def _peak_information(counts: Ints) -> Floats:
    """Each item's highest information, were the trait constant. Its spread only lowers that."""
    scores = np.arange(counts.shape[1])
    if len(scores) <= 2:
        return np.full(len(counts), 0.25)
    tilts = np.exp(np.outer(scores, np.sinh(np.linspace(-3, 3, 61)) / 2))
    total, first, second = ((counts * scores**power) @ tilts for power in range(3))
    return np.asarray((second / total - (first / total) ** 2).max(axis=1))


def _split_into_batches(by_block: list[Scores]) -> list[CellBatch]:
    batch = _batch(by_block)
    parts = -(-len(batch.cell_scores) // MAX_BATCH_CELLS)
    if parts == 1:
        return [batch]
    pieces = zip(*(np.array_split(block, parts, axis=1) for block in by_block), strict=True)
    return [batch for piece in pieces for batch in _split_into_batches(list(piece))]


def _masks(answered: Flags) -> tuple[Flags, Ints]:
    """The distinct sets of answered items, (masks, items), and each person's."""
    if answered.all():
        return answered.T[:1], np.zeros(answered.shape[1], np.int64)
    first, which = distinct_rows(np.packbits(answered, axis=0).T)
    return answered.T[first], which


def _batch(by_block: list[Scores]) -> CellBatch:
    person_cells = np.empty((by_block[0].shape[1], len(by_block)), np.int32)
    n_masks, n_terms, terms, signs, n_cells, cell_scores = [], [], [], [], [], []
    cells_so_far = 0
    for number, block in enumerate(by_block):
        masks, person_masks = _masks(block != MISSING)
        totals = np.maximum(block, 0).sum(axis=0, dtype=np.int64)
        span = totals.max() + 1
        cells, which = np.unique(person_masks * span + totals, return_inverse=True)
        person_cells[:, number] = np.where(
            masks.sum(axis=1)[person_masks] > 0, cells_so_far + which, -1
        )
        cells_so_far += len(cells)

        is_mostly_answered = 2 * masks.sum(axis=1, keepdims=True) > len(block)
        signed = np.hstack((masks.astype(np.int8) - is_mostly_answered, is_mostly_answered))
        n_masks.append(len(masks))
        n_terms.append(np.count_nonzero(signed, axis=1))
        terms.append(np.nonzero(signed)[1].astype(np.int16))
        signs.append(signed[signed != 0])
        n_cells.append(np.bincount(cells // span))
        cell_scores.append(cells % span)

    first, person_profiles = distinct_rows(person_cells)
    return CellBatch(
        mask_starts=_starts(n_masks),
        term_starts=_starts(np.concatenate(n_terms)),
        terms=np.concatenate(terms),
        signs=np.concatenate(signs),
        cell_starts=_starts(np.concatenate(n_cells)),
        cell_scores=np.concatenate(cell_scores).astype(float),
        profiles=person_cells[first],
        profile_counts=np.bincount(person_profiles).astype(float),
        person_profiles=person_profiles,
    )

"""Pairwise conditional maximum likelihood: the chance of each two responses given their sum."""

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import log
from q3dist.engine.item_tables import Estimator, ItemTables, Sample, Trait, clear
from q3dist.engine.lanes import Lanes, aligned, filled, load8, store, total
from q3dist.engine.pair_counts import PairCounts, count_pairs
from q3dist.engine.parts import Part

_TINY = 1e-290  # keeps 0 / 0 at 0 for a sum that no pair of used categories gives
_PAD = 3  # rows of zeros beside a table, so that four rows can be read at once


def pairwise_likelihood(sample: Sample, tables: ItemTables, _: Trait) -> Estimator:
    (pairs, counting), (categories, width) = count_pairs(sample), tables.weights.shape
    if categories == 2:
        expect = _expect_binary.bind(tables.weights, pairs, tables.expected)
    else:
        octets = (width // 8, categories + 2 * _PAD, 8)
        shapes = octets, octets, (2 * categories + 2 * _PAD, 8), octets[1:]
        scratch = (aligned(shape, np.float64) for shape in shapes)
        expect = _expect.bind(tables.weights, pairs, tables.expected, *scratch)
    return Estimator(pairs.margins, [counting], expect, pairs.sums)


@Part
def _expect_binary(with_log: int, weights: Floats, pairs: PairCounts, expected: Floats) -> float:
    log_norm = zero = filled(load8(weights, (0, 0)), 0)
    clear(expected)
    for j in range(1, len(pairs.tops)):
        own_wrong, own_right, failed, solved = weights[0, j], weights[1, j], zero, zero
        for i in range(0, j, 8):
            wrong, right = load8(weights, (0, i)), load8(weights, (1, i))
            norm = right * own_wrong + (wrong * own_right + _TINY)
            persons = load8(pairs.sums, (1, j, i))
            if with_log:
                log_norm += persons * log(norm)
            ratio = persons / norm
            store(expected, (0, i), load8(expected, (0, i)) + ratio * own_right)
            store(expected, (1, i), load8(expected, (1, i)) + ratio * own_wrong)
            failed, solved = failed + ratio * right, solved + ratio * wrong
        expected[0, j] += total(failed)
        expected[1, j] += total(solved)
    for k in range(2):
        for i in range(0, weights.shape[1], 8):
            store(expected, (k, i), load8(expected, (k, i)) * load8(weights, (k, i)))
    return float(total(log_norm))


@inline_step
def _add_rows(added: tuple[Lanes, ...], table: Floats, row: int, by: Lanes) -> tuple[Lanes, ...]:
    """Four running sums at once, since each addition has to wait for the one before."""
    return (
        added[0] + load8(table, (row, 0)) * by,
        added[1] + load8(table, (row + 1, 0)) * by,
        added[2] + load8(table, (row + 2, 0)) * by,
        added[3] + load8(table, (row + 3, 0)) * by,
    )


@Part
def _expect(
    with_log: int,
    weights: Floats,
    pairs: PairCounts,
    expected: Floats,
    octets: Floats,
    shares: Floats,
    ratios: Floats,
    own: Floats,
) -> float:
    """Item j against eight items at a time.

    The scratch: `octets` has the weights between rows of zeros, `ratios` each sum's persons over
    its total weight, `shares` the expected counts over the weights, and `own` the same for item j.
    """
    log_norm = zero = filled(load8(weights, (0, 0)), 0)
    for octet in range(len(octets)):
        clear(shares[octet])
        for k in range(len(weights)):
            store(octets, (octet, _PAD + k, 0), load8(weights, (k, 8 * octet)))
    for j in range(1, len(pairs.tops)):
        top_j = pairs.tops[j]
        clear(own)
        for octet in range((j + 7) >> 3):
            others, top_i = octets[octet], pairs.octet_tops[octet]
            for s in range(1, top_i + top_j + 1, 4):
                norms = zero, zero, zero, zero
                for b in range(max(0, s - top_i), min(top_j, s + 3) + 1):
                    norms = _add_rows(norms, others, _PAD + s - b, filled(zero, weights[b, j]))
                for step in range(4):
                    store(ratios, (s + step, 0), norms[step] + _TINY)
            for s in range(1, top_i + top_j):
                persons, norm = load8(pairs.sums, (s, j, 8 * octet)), load8(ratios, (s, 0))
                store(ratios, (s, 0), persons / norm)
                if with_log:
                    log_norm += persons * log(norm)
            store(ratios, (top_i + top_j, 0), zero)
            for a in range(0, top_i + 1, 4):
                added = zero, zero, zero, zero
                for b in range(top_j + 1):
                    added = _add_rows(added, ratios, a + b, filled(zero, weights[b, j]))
                _add_to(shares[octet], a, added)
            for b in range(0, top_j + 1, 4):
                added = zero, zero, zero, zero
                for a in range(top_i + 1):
                    added = _add_rows(added, ratios, a + b, load8(others, (_PAD + a, 0)))
                _add_to(own, b, added)
        for b in range(top_j + 1):
            shares[j >> 3, b, j & 7] += total(load8(own, (b, 0)))
    for k in range(len(weights)):
        for octet in range(len(octets)):
            weight = load8(weights, (k, 8 * octet))
            store(expected, (k, 8 * octet), load8(shares, (octet, k, 0)) * weight)
    return float(total(log_norm))


@inline_step
def _add_to(table: Floats, row: int, added: tuple[Lanes, ...]) -> None:
    for step in range(4):
        store(table, (row + step, 0), load8(table, (row + step, 0)) + added[step])

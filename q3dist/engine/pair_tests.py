"""Running totals over the replicates of every pair, for its null and its tests."""

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Floats, Ints, Singles
from q3dist.engine.lanes import (
    convert,
    count_true,
    filled,
    load8,
    load16,
    maximum,
    minimum,
    store,
    where,
)
from q3dist.engine.parts import Part

# In SDs from the mean. By Cantelli's inequality this holds every quantile from 0.2 to 0.99.
# The last bin counts the replicates in which the pair was untested.
BINS, LOWEST_EDGE, BINS_PER_SD = 128, -2.4, 10.0

_TILE = 16


@Part
def add_moments(_: int, pairs: Singles, means: Floats, least: Floats, totals: Floats) -> None:
    """Add each replicate's Q3, and Q3 less its mean, to (6, pairs) totals. Pairs are padded to 8.

    The rows: replicates tested; sum and squares of Q3; the same less the mean; count >= `least`.
    """
    for first in range(0, len(pairs), _TILE):
        for pair in range(0, len(least), 8):
            floor = load8(least, pair)
            tested = raw_sum = raw_squares = centred_sum = centred_squares = filled(floor, 0)
            as_large = tested
            for replicate in range(first, min(first + _TILE, len(pairs))):
                q3 = filled(floor, load8(pairs, (replicate, pair)))
                known = q3 > -2
                raw, centred = where(known, q3, 0), where(known, q3 - means[replicate], 0)
                tested += filled(floor, known)
                raw_sum += raw
                raw_squares += raw * raw
                centred_sum += centred
                centred_squares += centred * centred
                as_large += filled(floor, q3 >= floor)
            added = tested, raw_sum, raw_squares, centred_sum, centred_squares, as_large
            for row in range(6):
                store(totals, (row, pair), load8(totals, (row, pair)) + added[row])


def new_scratch() -> tuple[Singles, NDArray[np.uint8], Singles]:
    """The last three arguments of `add_step_down`."""
    tile = (_TILE, 16)
    return np.zeros(tile, np.float32), np.zeros(tile, np.uint8), np.zeros(16, np.float32)


@Part
def add_step_down(
    _: int,
    pairs: Singles,
    means: Floats,
    ascending: Ints,
    scales: Singles,
    as_large: Ints,
    maxima: Singles,
    histograms: NDArray[np.unsignedinteger],
    columns: Singles,
    places: NDArray[np.uint8],
    tile_means: Singles,
) -> None:
    """Count, for each pair, the replicates whose maximum over it and weaker pairs is as large.

    `ascending` lists the pairs from the weakest. Row by row, `scales` has their centred mean and
    1 / SD, the least studentized value that counts, and their first bin's edge and 1 / width.
    Last come the mean and 1 / SD of the replicates alone. `maxima`, (2, replicates padded to 16),
    carries each replicate's maximum by either of the two from weaker pairs to stronger ones.
    """
    zero = filled(load16(tile_means, 0), 0)
    for first in range(0, len(pairs), 16):
        replicates = min(len(pairs) - first, 16)
        store(tile_means, 0, zero)
        for at in range(_TILE):
            store(columns, (at, 0), zero + np.nan)
        for replicate in range(replicates):
            tile_means[replicate] = means[first + replicate]
        peaks, overall = load16(maxima, (0, first)), load16(maxima, (1, first))
        for start in range(0, len(ascending), _TILE):
            ranks, own_scales = ascending[start : start + _TILE], scales[start:]
            for replicate in range(replicates):
                for at in range(len(ranks)):
                    columns[at, replicate] = pairs[first + replicate, np.uint64(ranks[at])]
            for at in range(len(ranks)):
                q3 = load16(columns, (at, 0))
                centred = q3 - load16(tile_means, 0)
                peaks = maximum((centred - own_scales[at, 0]) * own_scales[at, 1], peaks)
                overall = maximum((centred - own_scales[at, 5]) * own_scales[at, 6], overall)
                as_large[start + at] += count_true(peaks >= own_scales[at, 2])
                place = minimum(maximum((q3 - own_scales[at, 3]) * own_scales[at, 4], 0), BINS - 2)
                store(places, (at, 0), convert(where(q3 > -2, place, BINS - 1), np.int32))
            for at in range(len(ranks)):
                histogram = histograms[np.uint64(start + at)]
                for replicate in range(replicates):
                    histogram[places[at, replicate]] += 1
        store(maxima, (0, first), peaks)
        store(maxima, (1, first), overall)


@Part
def fill_quantiles(
    _: int, histograms: NDArray[np.unsignedinteger], levels: Floats, places: Floats
) -> None:
    """Each row's quantiles at the ascending levels, in bins, interpolated within a bin."""
    for row in range(len(histograms)):
        whole, below, place = 0.0, 0.0, 0
        for at in range(BINS - 1):
            whole += histograms[row, at]
        for at in range(len(levels)):
            while below + histograms[row, place] < levels[at] * whole:
                below += histograms[row, place]
                place += 1
            places[row, at] = place + (levels[at] * whole - below) / histograms[row, place]

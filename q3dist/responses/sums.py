"""Finds total scores by their values, whatever their name and range."""

from collections.abc import Sequence

import numpy as np

from q3dist.formats.columns import Column, sample_rows

_TELLING_ROWS = 8  # fewer scores than this, off the commonest, can add up by chance


def find_sums(columns: Sequence[Column]) -> dict[int, tuple[int, int]]:
    """By position, the first and last of the neighbouring columns that add up to a column."""
    values = sample_rows(columns)
    # A total may count a missing answer as 0 or be missing itself; whole rows serve for both.
    complete = np.isfinite(values).all(axis=1)
    if complete.sum() >= 4 * _TELLING_ROWS:
        values = values[complete]
    values = np.where(np.abs(values) < 1e6, values, 0).astype(np.int64)
    # A weighted sum over the rows stands for a column, so runs are differences of running totals.
    prints = np.array([hash((row, 0.5)) % 2**24 for row in range(len(values))]) @ values
    running = np.cumsum([0, *prints.tolist()])
    tops, sums = values.max(axis=0), {}
    for total in np.flatnonzero(tops > tops.min()).tolist():
        without = running - prints[total] * (np.arange(len(running)) > total)
        stops = np.searchsorted(without, without + prints[total]).clip(max=len(columns))
        for start in np.flatnonzero(without[stops] - without == prints[total]).tolist():
            parts = [part for part in range(start, stops[start]) if part != total]
            if len(parts) < 2 or tops[total] <= tops[parts].max():
                continue
            commonest = np.unique(values[:, total], return_counts=True)[1].max()
            is_telling = len(values) - commonest >= _TELLING_ROWS
            if is_telling and np.array_equal(values[:, parts].sum(axis=1), values[:, total]):
                sums[total] = parts[0], parts[-1]
                break
    return sums

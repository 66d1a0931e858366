"""Item parameters as people write them (thresholds) and as the kernels hold them (log-weights)."""

from collections.abc import Sequence

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.engine.item_tables import IMPOSSIBLE
from q3dist.engine.lanes import padded


def log_weights_from(thresholds: Sequence[Floats] | Floats) -> Floats:
    """Each item's thresholds as (items, categories) log-weights, -inf beyond its top score."""
    log_weights = np.full((len(thresholds), max(map(len, thresholds)) + 1), -np.inf)
    log_weights[:, 0] = 0
    for item, steps in enumerate(thresholds):
        log_weights[item, 1 : len(steps) + 1] = -np.cumsum(steps)
    return log_weights


def thresholds_from(log_weights: Floats, tops: Ints) -> list[Floats]:
    """Each item's thresholds. One that borders an unused category does not exist, and is NaN."""
    known = np.where(np.isfinite(log_weights), log_weights, np.nan)
    return [-np.diff(row[: top + 1]) for row, top in zip(known, tops, strict=True)]


def item_locations(log_weights: Floats) -> Floats:
    """Each item's mean threshold, over the categories in use. NaN for a constant item."""
    used = np.isfinite(log_weights)
    low, high = used.argmax(axis=1), used.shape[1] - 1 - used[:, ::-1].argmax(axis=1)
    items = np.arange(len(used))
    with np.errstate(invalid="ignore"):
        return np.asarray((log_weights[items, low] - log_weights[items, high]) / (high - low))


def threshold_limits(log_weights: Floats) -> tuple[float, float]:
    """The lowest and highest threshold between neighbouring used categories."""
    items, categories = np.nonzero(np.isfinite(log_weights))
    within = np.diff(items) == 0
    steps = -np.diff(log_weights[items, categories])[within] / np.diff(categories)[within]
    return (float(steps.min()), float(steps.max())) if len(steps) else (0.0, 0.0)


def moved(log_weights: Floats, origin: float) -> Floats:
    """The same items on the scale whose zero lies at `origin`."""
    return np.asarray(log_weights + origin * np.arange(log_weights.shape[1]))


def for_kernels(log_weights: Floats) -> Floats:
    """(items, categories) log-weights as (categories, padded items), all finite."""
    items, categories = log_weights.shape
    table = np.full((categories, padded(items, 8)), IMPOSSIBLE)
    table[:, :items] = np.maximum(log_weights.T, IMPOSSIBLE)
    return table


def from_kernels(table: Floats, items: int) -> Floats:
    log_weights = table[:, :items].T
    return np.where(log_weights > IMPOSSIBLE / 2, log_weights, -np.inf)


def category_chances(log_weights: Floats, locations: Floats) -> Floats:
    """P(score k) at each location, as (locations, items, categories).

    `locations` may also be (locations, items), where each item has its own.
    """
    logits = log_weights + locations.reshape(len(locations), -1, 1) * np.arange(
        log_weights.shape[1]
    )
    weights = np.exp(logits - logits.max(axis=2, keepdims=True))
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def item_information(log_weights: Floats, locations: Floats) -> Floats:
    """Each item's score variance at each location, as (locations, items)."""
    chances, scores = category_chances(log_weights, locations), np.arange(log_weights.shape[1])
    deviations = scores - (chances @ scores)[:, :, None]
    return np.asarray((chances * deviations**2).sum(axis=2))

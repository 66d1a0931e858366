"""A grid's quantile functions in the form that is interpolated."""

from typing import Final, NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.grid.scales import Axis, interpolated_axes
from q3dist.grid.store import GridStore

SMOOTHED: Final = "smoothed"  # the variable of a published grid that holds its curves
KNOTS: Final = (0.5, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
FEW_KNOTS: Final = (0.5, 0.8, 0.95, 0.99, 0.999)  # enough for a grid that holds only differences
Z95: Final = 1.96
NO_ERROR: Final = -20.0  # as a log
_TINY = 1e-6


class Curves(NamedTuple):
    """Arrays over cells, whose last axis is alpha, falling. NaN marks what is not known.

    Errors are 95% half-widths, relative to Q3,*. In a difference between methods, the first two
    are differences too.
    """

    log_q3_star: Floats
    shift: Floats  # (Q3,* - Q3,max) x (items - 1): near 1, as the mean Q3 is near -1 / (items - 1)
    log_error_on_node: Floats
    log_error_between: Floats  # midway between nodes
    log_error_of_max: Floats  # what Q3,max has besides


class RawQuantiles(NamedTuple):
    """What was simulated, with -inf and unfinished cells as NaN."""

    log_q3_star: Floats
    shift: Floats
    replicates: Ints  # with a last axis of length 1
    ranks: Floats  # of each quantile among the replicates, from the top; 0 where they are too few
    alphas: Floats


def read_alphas(grid: GridStore) -> list[float]:
    return [round(1 - probability, 6) for probability in grid.read("probability").tolist()]


def at_all_knots(values: Floats) -> Floats:
    """From `FEW_KNOTS` on the last axis, by straight lines against log alpha."""
    depths, known = (-np.log1p(-np.array(each)) for each in (KNOTS, FEW_KNOTS))
    weights = np.array([np.interp(depths, known, unit) for unit in np.eye(len(known))])
    return np.asarray(values @ weights.astype(values.dtype))


def read_raw(grid: GridStore, cells: tuple[int | slice, ...], method: int) -> RawQuantiles:
    """One method's quantiles, with one side of targeting."""
    one_side = grid.spec.distinct_targeting()[1]
    q3_star, q3_max = (
        grid.read(name, (*cells, method)).take(one_side, axis=3).astype(float)
        for name in ("q3_star", "q3_max")
    )
    replicates = grid.read("replicates", cells).take(one_side, axis=3)[..., None]
    alphas = np.array(read_alphas(grid))
    usable = (q3_star > _TINY) & np.isfinite(q3_max) & (replicates > 0)
    q3_star[~usable] = np.nan
    items = np.reshape(grid.spec.items, (-1,) + (1,) * (q3_star.ndim - 1))
    ranks = np.floor(alphas * (replicates + 1) + 1e-9)
    return RawQuantiles(
        np.log(q3_star), (q3_star - q3_max) * (items - 1), replicates, ranks, alphas
    )


def plain_curves(grid: GridStore, categories: int, method: int) -> Curves:
    """The quantiles as simulated at a position on those two, with their Monte Carlo errors."""
    spec = grid.spec
    cells = [slice(None)] * len(spec.axes)
    cells[2] = slice(categories, categories + 1)
    raw = read_raw(grid, tuple(cells), method)
    log_q3_star = np.where(raw.ranks > 0, raw.log_q3_star, np.nan)[:, :, 0]
    error, axes = _monte_carlo_error(raw)[:, :, 0], interpolated_axes(spec)[: len(cells) - 1]
    between = np.hypot(error, interpolation_error(log_q3_star, axes))
    none = np.full_like(error, NO_ERROR)
    return Curves(log_q3_star, raw.shift[:, :, 0], np.log(error), np.log(between), none)


def interpolation_error(values: Floats, axes: list[Axis]) -> Floats:
    """The error midway between nodes on all of the first axes."""
    errors = [axis.errors_between(values, at) for at, axis in enumerate(axes)]
    return np.asarray(Z95 * np.sqrt(np.sum(np.square(errors), axis=0)))


def _monte_carlo_error(raw: RawQuantiles) -> Floats:
    """From the steepness of the quantile function around each alpha.

    The j-th largest value lies at a log tail probability with variance about (1 - alpha) / j.
    """
    ranks = np.maximum(raw.ranks, 1)
    position = np.arange(len(raw.alphas))
    below, above = np.maximum(position - 3, 0), np.minimum(position + 2, position[-1])
    run = np.log(ranks[..., below] / ranks[..., above])
    slope = (raw.log_q3_star[..., above] - raw.log_q3_star[..., below]) / np.maximum(run, _TINY)
    # The terms in 1 / rank allow for the skew of high quantiles and for the slope's own noise.
    spread = np.sqrt((1 - raw.alphas) / ranks) * (1 + 1.5 / ranks) * (1 + 0.5 / np.sqrt(ranks))
    return np.asarray(np.where(run > 0, Z95 * slope * spread + _TINY, np.nan))

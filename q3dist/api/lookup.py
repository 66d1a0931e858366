"""Critical values for a described study."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from q3dist.execution.mapper import Progress, Scheduler, block_mapper
from q3dist.grid.locations import Location
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Grids, Resolver
from q3dist.lookup.table import expand, to_dataset
from q3dist.null.blocks import BlockMapper, Result, Task

if TYPE_CHECKING:
    import xarray

    from q3dist.formats.matrix.reader import MatrixSource
    from q3dist.lookup.matrix import MatrixJudgement

_MEANS = ("grid", "database", "store", "workers", "scheduler", "progress")


def critical_value(
    *,
    items: int,
    n: int,
    categories: int,
    targeting: float,
    person_sd: float | None = None,
    item_spread: float | None = None,
    threshold_gap: float | None = None,
    statistic: str = "q3_star",
    alpha: float = 0.05,
    residuals: str | None = None,
    extremes: str | None = None,
    min_pair_n: int = 20,
    estimator: str | None = None,
    observed: float | None = None,
    tolerance: float | None = None,
    replicates: int | None = None,
    seed: int = 0,
    grid: Grids = None,
    database: str | None = None,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: Progress | None = None,
) -> CriticalValue:
    """The critical value of Q3,* or Q3,max for a study with complete data.

    It comes from the grid where that is precise enough. Otherwise the design is simulated once
    and stored, and later questions about it, at any alpha, compute nothing.

    Parameters
    ----------
    items, n, categories
        The numbers of items, of persons, and of categories of every item.
    targeting
        Mean person location minus mean item location, in logits. Its sign does not matter.
    person_sd, item_spread, threshold_gap
        The trait's SD; the distance from the mean item to the outermost; the distance between an
        item's thresholds. Where one is left out, the value is for the reference design (1, 2
        and 1), and the result's `range` shows how much that matters.
    statistic
        "q3_star", the largest Q3 minus the mean Q3, or "q3_max".
    alpha
        From 0.001 to 0.5.
    residuals, extremes, min_pair_n
        "raw" (the default) or "standardized"; "keep" (the default) or "drop"; and the fewest
        persons with whom a pair is tested.
    observed
        A value of `statistic`, to get its p-value and a verdict.
    estimator
        The person estimates behind `observed`: "wle" or "ml". A verdict needs "wle", and
        `residuals` and `extremes` stated. "eap" and "map" are refused.
    tolerance
        The largest error, as a share of the critical value of Q3,*. By default 0.025 at alpha
        0.05 and 0.04 at 0.01; or 0.2 for a `grid` that is not published.
    replicates, seed
        Of a simulation, if one is needed. By default it has 10,000 replicates or more.
    grid
        A path or URL of a grid, or several, to use instead of the shipped one. False for none.
    database, store
        An SQLAlchemy URL, and a folder or fsspec URL, for stored results. By default both are in
        the data folder, `$Q3DIST_HOME`.
    workers, scheduler, progress
        As for `simulate`.

    Raises
    ------
    InputError
        If a value is out of range, or no pair of items could be tested in such a study.

    Examples
    --------
    >>> found = critical_value(items=20, n=300, categories=2, targeting=0.5)
    >>> round(found.value, 2), found.source
    (0.21, 'interpolated')
    """
    request = Request(
        items, n, categories, targeting, person_sd, item_spread, threshold_gap, statistic, alpha,
        residuals, extremes, min_pair_n, estimator, observed, tolerance, replicates, seed,
    )  # fmt: skip
    if grid is None and (found := Resolver().from_grid(request)):
        return found  # the usual case, spared the set-up below
    with answering(grid, database, store, workers, scheduler, progress) as ask:
        return ask(request)


def critical_values(**keywords: Any) -> "xarray.Dataset":
    """A table of critical values, for planning a study.

    Takes the keywords of `critical_value`. The seven of the design, `residuals`, `extremes`,
    `statistic` and `alpha` may be lists; each list becomes a dimension.

    Returns
    -------
    table
        `value`, `error`, `range_low`, `range_high`, `omitted`, `source` and `can_detect`.

    Examples
    --------
    >>> table = critical_values(items=[10, 20], n=[200, 500, 1000], categories=2, targeting=0)
    >>> table.value.shape
    (2, 3)
    """
    means = {name: keywords.pop(name, None) for name in _MEANS}
    lists, requests = expand(keywords)
    with answering(**means) as ask:
        return to_dataset(lists, [ask(request) for request in requests])


def judge_matrix(
    matrix: "MatrixSource", *, sheet: str | int | None = None, **keywords: Any
) -> "MatrixJudgement":
    """Judge a Q3 matrix from other software, and name the pairs over the cut-off.

    Parameters
    ----------
    matrix
        A file, DataFrame or array: square, triangular, or a list of all pairs.
    sheet
        A workbook's sheet, by name or by number from 1.
    **keywords
        Those of `critical_value`. The matrix gives `items` and `observed`.
    """
    from q3dist.formats.matrix.reader import read_matrix
    from q3dist.lookup.matrix import judge_pairs, matrix_request

    means = {name: keywords.pop(name, None) for name in _MEANS}
    read = read_matrix(matrix, sheet)
    request = matrix_request(read, **keywords)
    with answering(**means) as ask:
        return judge_pairs(read, request, ask)


@contextmanager
def answering(
    grid: Grids = None,
    database: str | None = None,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: Progress | None = None,
) -> Iterator[Callable[[Request], CriticalValue]]:
    """Yield a function that answers requests. It reaches for Dask only if one must be simulated."""
    with closing(Resolver(grid, database, store)) as resolver, ExitStack() as stack:

        @cache
        def mapper() -> BlockMapper:
            opened = block_mapper(workers=workers, scheduler=scheduler, progress=progress)
            return stack.enter_context(opened)

        def map_blocks(
            function: Callable[[Task], Result], tasks: Sequence[Task], *, label: str
        ) -> Iterator[Result]:
            return mapper()(function, tasks, label=label)

        yield lambda request: resolver.answer(request, map_blocks)

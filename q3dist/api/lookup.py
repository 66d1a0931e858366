"""Critical values for a described study."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, wraps
from typing import TYPE_CHECKING, Any

from q3dist.execution.mapper import Execution
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.answering import Ask, with_own_tables
from q3dist.lookup.options import NAMES, LookupOptions, Sources
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver
from q3dist.lookup.table import expand, to_dataset
from q3dist.null.blocks import Result, Task
from q3dist.null.study import TABLE_OPTIONS
from q3dist.options import takes_options

if TYPE_CHECKING:
    import xarray

    from q3dist.formats.small_table import TableSource
    from q3dist.lookup.matrix import MatrixJudgement


_OF_A_DESIGN = NAMES - set(TABLE_OPTIONS)


def _grid_first(call: Callable[..., CriticalValue]) -> Callable[..., CriticalValue]:
    """Most calls end in the shipped grid, in less time than the other options take to set up."""

    @wraps(call)
    def quick(**keywords: Any) -> CriticalValue:
        found = keywords.keys() <= _OF_A_DESIGN and Resolver().from_grid(Request(keywords))
        return found or call(**keywords)

    return quick


@_grid_first
@takes_options()
def critical_value(
    *, asked: LookupOptions, sources: Sources, execution: Execution
) -> CriticalValue:
    """The critical value of Q3,* or Q3,max for a study, and a verdict on your own value.

    It comes from the grid where that is precise enough. Otherwise, or with `grid=False`, the
    design is simulated once and stored, and later questions about it compute nothing. With
    `thresholds` and `persons`, your own test is simulated.

    Parameters
    ----------
    **options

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
    request = Request(asked.stated)
    with answering(sources, execution) as ask:
        return ask(request)


@takes_options()
def critical_values(
    *, asked: LookupOptions, sources: Sources, execution: Execution
) -> "xarray.Dataset":
    """A table of critical values: `value`, `error`, `range_low`, `range_high`, `source` and more.

    The design's numbers, `program`, `residuals`, `extremes`, `statistic` and `alpha` may be lists.
    Each list becomes a dimension.

    Parameters
    ----------
    **options
    """
    lists, requests = expand(asked.stated)
    with answering(sources, execution) as ask:
        return to_dataset(lists, [ask(request) for request in requests])


@takes_options()
def judge_matrix(
    matrix: "TableSource",
    *,
    sheet: str | int | None = None,
    asked: LookupOptions,
    sources: Sources,
    execution: Execution,
) -> "MatrixJudgement":
    """Judge a Q3 matrix from other software, and name the pairs over the cut-off.

    Parameters
    ----------
    matrix
        A file, DataFrame or array: square, triangular, a list of all pairs, a printout of mirt
        or TAM, or Winsteps's Table 23.99.
    sheet
        A workbook's sheet, by name or by number from 1.
    **options
    """
    from q3dist.formats.matrix.reader import read_matrix
    from q3dist.lookup.matrix import judge_pairs, matrix_request

    read = read_matrix(matrix, sheet)
    with answering(sources, execution) as ask:
        return judge_pairs(read, matrix_request(read, **asked.stated), ask)


@contextmanager
def answering(sources: Sources, execution: Execution) -> Iterator[Ask]:
    """Yield a function that answers requests. It reaches for Dask only if one must be simulated."""
    with closing(Resolver(**vars(sources))) as resolver, ExitStack() as stack:
        mapper = cache(lambda: stack.enter_context(execution.mapper()))

        def map_blocks(
            function: Callable[[Task], Result], tasks: Sequence[Task], *, label: str
        ) -> Iterator[Result]:
            return mapper()(function, tasks, label=label)

        yield with_own_tables(
            lambda request: resolver.answer(request, map_blocks),
            lambda tables, method, sampling: tables.simulate(method, sampling, map_blocks),
        )

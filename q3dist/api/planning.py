"""`power`: what sample a study needs, and what dependence it can detect."""

from typing import TYPE_CHECKING

from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.options import takes_options
from q3dist.planning.plan import Plan
from q3dist.planning.request import PowerRequest
from q3dist.planning.result import PowerResult

if TYPE_CHECKING:
    import xarray


@takes_options()
def power(
    *,
    as_table: bool = True,
    plan: Plan,
    method: Q3Method,
    sampling: Sampling,
    execution: Execution,
) -> "PowerResult | xarray.Dataset":
    """The chance that `analyze` flags a dependent pair, or that it finds dependent testlets.

    Leave out `n` to find the sample size for a power of `target`. Leave out `dependence` to find
    the smallest that `n` persons show so often. The design's numbers, `dependence` and
    `testlet_variance` may be lists; each becomes a dimension of an xarray table.

    Parameters
    ----------
    as_table
        With False, lists too give a `PowerResult`, which can plot power curves and save a report.
    **options

    Raises
    ------
    InputError
        If the study is incomplete, out of range or too large.

    Examples
    --------
    >>> power(items=20, categories=2, dependence=0.5).n  # doctest: +SKIP
    """
    request = PowerRequest.of(plan, method, sampling)
    with execution.mapper() as map_blocks:
        result = request.run(map_blocks)
    return result.to_dataset() if result.lists and as_table else result

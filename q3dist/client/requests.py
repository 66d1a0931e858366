"""Turns the keywords of the local calls into the bodies of jobs, checking them on the way."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from q3dist.errors import InputError, Setting
from q3dist.lookup.request import Request
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.null.own_tables import Parameters
from q3dist.null.study import Study
from q3dist.options import takes_options
from q3dist.planning.plan import Plan
from q3dist.version import METHOD_VERSION

if TYPE_CHECKING:
    from q3dist.grid.spec import SpecSource
    from q3dist.null.bootstrap import BootstrapRequest

Body = dict[str, Any]


def drop_execution_options(keywords: dict[str, Any]) -> None:
    """Remove the keywords that say where a local call computes and stores."""
    keywords.pop("workers", None)  # as with a scheduler, a cluster uses the workers that it has
    for name in "scheduler", "database", "store":
        if keywords.pop(name, None) is not None:
            raise InputError(f"A service has its own {name}: leave out ", Setting(name), ".")


def uses_grid(grid: object) -> bool:
    if grid is not None and not isinstance(grid, bool):
        raise InputError("A service has its own grids: leave out ", Setting("grid"), ".")
    return grid is not False


def lookup_query(request: Request, grid: bool) -> Body:
    stated = {name: value for name, value in request.to_dict().items() if value is not None}
    return stated | {"grid": grid}


def lookup_job(*, grid: bool | None = None, **keywords: Any) -> Body:
    if (request := Request(**keywords)).tables:
        raise InputError(
            "A lookup with ", Setting("thresholds"), " is several jobs: call it instead."
        )
    return {"kind": "critical_value", **lookup_query(request, uses_grid(grid))}


@takes_options()
def simulation_job(*, study: Study, method: Q3Method, sampling: Sampling) -> Body:
    return null_job(study.described(), method, sampling)


def null_job(study: Design | Parameters, method: Q3Method, sampling: Sampling) -> Body:
    body = {**vars(method), **vars(sampling), "method_version": METHOD_VERSION}
    if isinstance(study, Design):
        return {"kind": "design", **vars(study), **body}
    return {"kind": "parameters", **study.to_dict(), **body}


def bootstrap_job(request: "BootstrapRequest") -> Body:
    return {"kind": "bootstrap", "request": request.to_record(), "method_version": METHOD_VERSION}


@takes_options()
def power_job(*, plan: Plan, method: Q3Method, sampling: Sampling) -> Body:
    from q3dist.planning.request import PowerRequest  # loads numba

    record = PowerRequest.of(plan, method, sampling).to_record()
    return {"kind": "power", "request": record, "method_version": METHOD_VERSION}


def grid_job(*, spec: "SpecSource") -> Body:
    from q3dist.grid.spec import read_spec

    return {"kind": "grid", "spec": read_spec(spec).to_dict()}


JOBS: Final[dict[str, Callable[..., Body]]] = {
    "critical_value": lookup_job,
    "simulate": simulation_job,
    "power": power_job,
    "build_grid": grid_job,
}

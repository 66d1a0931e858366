"""Null distributions and critical values of Yen's Q3 for Rasch models."""

from importlib import import_module
from typing import TYPE_CHECKING

from q3dist.errors import InputError
from q3dist.version import __version__

if TYPE_CHECKING:
    from q3dist.api.analysis import analyze
    from q3dist.api.grids import build_grid, grid_status, publish_grid
    from q3dist.api.lookup import critical_value, critical_values, judge_matrix
    from q3dist.api.planning import power
    from q3dist.api.remedies import compare_remedies
    from q3dist.api.simulation import simulate
    from q3dist.api.testlets import fit_testlets
    from q3dist.client import Client
    from q3dist.responses.reader import read_responses

__all__ = [
    "Client",
    "InputError",
    "__version__",
    "analyze",
    "build_grid",
    "compare_remedies",
    "critical_value",
    "critical_values",
    "fit_testlets",
    "grid_status",
    "judge_matrix",
    "power",
    "publish_grid",
    "read_responses",
    "simulate",
]

# Imported on first use, so that a lookup loads neither numba nor Dask.
_MODULES = {
    "Client": "client",
    "analyze": "api.analysis",
    "build_grid": "api.grids",
    "compare_remedies": "api.remedies",
    "critical_value": "api.lookup",
    "critical_values": "api.lookup",
    "fit_testlets": "api.testlets",
    "grid_status": "api.grids",
    "judge_matrix": "api.lookup",
    "power": "api.planning",
    "publish_grid": "api.grids",
    "read_responses": "responses.reader",
    "simulate": "api.simulation",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'q3dist' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"q3dist.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

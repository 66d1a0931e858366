"""A grid's status, for the terminal."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from q3dist.grid.methods import label
from q3dist.grid.spec import AXES, METHOD_KEYS, Slab
from q3dist.grid.status import GridStatus
from q3dist.version import METHOD_VERSION


def status_text(status: GridStatus) -> Group:
    spec = status.spec
    table = Table.grid(padding=(0, 2))
    for name in AXES:
        table.add_row(name, ", ".join(f"{node:.10g}" for node in getattr(spec, name)))
    fewest = spec.replicates_in(Slab(-1, -1, -1))
    tapering = f", falling to {fewest:,}" if fewest < spec.replicates else ""
    table.add_row("replicates", f"{spec.replicates:,} a cell{tapering}; seed {spec.seed}")
    method = "".join(f", {key} {x}" for key, x in spec.to_dict().items() if key in METHOD_KEYS)
    if spec.lists_methods:
        table.add_row("methods", "; ".join(label(entry.method) for entry in spec.methods))
    else:
        table.add_row("method", f"both residual types{method}")
    table.add_row("method version", str(status.method_version))
    return Group(Text(_headline(status), style="bold"), Text(), table)


def _headline(status: GridStatus) -> str:
    if status.store is None:
        return (
            f"This grid has {status.cells:,} cells. Building it would take roughly "
            f"{_core_time(status.core_hours)} and {status.megabytes:,.2f} MB."
        )
    if status.complete:
        now = f" {status.computed:,} were computed now." if status.computed else ""
        return f"{status.store} is complete: {status.cells:,} cells.{now}"
    left = _core_time(status.core_hours_left)
    rest = f"`q3dist grid build` will compute the rest, in roughly {left}"
    if status.method_version != METHOD_VERSION:
        rest = "Another release began it, so this one can use its cells, but not add to them"
    done = f"{status.finished:,} of {status.cells:,} cells are done"
    return f"{status.store} is unfinished: {done}. {rest}."


def _core_time(hours: float) -> str:
    if hours >= 1.5:
        return f"{hours:,.0f} core-hours"
    if hours >= 1.5 / 60:
        return f"{hours * 60:.0f} core-minutes"
    return f"{max(hours * 3600, 2):.0f} core-seconds"

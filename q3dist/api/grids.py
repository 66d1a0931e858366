"""Building, inspecting and publishing grids."""

from q3dist.errors import InputError, Setting
from q3dist.execution.mapper import Execution
from q3dist.grid.build import build
from q3dist.grid.locations import Location
from q3dist.grid.spec import SpecSource, read_spec
from q3dist.grid.status import GridStatus, survey
from q3dist.grid.store import GridStore
from q3dist.options import takes_options


@takes_options()
def build_grid(
    spec: SpecSource,
    store: Location | None = None,
    *,
    dry_run: bool = False,
    execution: Execution,
) -> GridStatus:
    """Simulate the null distributions of a grid of designs into a Zarr store.

    A build that was stopped, however abruptly, resumes and ends with the same store.

    Parameters
    ----------
    spec
        A TOML file, or a mapping with the same keys: the lists `items`, `n`, `categories`,
        `targeting`, `person_sd`, `item_spread` and `threshold_gap`, then `program`, `replicates`
        and `seed`.
    store
        A folder or an fsspec URL. Only this process writes there, so workers need no access.
    dry_run
        Only estimate the time and size; write nothing. `store` may then be left out.
    **options

    Raises
    ------
    InputError
        If the spec is faulty, or the store holds anything but a grid of this spec.
    """
    checked = read_spec(spec)
    begun = None if store is None else GridStore.find(store, checked)
    if dry_run:
        return survey(checked, begun)
    if store is None:
        raise InputError(
            "Name the store to build, such as grid.zarr, or use ", Setting("dry_run", True), "."
        )
    with execution.mapper() as map_blocks:
        grid = GridStore.prepare(store, checked)
        computed = build(grid, map_blocks)
    return survey(checked, grid, computed=computed)


def grid_status(store: Location) -> GridStatus:
    """Report a grid's spec, how many of its cells are finished, and the cost of the rest."""
    grid = GridStore.open(store)
    return survey(grid.spec, grid)


def publish_grid(
    store: Location, file: Location, *, overwrite: bool = False, compact: bool = False
) -> GridStatus:
    """Compact a finished grid into a zip file, with quantiles smoothed across its cells.

    Lookups from the file are quicker and more precise. It keeps the simulated quantiles too, or
    with `compact` only the 95th percentiles. A file that is not a published grid is replaced only
    with `overwrite`.
    """
    from q3dist.grid.publish import publish

    status = grid_status(store)
    if not status.complete:
        raise InputError(
            f"{status.store} has {status.finished:,} of its {status.cells:,} cells. "
            "Finish the build first."
        )
    publish(GridStore.open(store), file, overwrite=overwrite, compact=compact)
    return grid_status(file)

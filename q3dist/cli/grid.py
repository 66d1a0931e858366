"""`q3dist grid`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from q3dist.cli.console import progress_bars, show, show_json
from q3dist.cli.options import Json, with_options
from q3dist.cli.outputs import Overwrite
from q3dist.execution.mapper import Execution

if TYPE_CHECKING:
    from q3dist.grid.status import GridStatus

app = Typer()
commands = Typer(no_args_is_help=True, help="Build and inspect your own grids of critical values.")
app.add_typer(commands, name="grid")

_STORE = "The grid's folder or URL, such as grid.zarr or s3://bucket/grid.zarr."


@commands.command()
@with_options(Execution)
def build(
    spec: Annotated[str, Argument(help="A TOML file that lists the designs.")],
    store: Annotated[str | None, Argument(help=_STORE)] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate core-hours and size; write nothing.")
    ] = False,
    json: Json = False,
    **keywords: Any,
) -> None:
    """Simulate a grid of designs. Run it again to resume."""
    from q3dist.api.grids import build_grid

    with progress_bars() as progress:
        built = build_grid(spec, store, dry_run=dry_run, progress=progress, **keywords)
    _print(built, json)


@commands.command()
def status(store: Annotated[str, Argument(help=_STORE)], json: Json = False) -> None:
    """Show what a grid covers, and how much of it is finished."""
    from q3dist.api.grids import grid_status

    _print(grid_status(store), json)


@commands.command()
def publish(
    store: Annotated[str, Argument(help=_STORE)],
    file: Annotated[str, Argument(help="The zip file, or its URL.")],
    overwrite: Overwrite = False,
    compact: Annotated[
        bool, Option("--compact", help="Of the simulated quantiles, keep only the 95th percentile.")
    ] = False,
    json: Json = False,
) -> None:
    """Smooth a finished grid and compact it into one file."""
    from q3dist.api.grids import publish_grid

    _print(publish_grid(store, file, overwrite=overwrite, compact=compact), json)


def _print(result: "GridStatus", json: bool) -> None:
    from q3dist.report.grid import status_text

    if json:
        show_json(result.to_dict())
    else:
        show(status_text(result))

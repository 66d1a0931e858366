"""`q3dist serve`."""

from typing import Annotated

from typer import Option, Typer

from q3dist.cli.results import Database, Store
from q3dist.execution import interrupts

app = Typer()


@app.command()
def serve(
    host: Annotated[
        str | None,
        Option(help="Any address but loopback needs $Q3DIST_TOKEN.", show_default="127.0.0.1"),
    ] = None,
    port: Annotated[int | None, Option(help="0 picks a free port.", show_default="8000")] = None,
    root_path: Annotated[
        str | None, Option(help="A proxy's path prefix, such as /q3dist.", show_default="none")
    ] = None,
    browser: Annotated[
        bool | None, Option(help="Open the page.", show_default="from a terminal, on loopback")
    ] = None,
    database: Database = None,
    store: Store = None,
    grid: Annotated[
        list[str] | None, Option(help="Your own grid, instead of the shipped one.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address.", show_default="a local cluster")
    ] = None,
    workers: Annotated[int | None, Option(help="Threads to use.", show_default="all cores")] = None,
) -> None:
    """Run the web page and the HTTP API.

    Each option is also an environment variable, such as Q3DIST_PORT, as are the token and limits.
    """
    from q3dist.service.settings import read_settings

    where = {"database": database, "store": store, "grid": grid or None, "scheduler": scheduler}
    settings = read_settings(
        host=host, port=port, root_path=root_path, browser=browser, workers=workers, **where
    )

    from q3dist.service import server

    interrupts.grace_seconds = 1.8  # open requests get a second, then jobs are handed back
    server.serve(settings)

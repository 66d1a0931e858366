"""`q3dist results`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from q3dist.cli.console import show, show_json
from q3dist.cli.options import Alpha, Json
from q3dist.cli.outputs import Overwrite
from q3dist.errors import InputError

if TYPE_CHECKING:
    from q3dist.db.results import ResultStore, StoredResult
    from q3dist.null.distribution import NullDistribution

app = Typer()
commands = Typer(no_args_is_help=True, help="List, show, export and delete stored simulations.")
app.add_typer(commands, name="results")

SHORTEST_PREFIX = 4

Id = Annotated[str, Argument(metavar="ID", help="A result's id, or its first characters.")]
Database = Annotated[
    str | None, Option(help="SQLite or PostgreSQL URL.", show_default="in the data folder")
]
Store = Annotated[
    str | None, Option(help="Folder or URL of the results.", show_default="in the data folder")
]


@commands.command("list")
def list_results(
    limit: Annotated[
        int | None, Option(min=1, max=10**9, help="Only the newest so many.", show_default="all")
    ] = None,
    database: Database = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """List the stored results, newest first."""
    from q3dist.report.stored import results_text

    with _opened(database, store) as results:
        rows = [stored.to_dict() for stored in results.newest_first(limit=limit)]
    if json:
        show_json({"results": rows})
    else:
        show(results_text(rows))


@commands.command("show")
def show_result(
    result_id: Id,
    alpha: Alpha = 0.05,
    database: Database = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Show a result's design and critical values."""
    from q3dist.report.simulation import null_text

    stored, null = _load(result_id, database, store)
    if json:
        show_json(null.to_dict(alpha) | stored.to_dict())
    else:
        show(null_text(null, alpha))


@commands.command()
def export(
    result_id: Id,
    file: Annotated[Path, Argument(help="A .csv or .xlsx file.")],
    overwrite: Overwrite = False,
    database: Database = None,
    store: Store = None,
) -> None:
    """Save Q3,max and Q3,* of every replicate. A blank is a replicate with no tested pair."""
    import numpy as np
    import pandas as pd

    from q3dist.report.export import write_tables
    from q3dist.report.saving import check_file

    check_file(file, [".csv", ".xlsx"], overwrite=overwrite)
    stored, null = _load(result_id, database, store)
    numbers = np.arange(1, null.replicates + 1)
    replicates = pd.DataFrame(
        {"replicate": numbers, "q3_max": null.q3_max, "q3_star": null.q3_star}
    )
    tables = {"replicates": replicates.replace(-np.inf, np.nan)}
    if file.suffix.lower() == ".xlsx":
        tables["settings"] = pd.DataFrame([stored.to_dict()])
    write_tables(file, tables, overwrite=overwrite)
    print(f"Wrote {null.replicates:,} replicates to {file}.")


@commands.command()
def delete(
    result_ids: Annotated[list[str], Argument(metavar="ID...", help="Ids, or their beginnings.")],
    database: Database = None,
    store: Store = None,
) -> None:
    """Delete results. The next lookup that needs one simulates it again."""
    with _opened(database, store) as results:
        # All are found first, so that one mistyped id deletes nothing.
        for full_id in dict.fromkeys(_find(results, given).id for given in result_ids):
            results.delete(full_id)
            print(f"Deleted {full_id}.")


def _opened(database: str | None, store: str | None) -> "closing[ResultStore]":
    from q3dist.db.results import ResultStore

    return closing(ResultStore(database, store))


def _find(results: "ResultStore", given: str) -> "StoredResult":
    if len(given) < SHORTEST_PREFIX:
        raise InputError(f"Give at least {SHORTEST_PREFIX} characters of the id, not {given!r}.")
    matches = [each for each in results.newest_first() if each.id.startswith(given.lower())]
    if not matches:
        raise InputError(f"No stored result has the id {given!r}. See `q3dist results list`.")
    if len(matches) > 1:
        raise InputError(f"{len(matches)} ids begin with {given!r}. Give more of the id.")
    return matches[0]


def _load(
    given: str, database: str | None, store: str | None
) -> tuple["StoredResult", "NullDistribution"]:
    with _opened(database, store) as results:
        stored = _find(results, given)
        if (null := results.load(stored.key)) is None:
            raise InputError(
                f"The files of {stored.id} are missing or damaged in {results.location}."
            )
    return stored, null

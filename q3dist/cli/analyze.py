"""`q3dist analyze`."""

from typing import Annotated, Any

import typer

from q3dist.cli import options
from q3dist.cli.console import progress_bars
from q3dist.cli.outputs import Outputs
from q3dist.cli.remote import calls
from q3dist.diagnostics.options import Inference
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.responses.options import ReadOptions

app = typer.Typer()


@app.command()
@options.with_options(Q3Method, Inference, Sampling, Execution, ReadOptions, Outputs)
def analyze(
    file: options.File,
    testlets: options.Testlets = None,
    group: options.Group = None,
    person: options.Person = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="Number of pairs to print.", show_default="all flagged, and a few more"
        ),
    ] = None,
    server: options.Server = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Find the dependent pairs and clusters of items in your responses."""
    wanted = Outputs.take(keywords)
    wanted.check("analysis", inputs=[file, testlets, keywords.get("key")])
    with calls(server) as local_or_remote, progress_bars() as progress:
        result = local_or_remote.analyze(
            file, testlets=testlets, group=group, person=person, progress=progress, **keywords
        )
    wanted.deliver(result, as_json=as_json, top=top)

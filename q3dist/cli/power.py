"""`q3dist power`."""

from typing import Any

import typer

from q3dist.cli import options
from q3dist.cli.console import progress_bars
from q3dist.cli.outputs import Outputs
from q3dist.cli.remote import calls
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.planning.plan import Plan

app = typer.Typer()


@app.command()
@options.with_options(Plan, Q3Method, Sampling, Execution, Outputs)
def power(server: options.Server = None, as_json: options.Json = False, **keywords: Any) -> None:
    """Plan a study: the sample that it needs, or the dependence that it can detect."""
    wanted = Outputs.take(keywords)
    wanted.check("power", inputs=[*(keywords["thresholds"] or ()), keywords["persons"]])
    with calls(server) as local_or_remote, progress_bars() as progress:
        result = local_or_remote.power(as_table=False, progress=progress, **keywords)
    wanted.deliver(result, as_json=as_json)

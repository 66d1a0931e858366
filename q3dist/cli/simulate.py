"""`q3dist simulate`."""

from typing import Any

import typer

from q3dist.cli import options
from q3dist.cli.console import progress_bars, show, show_json
from q3dist.cli.remote import calls
from q3dist.diagnostics.options import Inference
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.null.own_tables import Parameters
from q3dist.null.study import Study

app = typer.Typer()


@app.command()
@options.with_options(Study, Q3Method, Sampling, Execution)
def simulate(
    alpha: options.Alpha = Inference.alpha,
    server: options.Server = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Simulate critical values for a design, or for your own item and person tables."""
    from q3dist.null.distribution import check_alpha
    from q3dist.report.simulation import null_text

    check_alpha(alpha, Sampling.take(dict(keywords)).replicates)
    study = Study.take(dict(keywords)).described()
    own_tables = study.summary() if isinstance(study, Parameters) else None
    with calls(server) as local_or_remote, progress_bars() as progress:
        null = local_or_remote.simulate(progress=progress, **keywords)
    if as_json:
        show_json(null.to_dict(alpha) | ({"own_tables": own_tables} if own_tables else {}))
    else:
        show(null_text(null, alpha, own_tables))

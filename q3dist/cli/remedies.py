"""`q3dist remedies`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from q3dist.cli import options
from q3dist.cli.console import progress_bars
from q3dist.cli.outputs import Outputs
from q3dist.diagnostics.options import Inference
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.responses.options import ReadOptions

app = typer.Typer()

Pairs = Annotated[
    str | None,
    Option(help="The pairs to repair, such as A1+A2,B1+B2.", show_default="the confirmed pairs"),
]
Group = Annotated[
    str | None,
    Option(help="A column with the groups for Andersen's test.", show_default="median score"),
]
MaxDeletions = Annotated[int, Option(help="The most ways of deleting items to compare.")]
Write = Annotated[Path | None, Option(help="Save the repaired data to this .csv or .xlsx file.")]
Model = Annotated[
    str | None,
    Option(help="The model to save, by its number or name.", show_default="the favoured one"),
]


@app.command()
@options.with_options(
    Q3Method, Inference, Sampling, Execution, ReadOptions, Outputs, without=("confirm",)
)
def remedies(
    file: options.File,
    pairs: Pairs = None,
    group: Group = None,
    max_deletions: MaxDeletions = 8,
    write: Write = None,
    model: Model = None,
    top: Annotated[int, Option(min=1, help="Number of items to print the fit of.")] = 12,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Compare deleting and merging dependent items, and save the repaired data."""
    import q3dist

    wanted = Outputs.take(keywords)
    wanted.check("remedies", inputs=[file, pairs], also_written=write)
    with progress_bars() as progress:
        result = q3dist.compare_remedies(
            file,
            pairs,
            group=group,
            max_deletions=max_deletions,
            write=write,
            model=model,
            progress=progress,
            **keywords,
        )
    wanted.deliver(result, as_json=as_json, top=top)

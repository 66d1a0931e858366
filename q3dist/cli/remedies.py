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
    Option(
        help="Items to merge, such as A1+A2,B1+B2+B3.",
        show_default="the dependent pairs, step by step",
    ),
]
RaschModel = Annotated[
    str | None,
    Option(
        help="partial_credit or rating_scale. Merged scales always use partial_credit.",
        show_default="the program's, or partial_credit",
        rich_help_panel=Q3Method.heading,
    ),
]
MaxDeletions = Annotated[int, Option(help="The most ways of deleting items to compare.")]
Write = Annotated[Path | None, Option(help="Save the repaired data to this .csv or .xlsx file.")]
Model = Annotated[
    str | None,
    Option(
        help="The repair to save, by its model number or name.", show_default="the favoured one"
    ),
]


@app.command()
@options.with_options(
    Q3Method, Inference, Sampling, Execution, ReadOptions, Outputs, without=("confirm",)
)
def remedies(
    file: options.File,
    pairs: Pairs = None,
    testlets: options.Testlets = None,
    group: options.Group = None,
    person: options.Person = None,
    max_deletions: MaxDeletions = 8,
    write: Write = None,
    model: Model = None,
    rasch_model: RaschModel = None,
    top: Annotated[int, Option(min=1, help="The most misfitting items, or steps, to print.")] = 12,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Merge or delete dependent items, see the cost, and save the repaired data."""
    import q3dist

    wanted = Outputs.take(keywords)
    wanted.check("remedies", inputs=[file, testlets, keywords.get("key")], also_written=write)
    with progress_bars() as progress:
        result = q3dist.compare_remedies(
            file,
            pairs,
            testlets=testlets,
            group=group,
            person=person,
            max_deletions=max_deletions,
            write=write,
            model=model,
            overwrite=wanted.overwrite,
            rasch_model=rasch_model,
            progress=progress,
            **keywords,
        )
    wanted.deliver(result, as_json=as_json, top=top)

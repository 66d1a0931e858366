"""`q3dist testlets`."""

from typing import Annotated, Any

import typer

from q3dist.cli import options
from q3dist.cli.console import progress_bars
from q3dist.cli.outputs import Outputs
from q3dist.cli.remote import calls
from q3dist.diagnostics.options import Inference
from q3dist.errors import InputError, Setting
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.responses.options import ReadOptions

app = typer.Typer()


@app.command()
@options.with_options(
    Q3Method, Inference, Sampling, Execution, ReadOptions, Outputs, without=("generator",)
)
def testlets(
    file: options.File,
    testlets: options.Testlets = None,
    group: options.Group = None,
    person: options.Person = None,
    bootstrap: Annotated[
        int,
        typer.Option(
            help="Replicates to bootstrap the likelihood-ratio tests with, such as 999.",
            show_default="none",
        ),
    ] = 0,
    replicates: Annotated[
        int, typer.Option(help="Replicates for the cluster test of Q3. 0 leaves Q3 out.")
    ] = 999,
    top: Annotated[
        int, typer.Option(min=1, help="Number of largest and of smallest Q3 to print.")
    ] = 3,
    server: options.Server = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Fit the Rasch testlet model: which testlets are dependent, and how much does it matter?"""
    if testlets is None:
        ways = ': a two-column file (item, testlet), a block size, or patterns such as "A*,B*".'
        raise InputError("Say which items belong together with ", Setting("testlets"), ways)
    wanted = Outputs.take(keywords)
    wanted.check("testlets", inputs=[file, testlets, keywords.get("key")])
    with calls(server) as local_or_remote, progress_bars() as progress:
        result = local_or_remote.fit_testlets(
            file,
            testlets,
            group=group,
            person=person,
            bootstrap=bootstrap,
            replicates=replicates,
            progress=progress,
            **keywords,
        )
    wanted.deliver(result, as_json=as_json, top=top)

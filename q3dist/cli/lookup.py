"""`q3dist lookup`."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Any

from typer import Option, Typer

from q3dist.cli.console import progress_bars, show_json
from q3dist.cli.options import Json, Server, with_options
from q3dist.cli.outputs import Outputs
from q3dist.cli.remote import calls
from q3dist.errors import InputError, Setting
from q3dist.execution.mapper import Execution
from q3dist.lookup.options import LookupOptions, Sources
from q3dist.lookup.table import LISTABLE, WORDS, expand, to_csv
from q3dist.options import Bundle

app = Typer()

_MOST_PAIRS = 10


def _with_lists(bundle: type[Bundle]) -> type[Bundle]:
    """The bundle, with its options that may be lists taken as text."""
    listed = [
        replace(each, typed_as=list[str], metavar="NAME" if each.choices else "NUMBER")
        if each.name in LISTABLE
        else each
        for each in bundle.options()
    ]
    return type(bundle.__name__, (bundle,), {"options": lambda: listed})


@app.command()
@with_options(
    *map(_with_lists, LookupOptions.parts),
    Sources,
    Execution,
    Outputs,
    without=("figures", "figure_format"),
)
def lookup(
    matrix: Annotated[
        str | None,
        Option(
            help="Your residual correlations: a matrix, all pairs, a printout of mirt or TAM, "
            "or Winsteps's Table 23.99.",
            metavar="FILE",
        ),
    ] = None,
    sheet: Annotated[str | None, Option(help="The matrix's sheet.", metavar="NAME")] = None,
    no_grid: Annotated[bool, Option("--no-grid", help="Simulate this very design.")] = False,
    server: Server = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV, even for one row.")] = False,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Critical value for a described study, or a verdict on Q3 from other software.

    A list, such as --n 200,500,1000, gives a CSV table.
    """
    from q3dist.api.lookup import answering

    if (keywords["grid"] and no_grid) or (csv and as_json):
        raise InputError("Choose one of --grid and --no-grid, and one of --csv and --json.")
    lists = {name: _parse(name, keywords[name]) for name in LISTABLE if keywords[name]}
    as_table = csv or any(isinstance(value, list) for value in lists.values())
    keywords |= lists | {"grid": False if no_grid else keywords["grid"]}
    asked = LookupOptions.take(keywords).stated
    wanted = Outputs.take(keywords)
    if as_table and (matrix or wanted.report or wanted.tables):
        raise InputError("A matrix or a report is for one design: give no lists, and no --csv.")
    wanted.check("lookup", inputs=[matrix, asked["persons"], *(asked["thresholds"] or ())])

    with ExitStack() as stack:
        client = stack.enter_context(calls(server))
        keywords["progress"] = stack.enter_context(progress_bars())
        if server is None:
            ask = stack.enter_context(answering(Sources.take(keywords), Execution.take(keywords)))
        else:
            ask = client.answering(**keywords)
        if matrix is None:
            answers: list[Any] = [ask(request) for request in expand(asked)[1]]
        else:
            from q3dist.formats.matrix.reader import read_matrix
            from q3dist.lookup.matrix import judge_pairs, matrix_request

            read = read_matrix(matrix, sheet)
            answers = [judge_pairs(read, matrix_request(read, **asked), ask)]

    if not as_table:
        wanted.deliver(answers[0], as_json=as_json, top=_MOST_PAIRS)
    elif as_json:
        show_json({"rows": [answer.to_dict() for answer in answers]})
    else:
        print(to_csv(answers), end="")


def _parse(name: str, given: list[str]) -> Any:
    """One value, or a list where an option has commas or is repeated."""
    convert = str.lower if name in WORDS else _number
    try:
        values = [convert(part.strip()) for text in given for part in text.split(",")]
    except ValueError:
        raise InputError(
            Setting(name),
            " takes numbers such as 1000 or 0.05, with commas only between them, "
            f"not {','.join(given)!r}.",
        ) from None
    return values if len(values) > 1 else values[0]


def _number(text: str) -> float:
    if len(text) > 1 and text.startswith("0") and text.isdecimal():
        raise ValueError(text)  # the end of "1,000" or "0,05"
    number = float(text)
    return int(number) if number.is_integer() else number

"""Options that several commands share. Each is a Python keyword with dashes."""

import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from q3dist import options

Command = Callable[..., None]

File = Annotated[
    Path,
    Argument(help="Responses, one person a row: CSV, TSV, Excel, SPSS or Stata.", metavar="FILE"),
]
Testlets = Annotated[
    str | None,
    Option(
        help="Items that belong together: a two-column file (item, testlet), a block size, or "
        'patterns such as "A*,B*" or "A=A1:A4;B=B1,B2".'
    ),
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Let items differ between these groups, such as sex.")
]
Person = Annotated[
    str | None, Option(metavar="COLUMN", help="The ID of persons who fill several rows.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
Alpha = Annotated[float, Option(help="Significance level.")]
Server = Annotated[
    str | None,
    Option(help="URL of a q3dist service that computes instead. Its token: $Q3DIST_TOKEN."),
]


def with_options(
    *bundles: type[options.Bundle],
    without: Collection[str] = (),
    defaults: Mapping[str, object] = {},
) -> Callable[[Command], Command]:
    """Give a command the bundles' options. Its `**keywords` get them, None where not stated."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        added = [
            _parameter(each, bundle.heading, defaults.get(each.name, each.default))
            for bundle in bundles
            for each in bundle.options()
            if each.typed_as and each.name not in {*without, *signature.parameters}
        ]
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        return command

    return decorate


def _parameter(each: options.Option, panel: str | None, default: Any) -> inspect.Parameter:
    if isinstance(default, bool):
        default = ("" if default else "no-") + each.name
    shown = each.default_text or (default is not None and str(default))
    details = typer.Option(
        help=options.described(each),
        show_default=shown,
        metavar=each.metavar,
        rich_help_panel=panel,
    )
    annotation: Any = Annotated[each.typed_as | None, details]
    return inspect.Parameter(
        each.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )

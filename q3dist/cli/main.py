"""The `q3dist` command: gathers the subcommands and turns errors into exit codes."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from q3dist.errors import InputError, Setting
from q3dist.execution.errors import ServiceError
from q3dist.execution.interrupts import run_interruptibly
from q3dist.version import __version__

# Each is a module of this package with a Typer `app`.
COMMANDS = (
    "analyze",
    "lookup",
    "simulate",
    "power",
    "testlets",
    "remedies",
    "grid",
    "results",
    "serve",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"q3dist {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Is a residual correlation (Yen's Q3) local dependence, or chance?"""


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """The application with the given subcommands."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for command in commands:
        app.add_typer(import_module(f"q3dist.cli.{command}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input exits 2, and a failure of the service or the machine 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # an old console may lack "±" or a name's letters
        sys.stdout.reconfigure(errors="replace")
    # Loading only the command that was named keeps start-up short.
    named = tuple(command for command in COMMANDS if [command] == arguments[:1])
    try:
        build_app(named or COMMANDS)(arguments, prog_name="q3dist")
    except InputError as error:
        _fail(error.worded(Setting.on_command_line), 2)
    except ServiceError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("This computer ran out of memory. Use fewer workers, or fewer items.", 1)


def _fail(message: str, code: int) -> None:
    from q3dist.cli.console import tell  # late, so that Ctrl+C is handled from the start

    tell(f"Error: {message}")
    sys.exit(code)


def run() -> None:
    """The process's entry point."""
    # Importing numba makes many objects that live on, and collecting among them only takes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    run_interruptibly(main)

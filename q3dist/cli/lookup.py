"""`q3dist lookup`."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from q3dist.cli.console import progress_bars, show, show_json
from q3dist.cli.options import Json, Server
from q3dist.cli.remote import calls
from q3dist.errors import InputError

if TYPE_CHECKING:
    from q3dist.lookup.answer import CriticalValue
    from q3dist.lookup.request import Request

app = Typer()

_STUDY = "The study (a list such as 200,500,1000 gives a CSV table)"
_Q3 = "The test"
_OBSERVED = "Q3 from other software"
_SOURCE = "Where the answer comes from"

Listed = list[str] | None


def _listed(text: str, panel: str, default: str | bool = False, metavar: str = "NUMBER") -> Any:
    return Option(help=text, rich_help_panel=panel, show_default=default, metavar=metavar)


@app.command()
def lookup(
    *,
    items: Annotated[Listed, _listed("Number of items. A matrix gives its own.", _STUDY)] = None,
    n: Annotated[list[str], _listed("Number of persons.", _STUDY)],
    categories: Annotated[list[str], _listed("Categories of each item: 2 if right/wrong.", _STUDY)],
    targeting: Annotated[list[str], _listed("Mean person minus mean item, in logits.", _STUDY)],
    person_sd: Annotated[Listed, _listed("SD of the trait.", _STUDY, "1, with a range")] = None,
    item_spread: Annotated[
        Listed, _listed("Logits from the mean item to the outermost.", _STUDY, "2, with a range")
    ] = None,
    threshold_gap: Annotated[
        Listed, _listed("Logits between an item's thresholds.", _STUDY, "1")
    ] = None,
    statistic: Annotated[
        Listed, _listed("q3_star (largest minus mean Q3) or q3_max.", _Q3, "q3_star", "NAME")
    ] = None,
    alpha: Annotated[Listed, _listed("Significance level, 0.001 to 0.5.", _Q3, "0.05")] = None,
    residuals: Annotated[Listed, _listed("raw or standardized.", _Q3, "raw", "NAME")] = None,
    extremes: Annotated[
        Listed, _listed("keep or drop persons with extreme scores.", _Q3, "keep", "NAME")
    ] = None,
    observed: Annotated[
        float | None, _listed("Your value of the statistic, for a p-value.", _OBSERVED)
    ] = None,
    matrix: Annotated[
        str | None, _listed("A Q3 matrix: square, triangular or pairs.", _OBSERVED, metavar="FILE")
    ] = None,
    sheet: Annotated[str | None, _listed("The matrix's sheet.", _OBSERVED, metavar="NAME")] = None,
    estimator: Annotated[
        str | None, _listed("Person estimates behind it: wle or ml.", _OBSERVED, metavar="NAME")
    ] = None,
    grid: Annotated[
        Listed, _listed("Your own grid, instead of the shipped one.", _SOURCE, metavar="STORE")
    ] = None,
    no_grid: Annotated[
        bool, Option("--no-grid", help="Simulate this very design.", rich_help_panel=_SOURCE)
    ] = False,
    tolerance: Annotated[
        float | None,
        _listed("Largest error, as a share of Q3,*.", _SOURCE, "0.025 at alpha 0.05"),
    ] = None,
    replicates: Annotated[
        int | None, _listed("Data sets, if it simulates.", _SOURCE, "10000 or more")
    ] = None,
    database: Annotated[
        str | None, _listed("SQLite or PostgreSQL index of results.", _SOURCE, metavar="URL")
    ] = None,
    store: Annotated[
        str | None, _listed("Folder or URL for results.", _SOURCE, metavar="STORE")
    ] = None,
    min_pair_n: int = 20,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    server: Server = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV, even for one row.")] = False,
    json: Json = False,
) -> None:
    """Critical value for a described study, or a verdict on Q3 from other software."""
    texts = {"statistic": statistic, "residuals": residuals, "extremes": extremes}
    numbers = {
        "items": items,
        "n": n,
        "categories": categories,
        "targeting": targeting,
        "person_sd": person_sd,
        "item_spread": item_spread,
        "threshold_gap": threshold_gap,
        "alpha": alpha,
    }
    keywords = {
        **{name: _parse(name, given, str.lower) for name, given in texts.items() if given},
        **{name: _parse(name, given, _number) for name, given in numbers.items() if given},
        "min_pair_n": min_pair_n,
        "estimator": estimator,
        "observed": observed,
        "tolerance": tolerance,
        "replicates": replicates,
        "seed": seed,
    }
    if (grid and no_grid) or (csv and json):
        raise InputError("Choose one of --grid and --no-grid, and one of --csv and --json.")
    as_table = csv or any(isinstance(value, list) for value in keywords.values())

    with ExitStack() as stack:
        client = stack.enter_context(calls(server))
        means: dict[str, Any] = {
            "grid": False if no_grid else grid or None,
            "database": database,
            "store": store,
            "workers": workers,
            "scheduler": scheduler,
            "progress": stack.enter_context(progress_bars()),
        }
        if server is None:
            from q3dist.api.lookup import answering

            ask = stack.enter_context(answering(**means))
        else:
            ask = client.answering(**means)
        if matrix is not None:
            if as_table:
                raise InputError("A matrix is judged for one design: give no lists, and no --csv.")
            report = _judge_matrix(matrix, sheet, keywords, ask, json)
        else:
            report = _look_up(keywords, ask, as_table, json)
    report()


def _look_up(
    keywords: dict[str, Any], ask: Callable[["Request"], "CriticalValue"], table: bool, json: bool
) -> Callable[[], None]:
    from q3dist.lookup.table import expand, to_csv
    from q3dist.report.lookup import critical_value_text

    if "items" not in keywords:
        raise InputError("State --items, or give a Q3 matrix with --matrix.")
    answers = [ask(request) for request in expand(keywords)[1]]
    if json:
        rows = [answer.to_dict() for answer in answers]
        return lambda: show_json({"rows": rows} if table else rows[0])
    if table:
        return lambda: print(to_csv(answers), end="")
    return lambda: show(critical_value_text(answers[0], keywords["estimator"]))


def _judge_matrix(
    path: str,
    sheet: str | None,
    keywords: dict[str, Any],
    ask: Callable[["Request"], "CriticalValue"],
    json: bool,
) -> Callable[[], None]:
    from q3dist.formats.matrix.reader import read_matrix
    from q3dist.lookup.matrix import judge_pairs, matrix_request
    from q3dist.report.lookup import matrix_text

    matrix = read_matrix(path, sheet)
    judged = judge_pairs(matrix, matrix_request(matrix, **keywords), ask)
    if json:
        return lambda: show_json(judged.to_dict())
    return lambda: show(matrix_text(judged, keywords["estimator"]))


def _parse(name: str, given: list[str], convert: Callable[[str], Any]) -> Any:
    """One value, or a list where an option has commas or is repeated."""
    try:
        values = [convert(part.strip()) for text in given for part in text.split(",")]
    except ValueError:
        option = name.replace("_", "-")
        raise InputError(
            f"--{option} takes numbers such as 1000 or 0.05, with commas only between them, "
            f"not {','.join(given)!r}."
        ) from None
    return values if len(values) > 1 else values[0]


def _number(text: str) -> float:
    if len(text) > 1 and text.startswith("0") and text.isdecimal():
        raise ValueError(text)  # the end of "1,000" or "0,05"
    number = float(text)
    return int(number) if number.is_integer() else number

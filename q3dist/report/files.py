"""A result's report, tables and figures as files: their names, and their bytes in memory."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from q3dist.errors import InputError, Message, Setting, Wording, one_of
from q3dist.report.content import Chart, charts_of, columns_of, tables_of
from q3dist.report.saving import PathLike, check_file

if TYPE_CHECKING:
    from pandas import DataFrame

REPORT_SUFFIXES = (".html", ".htm", ".docx")
FIGURE_FORMATS = ("svg", "png")


def report_file(result: Any, suffix: str, wording: Wording = Setting.in_python) -> bytes:
    """The report in the format that `suffix` stands for."""
    if suffix.lower() == ".docx":
        from q3dist.report.word import render_word

        return render_word(result, wording)
    from q3dist.report.html import render_report

    return render_report(result, wording).encode()


def table(result: Any, name: str, wording: Wording = Setting.in_python) -> "DataFrame | None":
    """One table, if the result has it. Only "about" holds notes, which need wording."""
    found = tables_of(result.kind)[name](result)
    if found is not None and name == "about":
        found["value"] = [
            x.worded(wording) if isinstance(x, Message) else x for x in found["value"]
        ]
    return found


def tables(result: Any, wording: Wording = Setting.in_python) -> dict[str, "DataFrame"]:
    made = {name: table(result, name, wording) for name in tables_of(result.kind)}
    return {name: found for name, found in made.items() if found is not None}


def workbook_file(result: Any, wording: Wording = Setting.in_python) -> bytes:
    """The tables as an .xlsx file, made without touching the disk."""
    from q3dist.report.workbook import workbook_bytes

    return workbook_bytes(tables(result, wording), columns_of(result.kind))


def charts(result: Any) -> dict[str, Chart[Any]]:
    """The figures that this result has, which must be some."""
    found = {name: chart for name, chart in charts_of(result.kind).items() if chart.exists(result)}
    if not found:
        raise InputError("This result has no figures.")
    return found


def figure_files(result: Any, figure_format: str = "svg") -> dict[str, bytes]:
    """Each figure, by its file's name."""
    from q3dist.report.rendering import render_chart

    figure_format = one_of("figure_format", figure_format, FIGURE_FORMATS)
    return {
        f"{name}.{figure_format}": render_chart(chart, result, figure_format)
        for name, chart in charts(result).items()
    }


def check_figure_paths(
    folder: PathLike,
    names: Iterable[str],
    figure_format: str,
    inputs: Collection[PathLike],
    *,
    overwrite: bool,
) -> list[Path]:
    """The files for these figures, if they may and can be written."""
    suffix = "." + one_of("figure_format", figure_format, FIGURE_FORMATS)
    if Path(folder).suffix.lower() in (".svg", ".png", ".pdf", ".xlsx", *REPORT_SUFFIXES):
        raise InputError(f"There are several figures: name a folder for them, not {folder}.")
    files = (Path(folder, name + suffix) for name in names)
    return [check_file(file, [suffix], inputs, overwrite=overwrite) for file in files]

"""The options that save a report, tables and figures, for every command that has them."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from q3dist.cli.console import show, show_json
from q3dist.errors import InputError, Setting
from q3dist.options import Bundle, option

if TYPE_CHECKING:
    from q3dist.displayed import Displayed


@dataclass(frozen=True)
class Outputs(Bundle):
    """The files that were asked for. Without any, nothing of the reporting layer is loaded."""

    heading: ClassVar[str] = "Saving results"

    report: Path | None = option(
        None,
        "Write a printable page with the verdict, figures and a methods paragraph.",
        typed_as=Path,
        metavar="FILE.html",
    )
    tables: Path | None = option(
        None,
        "Write the tables to an Excel file, or as CSV files to a folder.",
        typed_as=Path,
        metavar="FILE.xlsx|FOLDER",
    )
    figures: Path | None = option(
        None, "Write each figure to this folder.", typed_as=Path, metavar="FOLDER"
    )
    figure_format: str = option("svg", "For --figures: svg, or png at 300 dpi.")

    def check(
        self, kind: str, inputs: Iterable[Path | str | None], also_written: Path | None = None
    ) -> None:
        """Refuse bad paths before a result of this `kind` is computed."""
        if self.figures is None and self.figure_format != "svg":
            raise InputError("--figure-format applies to --figures FOLDER, which is not given.")
        if not (self.report or self.tables or self.figures):
            return
        from q3dist.report.content import charts_of, tables_of
        from q3dist.report.export import check_tables_path
        from q3dist.report.saving import check_figure_paths, check_report_path

        kept, files = [source for source in inputs if source], []
        if self.report:
            files.append(check_report_path(self.report, kept))
        if self.tables:
            files += check_tables_path(self.tables, tables_of(kind), kept)
        if self.figures:
            files += check_figure_paths(self.figures, charts_of(kind), self.figure_format, kept)
        if also_written and also_written.resolve() in [file.resolve() for file in files]:
            raise InputError(f"Two outputs would both be saved as {also_written}. Rename one.")

    def deliver(self, result: "Displayed", *, as_json: bool, top: int | None = None) -> None:
        """Print the result, and save the files."""
        if as_json:
            show_json(result.to_dict())  # type: ignore[attr-defined]
        else:
            from q3dist.report.content import report_of
            from q3dist.report.terminal import render_text

            show(render_text(report_of(result, Setting.on_command_line, top)))
        self.save(result)

    def save(self, result: "Displayed") -> None:
        """Write the files, and say so on stderr, which leaves stdout to the result."""
        if self.report:
            _announce("the report", [result.save_report(self.report)])
        if self.tables:
            _announce("the tables", result.save_tables(self.tables))
        if self.figures:
            files = result.save_figures(self.figures, figure_format=self.figure_format)
            _announce("the figures", files)


def _announce(what: str, files: list[Path]) -> None:
    place = files[0] if len(files) == 1 else f"{len(files)} files in {files[0].parent}"
    print(f"Saved {what}: {place}", file=sys.stderr)

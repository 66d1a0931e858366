"""The options that save a report, tables and figures, for every command that has them."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

import typer

from q3dist.cli.console import show, tell
from q3dist.errors import InputError, Setting
from q3dist.options import Bundle, option
from q3dist.report.content import charts_of, report_of, tables_of
from q3dist.report.terminal import render_text

if TYPE_CHECKING:
    from q3dist.displayed import Displayed

_OVERWRITE = "Replace files that q3dist did not write, or that were changed since. Never an input."
Overwrite = Annotated[bool, typer.Option("--overwrite", help=_OVERWRITE)]


@dataclass(frozen=True)
class Outputs(Bundle):
    """The files that were asked for."""

    heading: ClassVar[str] = "Saving results"

    report: Path | None = option(
        None,
        "Write a web page or a Word file: the verdict, tables, figures and manuscript paragraphs.",
        typed_as=Path,
        metavar="FILE.html|FILE.docx",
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
    overwrite: bool = option(False, _OVERWRITE)

    def check(
        self, kind: str, inputs: Iterable[Path | str | None], also_written: Path | None = None
    ) -> None:
        """Refuse bad paths before a result of this `kind` is computed."""
        if self.figures is None and self.figure_format != "svg":
            raise InputError(
                Setting("figure_format"),
                " applies to ",
                Setting("figures", "FOLDER"),
                ", which is not given.",
            )
        if not (self.report or self.tables or self.figures):
            return
        from q3dist.report.export import check_tables_path
        from q3dist.report.files import REPORT_SUFFIXES, check_figure_paths
        from q3dist.report.saving import check_file, real_path

        kept, overwrite = [source for source in inputs if source], self.overwrite
        files = [also_written] if also_written else []
        if self.report:
            files.append(check_file(self.report, REPORT_SUFFIXES, kept, overwrite=overwrite))
        if self.tables:
            files += check_tables_path(self.tables, tables_of(kind), kept, overwrite=overwrite)
        if self.figures:
            files += check_figure_paths(
                self.figures, charts_of(kind), self.figure_format, kept, overwrite=overwrite
            )
        # Windows and macOS ignore letter case.
        places = [str(real_path(file)).casefold() for file in files]
        for file, place in zip(files, places, strict=True):
            if places.count(place) > 1:
                raise InputError(f"Two outputs would both be saved as {file}. Rename one.")

    def deliver(self, result: "Displayed", *, as_json: bool, top: int | None = None) -> None:
        """Print the result. Save the files, and say so on stderr."""
        wording, overwrite = Setting.on_command_line, self.overwrite
        if as_json:
            sys.stdout.writelines(result.json_parts())
            print()
        else:
            show(render_text(report_of(result, wording, top)))
        if self.report:
            file = result.save_report(self.report, overwrite=overwrite, wording=wording)
            _announce("the report", [file])
        if self.tables:
            files = result.save_tables(self.tables, overwrite=overwrite, wording=wording)
            _announce("the tables", files)
        if self.figures:
            files = result.save_figures(
                self.figures, figure_format=self.figure_format, overwrite=overwrite
            )
            _announce("the figures", files)


def _announce(what: str, files: list[Path]) -> None:
    place = files[0] if len(files) == 1 else f"{len(files)} files in {files[0].parent}"
    tell(f"Saved {what}: {place}")

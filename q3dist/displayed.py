"""The methods by which a result gives tables, figures and a report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from q3dist.errors import InputError, Setting, Wording, one_of
from q3dist.report import files
from q3dist.report.content import columns_of, report_of, tables_of
from q3dist.report.export import write_tables
from q3dist.report.references import with_references
from q3dist.report.saving import PathLike, check_file, write_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Displayed:
    """A result whose content is in `q3dist.report.<kind>`. Matplotlib is loaded only to draw.

    Saving never replaces the data file. It replaces another file only if q3dist wrote it and it is
    unchanged, or with `overwrite=True`.
    """

    kind: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        raise NotImplementedError

    def json_parts(self) -> Iterator[str]:
        """`to_dict` as strict JSON, in pieces, so that a large result need not be held whole."""
        yield json.dumps(self.to_dict(), allow_nan=False)

    def table(self, name: str | None = None) -> "DataFrame":
        """One of `tables`, by default the first."""
        names = list(tables_of(self.kind))
        name = names[0] if name is None else one_of("The table", name, names)
        if (found := files.table(self, name)) is None:
            raise InputError(f"This result has no {name!r} table, only {', '.join(self.tables())}.")
        return found

    def tables(self) -> dict[str, "DataFrame"]:
        """Every table of the result, by name, at full precision."""
        return files.tables(self)

    def plot(self, name: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's figures, and return its Axes.

        Parameters
        ----------
        name
            Such as "heat_map"; by default the result's main figure. A wrong name lists the others.
        ax
            Where to draw. By default, a new pyplot figure of a fitting size.
        """
        charts = files.charts(self)
        name = next(iter(charts)) if name is None else one_of("The figure", name, list(charts))
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=charts[name].size(self), layout="compressed")
        charts[name].draw(self, ax)
        return ax

    def methods_text(self) -> str:
        """A paragraph for a manuscript's methods section, followed by its references."""
        report = report_of(self, Setting.in_python)
        return with_references(report.methods, report.works)

    def results_text(self) -> str:
        """A paragraph for a manuscript's results section, followed by any references."""
        report = report_of(self, Setting.in_python)
        return with_references(report.results, report.works)

    def save_report(
        self, path: PathLike, *, overwrite: bool = False, wording: Wording = Setting.in_python
    ) -> Path:
        """Write a self-contained, printable .html page, or a Word .docx file."""
        target = check_file(path, files.REPORT_SUFFIXES, self._inputs(), overwrite=overwrite)
        content = files.report_file(self, target.suffix, wording)
        return write_files({target: content}, overwrite=overwrite)[0]

    def save_tables(
        self, path: PathLike, *, overwrite: bool = False, wording: Wording = Setting.in_python
    ) -> list[Path]:
        """Write the tables to an .xlsx file, or as CSV files to a folder. Return the files."""
        tables, columns = files.tables(self, wording), columns_of(self.kind)
        return write_tables(path, tables, self._inputs(), overwrite=overwrite, columns=columns)

    def save_figures(
        self, folder: PathLike, *, figure_format: str = "svg", overwrite: bool = False
    ) -> list[Path]:
        """Write the figures to a folder, as "svg" or as "png" at 300 dpi. Return the files."""
        targets = files.check_figure_paths(
            folder, files.charts(self), figure_format, self._inputs(), overwrite=overwrite
        )
        contents = files.figure_files(self, figure_format).values()
        return write_files(dict(zip(targets, contents, strict=True)), overwrite=overwrite)

    def _repr_html_(self) -> str:
        from q3dist.report.html import render_glance

        return render_glance(self)

    def _inputs(self) -> list[PathLike]:
        reading = getattr(self, "reading", None)
        return list(filter(None, [reading.path, *reading.further_paths])) if reading else []

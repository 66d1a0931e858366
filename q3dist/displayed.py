"""The methods by which a result gives tables, figures and a report."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from q3dist.errors import InputError, Setting, one_of
from q3dist.report.content import Chart, charts_of, report_of, tables_of
from q3dist.report.export import check_tables_path, write_tables
from q3dist.report.references import with_references
from q3dist.report.saving import (
    PathLike,
    check_figure_paths,
    check_report_path,
    write_files,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Displayed:
    """A result whose content is in `q3dist.report.<kind>`. Matplotlib is loaded only to draw."""

    kind: ClassVar[str]

    def table(self, name: str | None = None) -> "DataFrame":
        """One of `tables`, by default the first."""
        makers = tables_of(self.kind)
        name = next(iter(makers)) if name is None else one_of("The table", name, list(makers))
        if (found := makers[name](self)) is None:
            raise InputError(f"This result has no {name!r} table, only {', '.join(self.tables())}.")
        return found

    def tables(self) -> dict[str, "DataFrame"]:
        """Every table of the result, by name, at full precision."""
        made = {name: make(self) for name, make in tables_of(self.kind).items()}
        return {name: found for name, found in made.items() if found is not None}

    def plot(self, name: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's figures, and return its Axes.

        Parameters
        ----------
        name
            Such as "heat_map"; by default the result's main figure. A wrong name lists the others.
        ax
            Where to draw. By default, a new pyplot figure of a fitting size.
        """
        charts = self._charts()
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

    def save_report(self, path: PathLike) -> Path:
        """Write one self-contained, printable HTML page."""
        from q3dist.report.html import render_report

        target = check_report_path(path, self._inputs())
        write_files({target: lambda draft: draft.write_bytes(render_report(self).encode())})
        return target

    def save_tables(self, path: PathLike) -> list[Path]:
        """Write the tables to an .xlsx file, or as CSV files to a folder. Return the files."""
        made = self.tables()
        check_tables_path(path, made, self._inputs())
        return write_tables(path, made)

    def save_figures(self, folder: PathLike, *, figure_format: str = "svg") -> list[Path]:
        """Write the figures to a folder, as "svg" or as "png" at 300 dpi. Return the files."""
        from q3dist.report.rendering import render_chart

        def write(chart: Chart[Any], draft: Path) -> None:
            draft.write_bytes(render_chart(chart, self, figure_format))

        charts = self._charts()
        targets = check_figure_paths(folder, charts, figure_format, self._inputs())
        writers = (partial(write, chart) for chart in charts.values())
        return write_files(dict(zip(targets, writers, strict=True)))

    def _repr_html_(self) -> str:
        from q3dist.report.html import render_glance

        return render_glance(self)

    def _charts(self) -> dict[str, Chart[Any]]:
        return {name: chart for name, chart in charts_of(self.kind).items() if chart.exists(self)}

    def _inputs(self) -> list[PathLike]:
        path = getattr(getattr(self, "reading", None), "path", None)
        return [path] if path else []

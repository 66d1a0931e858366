"""The variances of the testlet model, with their intervals."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from q3dist.diagnostics.result import Analysis
from q3dist.report import drawing
from q3dist.report.analysis import figures as of_analysis
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, INK, VERMILION, WIDTH
from q3dist.testlet.models import TestletEffect
from q3dist.testlet.result import TestletAnalysis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 40


def without_flags(result: TestletAnalysis) -> Analysis | None:
    """The result's Q3 analysis. Its flags were not confirmed, so none is shown."""
    if (analysis := result.analysis) is None:
        return None
    none = np.zeros(len(analysis.pairs), bool)
    columns = {**analysis.pairs.columns, "flagged": none, "induced": none}
    return replace(analysis, pairs=replace(analysis.pairs, columns=columns))


def shown_effects(result: TestletAnalysis) -> list[TestletEffect]:
    """All testlets in their order; of very many, the dependent and the largest ones."""
    ranked = sorted(result.effects, key=lambda e: (e.dependent, e.variance), reverse=True)
    return list(result.effects) if len(ranked) <= _MOST_ROWS else ranked[:_MOST_ROWS]


def _draw(result: TestletAnalysis, ax: "Axes") -> None:
    effects = shown_effects(result)
    dimensions = [result.testlet.general, *effects]
    variances = np.array([each.variance for each in dimensions])
    low, high = np.array([each.interval for each in dimensions]).T
    rows = np.arange(len(dimensions))
    # An interval without an upper limit, or with a vast one, runs off the scale as an arrow.
    end = 1.05 * max(high[high <= 4 * variances.max() + 1].max(initial=0.1), variances.max())
    ax.hlines(rows, low, high.clip(max=end), color=INK, lw=0.9)
    ax.plot(np.full((high > end).sum(), end), rows[high > end], ">", color=INK, ms=4)
    dependent = np.array([False, *(effect.dependent for effect in effects)])
    for label, among, marker, edge, face in (
        ("measured trait", rows == 0, "s", BLUE, BLUE),
        ("dependent testlet", dependent, "D", VERMILION, VERMILION),
        ("not significant", ~dependent & (rows > 0), "o", INK, "white"),
    ):
        if among.any():
            ax.plot(variances[among], rows[among], marker, mec=edge, mfc=face, ms=5, label=label)
    ax.set_xlim(-0.015 * end, 1.015 * end)
    ax.set_xlabel(f"Variance (squared logits), with its {100 * (1 - result.alpha):g}% interval")
    drawing.name_rows(ax, ["General", *drawing.labels([effect.name for effect in effects])])
    drawing.legend_above(ax, 3)


CHARTS = {
    "variances": Chart(_draw, lambda result: (WIDTH, 1.2 + 0.17 * len(shown_effects(result)))),
    **{name: chart.of_part(without_flags) for name, chart in of_analysis.CHARTS.items()},
}

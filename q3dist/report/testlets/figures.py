"""The variances of the testlet model, with their intervals."""

from typing import TYPE_CHECKING

import numpy as np

from q3dist.diagnostics.result import Analysis
from q3dist.report import drawing
from q3dist.report.analysis import figures as of_analysis
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, INK, VERMILION, WIDTH
from q3dist.testlet.result import TestletAnalysis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def residual_analysis(result: TestletAnalysis) -> Analysis | None:
    return result.analysis


def _draw(result: TestletAnalysis, ax: "Axes") -> None:
    effects = result.effects
    dimensions = [result.testlet.general, *effects]
    variances = np.array([each.variance for each in dimensions])
    low, high = np.array([each.interval for each in dimensions]).T
    rows = np.arange(len(dimensions))
    # An interval without an upper limit, or with a vast one, runs off the scale as an arrow.
    end = 1.05 * max(high[high <= 4 * variances.max() + 1].max(initial=0.1), variances.max())
    ax.hlines(rows, low, high.clip(max=end), color=INK, lw=0.9)
    ax.plot(np.full((high > end).sum(), end), rows[high > end], ">", color=INK, ms=4)
    dependent = np.array([False, *(effect.dependent for effect in effects)])
    explained = np.array([False, *(bool(effect.explained_by) for effect in effects)])
    for label, among, marker, edge, face in (
        ("measured trait", rows == 0, "s", BLUE, BLUE),
        ("dependent testlet", dependent, "D", VERMILION, VERMILION),
        ("explained by misfit", explained, "D", INK, "white"),
        ("not significant", ~dependent & ~explained & (rows > 0), "o", INK, "white"),
    ):
        if among.any():
            ax.plot(variances[among], rows[among], marker, mec=edge, mfc=face, ms=5, label=label)
    ax.set_xlim(-0.015 * end, 1.015 * end)
    ax.set_xlabel(f"Variance (squared logits), with its {100 * (1 - result.alpha):g}% interval")
    drawing.name_rows(ax, ["General", *drawing.labels([effect.name for effect in effects])])
    drawing.legend_above(ax, 4)


CHARTS = {
    "variances": Chart(_draw, lambda result: (WIDTH, 1.2 + 0.17 * len(result.effects))),
    **{name: chart.of_part(residual_analysis) for name, chart in of_analysis.CHARTS.items()},
}

"""Observed values against their null distributions: of the whole scale, and of single pairs."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from q3dist.diagnostics.findings import ScaleTest
from q3dist.diagnostics.result import Analysis
from q3dist.report import drawing
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, INK, PALE, VERMILION, WIDTH
from q3dist.report.numbers import decimal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_PAIRS = 15
_AXIS_TITLES = {"q3_max": "Q3,max (largest Q3)", "q3_star": "Q3,* (largest less mean Q3)"}


def _draw_null(analysis: Analysis, ax: "Axes", statistic: str) -> None:
    test: ScaleTest = getattr(analysis, statistic)
    values = analysis.null.values(statistic)
    finite = values[np.isfinite(values)]
    if len(finite):
        counts, edges = np.histogram(finite, bins=int(np.clip(len(finite) ** 0.5 / 2, 8, 40)))
        ax.stairs(100 * counts / len(values), edges, fill=True, color=PALE)
    if math.isfinite(test.critical_value):
        label = f"critical {decimal(test.critical_value)}"
        ax.axvline(test.critical_value, color=INK, ls="--", lw=1.1, label=label)
    ax.axvline(test.observed, color=VERMILION, lw=2, label=f"observed {decimal(test.observed)}")
    ax.set(xlabel=_AXIS_TITLES[statistic], ylabel="Simulated data sets (%)")
    ax.locator_params(nbins=6)
    drawing.open_frame(ax)
    drawing.legend_above(ax, 2)


def _draw_pairs(analysis: Analysis, ax: "Axes") -> None:
    chosen = analysis.strongest(_DRAWN_PAIRS)
    column = {name: values[chosen] for name, values in analysis.pairs.columns.items()}
    rows, names = np.arange(len(chosen)), drawing.labels(analysis.items, 20)
    low, high = column["null_25"], column["null_75"]
    ax.barh(rows, high - low, 0.5, low, color=PALE, label="chance, 25-75%")
    ax.hlines(rows, high, column["null_99"], color=BLUE, lw=0.9, label="to 95% and 99%")
    ax.vlines(column["null_median"], rows - 0.25, rows + 0.25, color="white", lw=1.2)
    ax.vlines(column["null_95"], rows - 0.2, rows + 0.2, color=BLUE, lw=0.9)
    flagged, explained = column["flagged"].astype(bool), column["explained_by"].astype(bool)
    for label, among, marker, edge, face in (
        ("dependent", flagged, "D", VERMILION, VERMILION),
        ("explained otherwise", explained, "D", VERMILION, "white"),
        (
            "not flagged" if (flagged | explained).any() else "observed",
            ~flagged & ~explained,
            "o",
            INK,
            "white",
        ),
    ):
        if among.any():
            ax.plot(column["q3"][among], rows[among], marker, mec=edge, mfc=face, ms=5, label=label)
    ax.use_sticky_edges = False
    ax.set_xlabel("Q3")
    drawing.name_rows(ax, [f"{names[i]} & {names[j]}" for i, j in analysis.pairs.positions[chosen]])
    drawing.legend_above(ax, 5)


def _pairs_size(analysis: Analysis) -> tuple[float, float]:
    return WIDTH, 1.0 + 0.19 * len(analysis.strongest(_DRAWN_PAIRS))


def _null_size(_: Analysis) -> tuple[float, float]:
    return WIDTH, 2.2


Q3_MAX = Chart(partial(_draw_null, statistic="q3_max"), _null_size)
Q3_STAR = Chart(partial(_draw_null, statistic="q3_star"), _null_size)
PAIRS = Chart(_draw_pairs, _pairs_size, lambda analysis: len(analysis.pairs.ranked()) > 0)

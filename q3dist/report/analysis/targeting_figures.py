"""Persons and items on one scale, and the information that the items give along it."""

from typing import TYPE_CHECKING

import numpy as np

from q3dist.arrays import Floats
from q3dist.diagnostics.result import Analysis
from q3dist.engine.parameters import item_information
from q3dist.report import drawing
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, GREY, INK, ORANGE, PALE, SMALL, WIDTH
from q3dist.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ITEM_ROWS = 32
_PERSON_ROWS = 7  # the histogram's height, in item rows


def _persons(analysis: Analysis) -> Floats:
    return analysis.fit.locations[np.isfinite(analysis.fit.locations)]


def _thresholds(analysis: Analysis) -> Floats:
    pooled = np.concatenate(analysis.thresholds)
    return pooled[np.isfinite(pooled)]


def _bin_edges(analysis: Analysis) -> Floats:
    both = np.concatenate([_persons(analysis), _thresholds(analysis)])
    width = 0.25 if np.ptp(both) < 14 else 0.5
    return np.arange(np.floor(both.min() / width), np.floor(both.max() / width) + 2) * width


def _draw_targeting(analysis: Analysis, ax: "Axes") -> None:
    edges = _bin_edges(analysis)
    counts = np.histogram(_persons(analysis), edges)[0]
    _draw_bars(ax, edges, counts, _PERSON_ROWS, PALE, counted(analysis.n_persons, "person"))
    ticks, names = _count_ticks(counts, _PERSON_ROWS)
    if len(analysis.items) <= MOST_ITEM_ROWS:
        more_ticks, more_names = _draw_item_rows(analysis, ax)
    else:
        counts = np.histogram(_thresholds(analysis), edges)[0]
        noun = "item" if analysis.fit.layout.tops.max() == 1 else "threshold"
        _draw_bars(ax, edges, counts, -_PERSON_ROWS, ORANGE, counted(int(counts.sum()), noun))
        more_ticks, more_names = _count_ticks(counts, -_PERSON_ROWS)
        ax.set_ylabel("Count")
    ax.set_yticks(ticks + more_ticks, names + more_names, fontfamily=drawing.fonts_for(more_names))
    ax.axhline(0, color=INK, lw=0.8)
    ax.axvline(_persons(analysis).mean(), color=BLUE, lw=1, ls="--", label="mean person")
    ax.axvline(0, color=GREY, lw=1, ls=":", label="mean item")
    ax.set_xlabel("Location (logits)")
    ax.margins(y=0.02)
    ax.grid(axis="y", color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)
    drawing.open_frame(ax, "left")
    drawing.legend_above(ax, 5)


def _draw_bars(
    ax: "Axes", edges: Floats, counts: Floats, height: int, colour: str, label: str
) -> None:
    heights = height * counts / max(counts.max(), 1)
    ax.bar(
        edges[:-1],
        heights,
        np.diff(edges),
        align="edge",
        color=colour,
        ec="white",
        lw=0.5,
        label=label,
    )


def _count_ticks(counts: Floats, height: int) -> tuple[list[float], list[str]]:
    from matplotlib.ticker import MaxNLocator

    most = max(int(counts.max()), 1)
    steps = MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]).tick_values(0, most)
    shown = [int(step) for step in steps if 0 < step <= most]
    return [height * step / most for step in shown], [f"{step:,}" for step in shown]


def _draw_item_rows(analysis: Analysis, ax: "Axes") -> tuple[list[float], list[str]]:
    locations, thresholds = analysis.item_locations, analysis.thresholds
    order = np.argsort(-locations, kind="stable")
    rows = -1.0 - np.arange(len(order))
    for row, item in zip(rows, order, strict=True):
        steps = thresholds[item]
        if len(steps) > 1 and np.isfinite(steps).any():
            ax.hlines(row, np.nanmin(steps), np.nanmax(steps), color=GREY, lw=0.8)
            for number in np.flatnonzero(np.isfinite(steps)):
                ax.text(
                    steps[number],
                    row,
                    str(number + 1),
                    fontsize=SMALL - 1.5,
                    ha="center",
                    va="center_baseline",
                    bbox={"boxstyle": "circle,pad=0.12", "fc": "white", "ec": GREY, "lw": 0.6},
                )
    ax.plot(locations[order], rows, "D", color=INK, ms=3.5, label="item location")
    names = drawing.labels(analysis.items)
    return rows.tolist(), [names[item] for item in order]


def _targeting_size(analysis: Analysis) -> tuple[float, float]:
    items = len(analysis.items)
    return WIDTH, (0.8 + 0.165 * (items + _PERSON_ROWS) if items <= MOST_ITEM_ROWS else 3.2)


def _draw_information(analysis: Analysis, ax: "Axes") -> None:
    edges, layout = _bin_edges(analysis), analysis.fit.layout
    scale = np.linspace(edges[0], edges[-1], 121)
    by_item = item_information(analysis.fit.log_weights, scale)
    ax.plot(scale, by_item.sum(axis=1), color=BLUE, lw=1.8, label="all items")
    answered = np.einsum("p,pi->i", np.diff(layout.pattern_start), layout.answered) / layout.persons
    if answered.mean() < 0.95:
        label = "the items that a person answered, on average"
        ax.plot(scale, by_item @ answered, color=INK, lw=1.2, ls="--", label=label)
    ax.axvspan(
        *np.percentile(_persons(analysis), [5, 95]),
        color=drawing.BAND,
        zorder=0,
        label="90% of persons",
    )
    ax.set(xlabel="Location (logits)", ylabel="Information", ylim=(0, None), xlim=edges[[0, -1]])
    drawing.open_frame(ax)
    drawing.legend_above(ax, 3)


TARGETING = Chart(_draw_targeting, _targeting_size)
INFORMATION = Chart(_draw_information, lambda _: (WIDTH, 2.3))

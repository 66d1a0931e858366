"""The Q3 matrix as a heat map, with flagged pairs and testlets marked."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.diagnostics.result import Analysis
from q3dist.report.content import Chart
from q3dist.report.drawing import GREY, INK, SMALL, WIDTH, fonts_for, labels
from q3dist.report.numbers import decimal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMES = 60  # beyond this, the axes name only some items, and the strongest pairs are listed
_MOST_WITH_VALUES = 14
_MOST_AS_VECTORS = 32
_MOST_NAMED_TESTLETS = 20
_LISTED_PAIRS = 8


def item_order(analysis: Analysis) -> Ints:
    """The file's order, except that each testlet's items follow its first one."""
    anchors = np.arange(len(analysis.items))
    for members in analysis.testlets.values():
        anchors[list(members)] = min(members)
    return np.argsort(anchors, kind="stable")


def _size(analysis: Analysis) -> tuple[float, float]:
    names = min(max(map(len, analysis.items)), 24) * 0.065
    side = min(2.6 + 0.22 * len(analysis.items) + names, WIDTH - 0.7)
    return side + 0.7, side


def _draw(analysis: Analysis, ax: "Axes") -> None:
    order = item_order(analysis)
    count, place_of = len(order), np.argsort(order)
    # The cell of the items in places i > j is centred on x = j, y = i.
    q3 = analysis.q3[np.ix_(order, order)]
    cells = np.sort(place_of[analysis.pairs.positions], axis=1)
    ax.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5), aspect="equal")
    ax.spines[:].set_visible(False)
    ax.grid(False)
    cell_points = 72 * _side_inches(ax, analysis) / count
    handles = _paint(analysis, ax, q3, cell_points)
    handles += _outline_testlets(analysis, ax, place_of)
    handles += _ring_pairs(analysis, ax, cells, cell_points)
    if count > MOST_NAMES:
        _list_strongest(analysis, ax, cells)
    _name_items(analysis, ax, order, cell_points)
    if handles:
        ax.legend(handles=handles[::-1], loc="upper right", frameon=False, fontsize=SMALL)


def _side_inches(ax: "Axes", analysis: Analysis) -> float:
    """About how large the matrix will be, once its names have their room."""
    box = ax.get_window_extent()
    side = min(box.width, box.height) / ax.figure.dpi * 1.2
    return float(max(side - 0.06 * min(max(map(len, analysis.items)), 24), side / 2))


def _reach(analysis: Analysis) -> float:
    """How far the colours run from the mean: past the critical value, so that chance is pale."""
    furthest = np.nanmax(np.abs(analysis.pairs.columns["q3"] - analysis.mean_q3.observed))
    critical = np.nan_to_num(analysis.q3_star.critical_value, posinf=0, neginf=0)
    return float(max(furthest, min(1.5 * critical, 1), 0.1))


def _ink_on(analysis: Analysis, q3: Floats) -> list[str]:
    """The colour that shows on the cells with these values."""
    dark = np.abs(q3 - analysis.mean_q3.observed) > 0.72 * _reach(analysis)
    return ["white" if is_dark else INK for is_dark in dark]


def _paint(analysis: Analysis, ax: "Axes", q3: Floats, cell_points: float) -> list[Any]:
    count, mean, reach = len(q3), analysis.mean_q3.observed, _reach(analysis)
    below = np.tri(count, k=-1, dtype=bool)
    edges = np.arange(count + 1) - 0.5
    mesh = ax.pcolormesh(
        edges,
        edges,
        np.where(below, q3, np.nan),
        cmap="RdBu_r",
        vmin=mean - 1.15 * reach,  # the palette's ends are both nearly black
        vmax=mean + 1.15 * reach,
        rasterized=count > _MOST_AS_VECTORS,
    )
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.0, 0.42, 0.025, 0.42)))
    bar.ax.set_ylim(max(mean - reach, -1), min(mean + reach, 1))
    bar.set_label("Q3 (white: the mean)", fontsize=SMALL)
    bar.ax.tick_params(labelsize=SMALL)
    bar.ax.spines[:].set_visible(False)
    if count <= _MOST_WITH_VALUES:
        tested = below & ~np.isnan(q3)
        inks = _ink_on(analysis, q3[tested])
        for (row, column), ink in zip(np.argwhere(tested), inks, strict=True):
            ax.text(
                column,
                row,
                decimal(q3[row, column], 2).replace("0.", ".").replace("-", "\N{MINUS SIGN}"),
                ha="center",
                va="center_baseline",
                fontsize=min(9, cell_points / 3.5),
                color=ink,
            )
    if not np.isnan(q3).any():
        return []
    # Hatching behind the mesh shows through wherever a pair is untested.
    x, y = _staircase(0, count - 1)
    return ax.fill(
        x,
        y,
        facecolor="#e4e4e4",
        edgecolor="#a8a8a8",
        hatch="/////",
        lw=0,
        zorder=0,
        label="untested",
    )


def _staircase(first: int, last: int) -> tuple[Floats, Floats]:
    """The outline of the cells of all pairs among the places `first` to `last`."""
    steps = np.repeat(np.arange(first, last + 1), 2)
    x, y = np.append(steps[1:], [first, first]), np.append(steps[:-1], [last, first])
    return x - 0.5, y + 0.5


def _outline_testlets(analysis: Analysis, ax: "Axes", place_of: Ints) -> list[Any]:
    lines, count = [], len(place_of)
    names = labels(list(analysis.testlets), 16)
    for name, members in zip(names, analysis.testlets.values(), strict=True):
        first, last = place_of[list(members)].min(), place_of[list(members)].max()
        width = 1.3 if count <= MOST_NAMES else 0.6
        lines += ax.plot(
            *_staircase(first, last), color=INK, lw=width, label="testlet", clip_on=False
        )
        if len(names) <= _MOST_NAMED_TESTLETS:
            corner = (first + last - 1) // 2 + 0.5
            ax.annotate(
                name,
                (corner, corner),
                (3, 3),
                textcoords="offset points",
                fontsize=SMALL,
                fontfamily=fonts_for(names),
                annotation_clip=False,
            )
    return lines[:1]


def _ring_pairs(analysis: Analysis, ax: "Axes", cells: Ints, cell_points: float) -> list[Any]:
    from matplotlib.collections import EllipseCollection
    from matplotlib.lines import Line2D

    handles = []
    diameter, columns = max(0.86, 6 / cell_points), analysis.pairs.columns
    for field, name, dashes, marker, edge in (
        ("explained_by", "explained otherwise", ":", "$\N{DOTTED CIRCLE}$", 0.4),
        ("flagged", "dependent", "-", "o", 1.2),
    ):
        marked = columns[field].astype(bool)
        if not marked.any():
            continue
        rings = EllipseCollection(
            diameter,
            diameter,
            0,
            units="xy",
            offsets=cells[marked],
            offset_transform=ax.transData,
            facecolors="none",
            # Around a small cell, a ring lies on its neighbours.
            edgecolors=INK
            if cell_points < 11
            else _ink_on(analysis, columns["q3"][marked].astype(float)),
            linestyles=dashes,
            linewidths=min(max(cell_points / 12, 0.6), 1.5),
            rasterized=marked.sum() > 500,
            clip_on=False,
            zorder=3,
        )
        rings.set_in_layout(False)
        ax.add_collection(rings, autolim=False)
        handles.append(
            Line2D([], [], ls="", marker=marker, mew=edge, mfc="none", mec=INK, ms=9, label=name)
        )
    return handles


def _list_strongest(analysis: Analysis, ax: "Axes", cells: Ints) -> None:
    """Where cells are too small to trace to their items, name them in the empty half."""
    strongest = analysis.pairs.ranked(only="flagged")[:_LISTED_PAIRS]
    names, count = labels(analysis.items, 14), len(analysis.items)
    leader = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (0, 0.5), "shrinkB": 3}
    gap, row = 0.03 * count, -math.inf
    for left, pair in enumerate(
        sorted(strongest, key=lambda pair: cells[pair, 1]), -len(strongest)
    ):
        first, second = analysis.pairs.positions[pair]
        # Beside the diagonal, below the name before it, and with room for those to come.
        row = min(max(cells[pair, 1], row + gap), 0.9 * count + (left + 1) * gap)
        ax.annotate(
            f"{names[first]} & {names[second]}",
            tuple(cells[pair]),
            (row + 2 * gap, row),
            fontsize=SMALL,
            fontfamily=fonts_for(names),
            va="center",
            arrowprops=leader,
        )


def _name_items(analysis: Analysis, ax: "Axes", order: Ints, cell_points: float) -> None:
    count, names = len(order), labels(analysis.items)
    step = 1 if count <= MOST_NAMES else 5 * math.ceil(count / 150)
    places = np.arange(count) if step == 1 else np.arange(step - 1, count, step)
    font: dict[str, Any] = {
        "fontsize": min(9, 0.9 * cell_points * step),
        "fontfamily": fonts_for(names),
    }
    upright = max(map(len, names)) * font["fontsize"] * 0.65 < cell_points * step
    # The first row and the last column hold no pair.
    rows, columns = places[places > 0], places[places < count - 1]
    ax.set_yticks(rows, [names[item] for item in order[rows]], **font)
    ax.set_xticks(
        columns, [names[item] for item in order[columns]], rotation=0 if upright else 90, **font
    )
    ax.tick_params(length=0 if step == 1 else 2)


HEAT_MAP = Chart(_draw, _size)

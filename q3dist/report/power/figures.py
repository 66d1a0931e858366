"""Power curves."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from q3dist.planning.result import PowerResult
from q3dist.report import drawing
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SMALL, VERMILION, WIDTH
from q3dist.report.power.columns import COLUMNS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CURVES = 12
_LOOKS = ((BLUE, "o"), (VERMILION, "s"), (GREEN, "^"), (ORANGE, "D"), (PURPLE, "v"), (INK, "P"))
_UNITS = {"dependence": " (logits)", "targeting": " (logits)"}


def axis(result: PowerResult) -> str | None:
    """The listed option along which power was simulated. Without one, curves are approximate."""
    listed = [name for name, values in result.lists.items() if len(values) > 1]
    if result.solved or not listed:
        return None
    return next(name for name in ("n", result.size_name, *listed) if name in listed)


def curves(result: PowerResult) -> dict[str, list[tuple[float, float]]]:
    """The points of each curve, by its label."""
    along, found = axis(result), dict[str, list[tuple[float, float]]]()
    named = [name for name in result.lists if name != along] or [result.size_name] * (not along)
    for row, estimate in zip(result.rows(), result.estimates, strict=True):
        label = ", ".join(f"{COLUMNS[name][0]} {row[name]:.4g}" for name in named)
        points = [(row[along], row["power"])] if along else estimate.curve
        found.setdefault(label, []).extend((x, y) for x, y in points)
    return {label: sorted(points) for label, points in found.items() if points}


def _draw(result: PowerResult, ax: "Axes") -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

    along, shown = axis(result), list(curves(result).items())[:MOST_CURVES]
    for at, ((label, points), (colour, marker)) in enumerate(zip(shown, cycle(_LOOKS))):
        x, y = np.transpose(points)
        # On an approximate curve, only the study itself was simulated.
        simulated = None if along else [int(np.abs(x - x[-1] / 2.5).argmin())]
        line = "-" if at < len(_LOOKS) else "--"
        ax.plot(x, y, line, color=colour, marker=marker, markevery=simulated, ms=5, label=label)
    ax.axhline(result.target, color=GREY, ls=":", lw=1, label=f"{result.target:.0%} power")
    name = along or "n"
    ax.set(xlabel=COLUMNS[name][0] + _UNITS.get(name, ""), ylabel="Power", ylim=(0, 1.02))
    spans = [x for _, points in shown for x, _ in points]
    if name == "n" and max(spans) > 15 * min(spans):
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.open_frame(ax)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=SMALL)


CHARTS = {"power": Chart(_draw, lambda _: (WIDTH, 3.2), lambda result: bool(curves(result)))}

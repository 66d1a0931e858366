"""The information curves of the original scale and of its repairs."""

from typing import TYPE_CHECKING

from q3dist.diagnostics.result import Analysis
from q3dist.remedies.result import RemedyComparison
from q3dist.report import drawing
from q3dist.report.analysis import figures as of_analysis
from q3dist.report.content import Chart
from q3dist.report.drawing import BLUE, INK, SMALL, VERMILION, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOOKS = ((INK, ""), (BLUE, "o"), (VERMILION, "s"))


def _draw(result: RemedyComparison, ax: "Axes") -> None:
    models = result.leading
    names = drawing.labels([model.title for model in models], 32)
    for at, (model, name, (colour, marker)) in enumerate(zip(models, names, _LOOKS, strict=False)):
        favoured = model is result.favoured and len(models) > 1
        ax.plot(
            result.locations,
            model.information.values,
            color=colour,
            ls="--" if model.overstated else "-",
            lw=2.2 if favoured else 1.2,
            marker=marker,
            ms=4,
            markevery=(2 * at, 12),
            label=f"{name}{' (favoured)' * favoured}",
        )
    mean, sd = result.trait
    ax.axvspan(
        mean - 1.645 * sd, mean + 1.645 * sd, color=drawing.BAND, zorder=0, label="90% of persons"
    )
    ax.set(xlabel="Location (logits of the original scale)", ylabel="Information", ylim=(0, None))
    ax.set_xlim(result.locations[0], result.locations[-1])
    drawing.open_frame(ax)
    font = {"family": drawing.fonts_for(names), "size": SMALL}
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, prop=font, handlelength=3)


def _original(result: RemedyComparison) -> Analysis:
    return result.original.analysis


def repaired(result: RemedyComparison) -> Analysis | None:
    return None if result.favoured is result.original else result.favoured.analysis


CHARTS = {"information": Chart(_draw, lambda _: (WIDTH, 3.0))}
CHARTS |= {
    name: x.of_part(_original) for name, x in of_analysis.CHARTS.items() if name not in CHARTS
}
CHARTS["heat_map_repaired"] = of_analysis.CHARTS["heat_map"].of_part(repaired)

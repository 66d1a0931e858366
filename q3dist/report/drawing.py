"""What the figures share: colours, the frame, the legend, and labels made of users' names."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from q3dist.report.content import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours. Shape or line style always repeats what a colour says.
BLUE, VERMILION, GREEN, ORANGE, PURPLE = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7"
INK, GREY, PALE, BAND = "#1a1a1a", "#767676", "#b9d3e6", "#eef3f8"
WIDTH = 6.7  # inches: the text width of an A4 or Letter page
SMALL = 8  # points


def labels(names: Sequence[str], most: int = 24) -> list[str]:
    """Names as Matplotlib shows them literally, in at most `most` characters.

    Long names lose their middle. If some then look alike, they get their number in front.
    """
    short = [_shortened(printable(name), most) for name in names]
    if len(set(short)) < len(set(names)):
        short = [
            name if name == names[at] else f"({at + 1}) {name}" for at, name in enumerate(short)
        ]
    return [name.replace("$", r"\$") for name in short]


def _shortened(name: str, most: int) -> str:
    if not name.isascii() and max(name) >= "\u2e80":  # East Asian letters are twice as wide
        most = most * 6 // 10
    tail = most // 3
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def fonts_for(names: Iterable[str]) -> list[str]:
    """The default font, then installed fonts that have the letters which it lacks."""
    from matplotlib import rcParams

    letters = frozenset(letter for name in names for letter in name if not letter.isascii())
    default = tuple(rcParams["font.family"])
    return [*default, *_further_fonts(letters, default)] if letters else list(default)


@lru_cache(maxsize=16)
def _further_fonts(letters: frozenset[str], default: tuple[str, ...]) -> list[str]:
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    def absent_from(path: str, wanted: Iterable[str]) -> set[str]:
        font = get_font(path)
        return {letter for letter in wanted if not font.get_char_index(ord(letter))}

    lacking, found = absent_from(findfont(FontProperties(family=list(default))), letters), []
    for entry in sorted(
        fontManager.ttflist, key=lambda entry: ("Sans" not in entry.name, entry.name)
    ):
        if not lacking:
            break
        # The "Last Resort" font has every letter, as a box.
        if (entry.style, entry.weight) != ("normal", 400) or "Last" in entry.name:
            continue
        try:
            still = absent_from(entry.fname, lacking)
        except (OSError, RuntimeError):  # removed since Matplotlib listed it
            continue
        if still != lacking:
            lacking = still
            found.append(entry.name)
    return found


def open_frame(ax: "Axes", *hidden: str) -> None:
    """Keep only the lines that carry a scale."""
    ax.spines[["top", "right", *hidden]].set_visible(False)
    ax.tick_params(labelsize=SMALL, left="left" not in hidden, bottom="bottom" not in hidden)


def name_rows(ax: "Axes", names: Sequence[str]) -> None:
    """Label the rows 0, 1, ... from the top down, with names that `labels` has made."""
    ax.set_yticks(range(len(names)), names, fontfamily=fonts_for(names))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="y", color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)
    open_frame(ax, "left")


def legend_above(ax: "Axes", columns: int, **options: Any) -> None:
    """A legend where it covers no data."""
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        borderaxespad=0.2,
        columnspacing=1.3,
        handlelength=1.6,
        handletextpad=0.5,
        **options,
    )

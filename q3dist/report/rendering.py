"""A chart as the bytes of an SVG or PNG file, without pyplot and safely from several threads."""

import io
import threading
import warnings
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from q3dist.report.content import Chart, Result

_DPI_INSIDE_SVG = 200
# Text stays text in an SVG: it can be edited, and the viewer's fonts supply every script.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "q3dist", "font.size": 9}
_CROPPED: dict[str, Any] = {"bbox_inches": "tight", "pad_inches": 0.03}
# Matplotlib's settings are global.
_ONE_AT_A_TIME = threading.Lock()


def render_chart(
    chart: Chart[Result], result: Result, figure_format: str, png_dpi: int = 300
) -> bytes:
    """The same result gives the same bytes, whatever style the user has set."""
    content = io.BytesIO()
    with _ONE_AT_A_TIME, style.context(["default", _SETTINGS]), warnings.catch_warnings():
        figure = Figure(figsize=chart.size(result), layout="compressed")
        chart.draw(result, figure.add_subplot())
        if figure_format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            undated = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(content, format="svg", dpi=_DPI_INSIDE_SVG, metadata=undated, **_CROPPED)
        else:
            figure.savefig(content, format="png", dpi=png_dpi, **_CROPPED)
    return content.getvalue()

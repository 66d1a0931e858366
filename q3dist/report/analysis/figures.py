"""The figures of `analyze`, by name."""

from q3dist.report.analysis import heat_map, null_figures, targeting_figures

CHARTS = {
    "heat_map": heat_map.HEAT_MAP,
    "pairs": null_figures.PAIRS,
    "q3_max": null_figures.Q3_MAX,
    "q3_star": null_figures.Q3_STAR,
    "targeting": targeting_figures.TARGETING,
    "information": targeting_figures.INFORMATION,
}

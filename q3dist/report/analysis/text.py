"""`analyze` and `simulate` on the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from q3dist.diagnostics.result import Analysis
from q3dist.null.design import STATISTICS
from q3dist.null.distribution import NullDistribution
from q3dist.report.analysis import verdict
from q3dist.report.numbers import decimal, p_value
from q3dist.wording import counted

_NAMES = {"q3_max": "Q3,max", "q3_star": "Q3,*"}


def text_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Names on the left, numbers on the right, and no cell read as markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _scale_table(analysis: Analysis) -> Table:
    tests = {"Q3,max": analysis.q3_max, "Q3,*": analysis.q3_star, "Mean Q3": analysis.mean_q3}
    if analysis.clusters:
        tests["Testlets"] = analysis.clusters.test
    return text_table(
        ["Whole scale", "observed", "by chance", f"critical ({analysis.alpha * 100:g}%)", "p"],
        (
            [
                name,
                decimal(test.observed),
                decimal(test.null_median),
                f"{decimal(test.critical_value)} ± {decimal(test.error, 4)}",
                p_value(test.p_value),
            ]
            for name, test in tests.items()
        ),
    )


def _pair_table(analysis: Analysis, top: int) -> Table:
    return text_table(
        ["Strongest pairs", "Q3", "by chance", "95th", "n", "p", "adj. p", ""],
        (
            [
                verdict.pair_name(pair),
                decimal(pair.q3),
                decimal(pair.null_median),
                decimal(pair.null_95),
                f"{pair.n:,}",
                p_value(pair.p_value),
                p_value(pair.p_adjusted),
                "dependent" if pair.flagged else "induced" if pair.induced else "",
            ]
            for pair in analysis.pairs.take(analysis.strongest(top))
        ),
    )


def analysis_text(analysis: Analysis, top: int) -> RenderableType:
    """The verdict, the tests of the whole scale and the `top` pairs."""
    null, precision = analysis.null, analysis.precision
    method = (
        f"{counted(analysis.n_persons, 'person')} x {counted(len(analysis.items), 'item')}; "
        f"{verdict.conventions_phrase(null)}; {null.replicates:,} {analysis.generator} replicates, "
        f"seed {null.seed}. Reliability (separation): "
        + ", ".join(
            f"{name} {decimal(index.reliability, 2)} ({decimal(index.separation, 2)})"
            for name, index in [("persons", precision.persons), ("items", precision.items)]
        )
        + "."
    )
    return Group(
        Text(verdict.headline(analysis), style="bold"),
        *map(Text, verdict.explanations(analysis)),
        Text(),
        _scale_table(analysis),
        Text(),
        _pair_table(analysis, top),
        Text(),
        *(Text(line, style="dim") for line in [method, *verdict.notes(analysis)]),
    )


def null_text(null: NullDistribution, alpha: float) -> RenderableType:
    """The critical value of Q3,* at `alpha` in words, then the customary ones."""
    star, levels = null.critical_value("q3_star", alpha), null.levels(alpha)
    opening = (
        f"Q3,* above {decimal(star.value)} shows local dependence at alpha {star.alpha:g}."
        if star.can_detect
        else "A sample like this cannot detect local dependence: chance reaches the largest Q3."
    )
    study = "at the given thresholds and person locations"
    if design := null.design:
        gap = f", threshold gap {design.threshold_gap:g}" if design.categories > 2 else ""
        study = (
            f"with {design.categories} categories, targeting {design.targeting:g}, person SD "
            f"{design.person_sd:g}, item spread {design.item_spread:g}{gap}"
        )
    method = (
        f"Simulated: {null.n:,} persons x {null.items:,} items {study}; "
        f"{verdict.conventions_phrase(null)}; {null.replicates:,} replicates, seed {null.seed}. "
        "± is the 95% Monte Carlo error."
    )
    rows = []
    for statistic in STATISTICS:
        values = (null.critical_value(statistic, level) for level in levels)
        rows.append(
            [_NAMES[statistic], *(f"{decimal(v.value)} ± {decimal(v.error, 4)}" for v in values)]
        )
    return Group(
        Text(opening, style="bold"),
        Text(),
        text_table(["Critical value", *(f"alpha {level:g}" for level in levels)], rows),
        Text(),
        *(Text(line, style="dim") for line in [method, *verdict.sparse_notes(null)]),
    )

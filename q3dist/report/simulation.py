"""`simulate` on the terminal."""

from typing import Any

from rich.console import RenderableType

from q3dist.lookup.answer import method_phrase, tables_phrases
from q3dist.null.distribution import NullDistribution
from q3dist.report.analysis import verdict
from q3dist.report.content import Report, Table
from q3dist.report.numbers import decimal
from q3dist.report.terminal import render_text


def null_text(
    null: NullDistribution, alpha: float, own_tables: dict[str, Any] | None = None
) -> RenderableType:
    """The critical value of Q3,* at `alpha` in words, then the customary ones."""

    def with_error(found: Any) -> str:
        return f"{decimal(found.value)} ± {decimal(found.error, 4)}"

    star, levels = null.critical_value("q3_star", alpha), null.levels(alpha)
    opening = (
        f"Q3,* above {decimal(star.value)} shows local dependence at alpha {star.alpha:g}."
        if star.can_detect
        else "A sample like this cannot detect local dependence: chance reaches the largest Q3."
    )
    study, categories = "", 2
    if own_tables:
        study, categories = "; ".join(tables_phrases(own_tables)), max(own_tables["categories"])
    if design := null.design:
        gap = f", threshold gap {design.threshold_gap:g}" if design.categories > 2 else ""
        categories = design.categories
        study = (
            f"{null.n:,} persons x {null.items:,} items "
            f"with {design.categories} categories, targeting {design.targeting:g}, person SD "
            f"{design.person_sd:g}, item spread {design.item_spread:g}{gap}"
        )
    method = (
        f"Simulated: {study}; "
        f"{method_phrase(null.method, categories)}; "
        f"{null.replicates:,} replicates, seed {null.seed}. "
        "± is the 95% Monte Carlo error."
    )
    rows = [
        {"Critical value": name}
        | {f"alpha {x:g}": with_error(null.critical_value(statistic, x)) for x in levels}
        for statistic, name in {"q3_max": "Q3,max", "q3_star": "Q3,*"}.items()
    ]
    notes = [method, *verdict.sparse_notes(null)]
    return render_text(Report("Critical values", "", opening, [], [Table("", rows)], notes))

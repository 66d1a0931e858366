"""The report of `remedies`."""

import numpy as np

from q3dist.diagnostics.result import Analysis
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.result import RemedyComparison
from q3dist.report import methods
from q3dist.report.analysis import page as page_analysis
from q3dist.report.analysis import tables as tables_analysis
from q3dist.report.analysis import verdict
from q3dist.report.analysis.heat_map import HEAT_MAP
from q3dist.report.numbers import decimal, p_value
from q3dist.report.page import Illustration, Methods, Page, Presentation, PrintedTable, Section
from q3dist.report.remedies import figures as figure_remedies
from q3dist.report.remedies import tables
from q3dist.report.remedies import text as text_remedies
from q3dist.report.testlets.text import tail_p_value
from q3dist.wording import counted

_MOST_ITEMS = 15


def _original(result: RemedyComparison) -> Analysis:
    return result.original.analysis


def _repaired(result: RemedyComparison) -> Analysis | None:
    return None if result.favoured is result.original else result.favoured.analysis


def _title(result: RemedyComparison, model: RemedyModel) -> str:
    return f"{result.models.index(model) + 1}. {figure_remedies.short_name(model)}"


def _in_model(result: RemedyComparison, model: RemedyModel) -> str:
    return f" in model {result.models.index(model) + 1} ({figure_remedies.short_name(model)})"


def _models_table(result: RemedyComparison) -> PrintedTable:
    def row(model: RemedyModel) -> list[str]:
        shape = "({})" if model.dependent else "{}"
        return [
            _title(result, model),
            f"{len(model.dependent):,}",
            f"{len(model.misfitting):,}",
            tail_p_value(model.andersen.all_items.p_value),
            shape.format(decimal(model.information.mean, 2)),
            shape.format(decimal(model.reliability, 2)),
            "no" if model.failures else "yes",
        ]

    headers = ["Model", "Dependent pairs", "Misfits", "Andersen p"]
    favoured = [result.models.index(result.favoured)] * (len(result.models) > 1)
    shaded = "favoured" if result.recommendation.fits else "closest"
    return PrintedTable(
        "The models side by side",
        [*headers, "Information", "Reliability", "Fits"],
        [row(model) for model in result.models],
        "A model fits if it has no dependent pair, no misfitting item, and Andersen's test of all "
        "items does not reject it."
        + " Dependence inflates the numbers in brackets." * any(m.dependent for m in result.models)
        + f" The {shaded} model is shaded." * len(favoured),
        words=(0, 6),
        stressed=favoured,
    )


def _tests_table(result: RemedyComparison) -> PrintedTable:
    return PrintedTable(
        "Andersen's test and Q3,* in each model",
        ["Model", "Andersen", "df", "p", "p, all items", "Q3,*", "Critical", "p"],
        [
            [
                _title(result, model),
                decimal(model.andersen.statistic, 1),
                f"{round(model.andersen.df, 1):g}",
                tail_p_value(model.andersen.p_value),
                tail_p_value(model.andersen.all_items.p_value),
                decimal(model.analysis.q3_star.observed),
                decimal(model.analysis.q3_star.critical_value),
                p_value(model.analysis.q3_star.p_value),
            ]
            for model in result.models
        ],
        "Andersen's test asks whether the items work alike in groups of persons. Q3,* is the "
        "largest residual correlation less their mean. A small p speaks against the model, "
        "but the verdict goes by the flagged pairs, not by Q3,*.",
    )


def _item_table(result: RemedyComparison, model: RemedyModel) -> PrintedTable:
    worst = np.argsort([-abs(fit.z) for fit in model.item_fit], kind="stable")[:_MOST_ITEMS]
    fits, misfitting = [model.item_fit[at] for at in sorted(worst)], model.misfitting
    which = "Item fit" if len(fits) == len(model.item_fit) else "The worst-fitting items"
    return PrintedTable(
        which + _in_model(result, model),
        ["Item", "Observed", "Expected", "p", "Adjusted p", "Misfit"],
        [
            [
                fit.item,
                decimal(fit.observed),
                decimal(fit.expected),
                tail_p_value(fit.p_value),
                tail_p_value(fit.p_adjusted),
                ("too strong" if fit.observed > fit.expected else "too weak")
                * (fit.item in misfitting),
            ]
            for fit in fits
        ],
        "Each item's correlation (gamma) with the sum of the other items, against what the model "
        "expects. The adjusted p allows for the number of items, and decides."
        + page_analysis.rest_note(len(fits), len(model.item_fit), "items"),
        words=(0, 5),
        stressed=[row for row, fit in enumerate(fits) if fit.item in misfitting],
    )


def _spelt_out(result: RemedyComparison) -> list[str]:
    lines = []
    for number, model in enumerate(result.models, start=1):
        if model.merged:
            lines.append(
                f"Model {number} sums {'; '.join(map(' + '.join, model.merged.values()))}."
            )
        elif figure_remedies.short_name(model) != model.name:
            lines.append(f"Model {number} goes without {'; '.join(model.deleted)}.")
    return [" ".join(lines)] if lines else []


def _page(result: RemedyComparison) -> Page:
    original, repaired, models = _original(result), _repaired(result), _models_table(result)
    curves = "Higher is more precise. A dashed curve is inflated by dependence that remains."
    if len(result.models) > figure_remedies.MOST_CURVES:
        curves += " Only the best deletions are drawn."
    information = Illustration(["information"], "Test information of each model", curves)
    what_repairs_are = (
        "Two items are dependent if they share something beyond the measured trait. There are two "
        "repairs: delete one item of each pair, or merge the dependent items into one whose score "
        "is their sum. Each repaired scale is fitted and tested afresh."
    )
    item_tables = [
        _item_table(result, m) for m in dict.fromkeys([result.original, result.favoured])
    ]
    after = (
        [page_analysis.heat_map(repaired, "heat_map_repaired", _in_model(result, result.favoured))]
        if repaired
        else []
    )
    of_models = [note for note in text_remedies.notes(result) if note not in result.reading.notes]
    return Page(
        title="Repairing local dependence",
        subject=page_analysis.subject(result.reading),
        headline=text_remedies.headline(result),
        explanations=text_remedies.explanations(result),
        sections=[
            Section("Which repair is best?", [what_repairs_are, models, information]),
            Section("How well does each model fit?", [_tests_table(result), *item_tables]),
            Section("Notes on the comparison", [*_spelt_out(result), *of_models]),
            Section(
                "Where is the dependence?",
                [
                    page_analysis.WHAT_Q3_IS,
                    page_analysis.heat_map(original, of=" in the original scale"),
                    *page_analysis.own_nulls(original),
                    *after,
                ],
            ),
            page_analysis.scale_section(original, "Is the original's largest Q3 more than chance?"),
            page_analysis.targeting_section(
                original, "How well do the original items suit the persons?", information=False
            ),
        ],
        glance=[models, information],
        data_notes=verdict.notes(original),
    )


def _methods(result: RemedyComparison) -> Methods:
    original = _original(result)
    sentences = [
        methods.data_sentence(result.reading, "Local dependence and its repair were examined"),
        *methods.q3_sentences(original),
        *methods.pair_sentences(original),
    ]
    deletions = sum(model.kind == "deletion" for model in result.models)
    rivals = [f"{counted(deletions, 'way')} of deleting items"] * bool(deletions)
    rivals += ["merging dependent items into their sums" for m in result.models if m.merged]
    if rivals:
        pairs = counted(len(result.pairs), f"{'named' if result.pairs_named else 'flagged'} pair")
        sentences.append(
            f"To repair the {pairs}, the original scale was compared with "
            f"{' and with '.join(rivals)}, each with a bootstrap of its own."
        )
    sentences.append(
        "Fit was assessed by comparing observed and expected item-restscore gamma coefficients "
        "(Kreiner, 2011), with Bonferroni's adjustment, and by the conditional likelihood-ratio "
        f"test (Andersen, 1973), with persons grouped by {result.original.andersen.split}, all "
        "items kept, and degrees of freedom that allow for rare categories."
    )
    if rivals:
        sentences.append(
            "Test information was compared after giving the trait the same mean and standard "
            "deviation in every model. The repairs were chosen and tested on the same data."
        )
    return methods.methods_from(sentences)


PRESENTATION = Presentation[RemedyComparison](
    tables={
        "models": tables.models,
        "item_fit": tables.item_fit,
        "information": tables.information,
        "pairs": lambda result: tables_analysis.pairs(_original(result)),
        "about": lambda result: tables_analysis.about(
            result.reading,
            {
                "verdict": text_remedies.headline(result),
                **tables_analysis.settings(_original(result)),
            },
            [*text_remedies.explanations(result), *text_remedies.notes(result)],
        ),
    },
    charts={
        "information": figure_remedies.INFORMATION,
        **{
            name: chart.of_part(_original)
            for name, chart in page_analysis.PRESENTATION.charts.items()
            if name != "information"
        },
        "heat_map_repaired": HEAT_MAP.of_part(_repaired),
    },
    page=_page,
    methods=_methods,
)

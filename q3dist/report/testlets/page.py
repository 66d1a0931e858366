"""The report of `testlets`."""

import math
from dataclasses import replace

import numpy as np

from q3dist.diagnostics.result import Analysis
from q3dist.report import methods
from q3dist.report.analysis import page as page_analysis
from q3dist.report.analysis import tables as tables_analysis
from q3dist.report.analysis import verdict
from q3dist.report.numbers import decimal
from q3dist.report.page import Illustration, Methods, Page, Presentation, PrintedTable, Section
from q3dist.report.testlets import tables
from q3dist.report.testlets import text as text_testlets
from q3dist.report.testlets.figures import VARIANCES, shown_effects
from q3dist.testlet.models import Dimension
from q3dist.testlet.result import TestletAnalysis
from q3dist.wording import counted

_PAIRS_AT_EACH_END = 5


def _without_flags(result: TestletAnalysis) -> Analysis | None:
    """The result's Q3 analysis. Its flags were not confirmed, so none is shown."""
    if (analysis := result.analysis) is None:
        return None
    none = np.zeros(len(analysis.pairs), bool)
    columns = {**analysis.pairs.columns, "flagged": none, "induced": none}
    return replace(analysis, pairs=replace(analysis.pairs, columns=columns))


def _variance_cells(dimension: Dimension) -> list[str]:
    low, high = dimension.interval
    limit = "any" if math.isinf(high) else decimal(high, 2)
    return [decimal(dimension.variance), f"{decimal(low, 2)} to {limit}"]


def _testlets_table(result: TestletAnalysis) -> PrintedTable:
    effects = shown_effects(result)
    interval = f"{100 * (1 - result.alpha):g}% interval"
    return PrintedTable(
        "The testlets' variances",
        ["Testlet", "Items", "Variance", interval, "Ratio", "LR", "Adjusted p", "Result"],
        [
            [
                effect.name,
                page_analysis.members(effect.items),
                *_variance_cells(effect),
                decimal(effect.variance_ratio, 2),
                decimal(effect.test.statistic, 1),
                text_testlets.tail_p_value(effect.p_adjusted),
                "dependent" if effect.dependent else "",
            ]
            for effect in effects
        ],
        "Ratio, the size of the effect: the variance divided by the general variance of "
        f"{decimal(result.testlet.general.variance)}. LR: the "
        "likelihood-ratio test of this variance, with the others free. Its p is adjusted for the "
        "number of testlets (Holm)."
        + page_analysis.rest_note(len(effects), len(result.effects), "testlets"),
        words=(0, 1, 7),
        stressed=[row for row, effect in enumerate(effects) if effect.dependent],
    )


def _models_table(result: TestletAnalysis) -> PrintedTable:
    columns = [
        [
            decimal(model.deviance, 2),
            f"{model.n_parameters:,}",
            *(decimal(value, 2) for value in (model.aic, model.aicc, model.bic)),
            *_variance_cells(model.general),
            decimal(model.general.eap_reliability),
        ]
        for model in (result.unidimensional, result.testlet)
    ]
    names = ["Deviance", "Parameters", "AIC", "Corrected AIC", "BIC", "Variance of the trait"]
    names += [f"Its {100 * (1 - result.alpha):g}% interval", "EAP reliability"]
    return PrintedTable(
        "The two models",
        ["", "Ignoring testlets", "Testlet model"],
        list(zip(names, *columns, strict=True)),
        "Lower AIC and BIC are better. The test that no testlet has an effect gives "
        + text_testlets.likelihood_ratio_sentence(result),
    )


def _q3_table(result: TestletAnalysis) -> PrintedTable:
    largest = result.largest_q3(_PAIRS_AT_EACH_END)
    named = {pair.items for pair in largest}
    smallest = [pair for pair in result.smallest_q3(_PAIRS_AT_EACH_END) if pair.items not in named]
    return PrintedTable(
        "The largest and the smallest Q3",
        ["Pair", "Persons", "Q3", "Shared variance", "Same testlet"],
        [
            [
                verdict.pair_name(pair),
                f"{pair.n:,}",
                decimal(pair.q3),
                f"{pair.shared_variance:.1%}",
                "yes" if pair.same_testlet else "no",
            ]
            for pair in [*largest, *smallest[::-1]]
        ],
        "Shared variance is Q3 squared. To test single pairs, use q3dist analyze.",
    )


def _residual_sections(result: TestletAnalysis) -> list[Section]:
    if (analysis := _without_flags(result)) is None:
        return []
    return [
        Section(
            "What do the residual correlations show?",
            [
                page_analysis.WHAT_Q3_IS,
                page_analysis.heat_map(analysis),
                _q3_table(result),
                *page_analysis.own_nulls(analysis),
            ],
        ),
        page_analysis.scale_section(analysis),
        page_analysis.targeting_section(analysis),
    ]


def _page(result: TestletAnalysis) -> Page:
    testlets, models = _testlets_table(result), _models_table(result)
    variances = Illustration(
        ["variances"],
        "Testlet variances beside the general variance",
        "A testlet matters as far as its variance approaches that of the measured trait. The "
        "interval's right end is the largest variance that the data allow.",
    )
    what_testlets_are = (
        "A testlet is a group of items that belong together, such as the questions on one text. "
        "The testlet model gives each person an extra effect on each testlet, beside the measured "
        "trait. If that effect's variance is 0, the testlet's items are independent."
    )
    why_compare = (
        "A model that ignores dependent testlets counts what their items share as if it were the "
        "trait. The fall in reliability from it to the testlet model shows by how much."
    )
    in_order = "; ".join(f"{effect.name}: {', '.join(effect.items)}" for effect in result.effects)
    notes = verdict.notes(result.analysis) if result.analysis else result.reading.notes
    return Page(
        title="Testlet effects",
        subject=page_analysis.subject(result.reading),
        headline=text_testlets.headline(result),
        explanations=text_testlets.explanations(result),
        sections=[
            Section("Which testlets are dependent?", [what_testlets_are, variances, testlets]),
            Section("How much does it matter?", [why_compare, models]),
            *_residual_sections(result),
        ],
        glance=[testlets, models, variances],
        data_notes=[f"The testlets are {in_order}.", *notes],
    )


def _methods(result: TestletAnalysis) -> Methods:
    top_score = max(map(len, result.testlet.thresholds))
    null = "the chi-square mixture that holds for variances on the boundary"
    if result.bootstrap:
        null = f"a parametric bootstrap of {result.bootstrap:,} data sets (seed {result.seed})"
    sentences = [
        methods.data_sentence(result.reading, "Testlet effects were examined"),
        f"Following Ha et al. (2025), the unidimensional {methods.model_name(top_score)} was "
        "compared with the Rasch testlet model (Wang & Wilson, 2005), which adds an uncorrelated "
        f"normal effect for each testlet (here {counted(len(result.effects), 'testlet')}).",
        "Both were fitted by marginal maximum likelihood with numerical quadrature.",
        f"The testlet variances were tested by likelihood ratios against {null}: together, and "
        "each with the others free, with Holm's adjustment, at "
        f"{methods.alpha_phrase(result.alpha)}.",
        "Intervals are from the profile likelihood, adjusted at the boundary, and reliabilities "
        "from expected a posteriori (EAP) scores.",
    ]
    if analysis := result.analysis:
        sentences += ["Residual correlations came from a separate fit."]
        sentences += [*methods.q3_sentences(analysis), methods.cluster_sentence(analysis)]
    return methods.methods_from(sentences)


PRESENTATION = Presentation[TestletAnalysis](
    tables={
        "testlets": tables.testlets,
        "models": tables.models,
        "items": tables.items,
        "pairs": tables.pairs,
        "tests": lambda result: tables_analysis.tests(result.analysis) if result.analysis else None,
        "q3": lambda result: tables_analysis.q3(result.analysis) if result.analysis else None,
        "persons": tables.persons,
        "about": lambda result: tables_analysis.about(
            result.reading,
            {"verdict": text_testlets.headline(result), **tables.settings(result)},
            [*text_testlets.explanations(result), *result.reading.notes],
        ),
    },
    charts={
        "variances": VARIANCES,
        **{
            name: chart.of_part(_without_flags)
            for name, chart in page_analysis.PRESENTATION.charts.items()
        },
    },
    page=_page,
    methods=_methods,
)

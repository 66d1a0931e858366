"""The report of `testlets`."""

import math

from q3dist.report import methods
from q3dist.report.analysis import content as of_analysis
from q3dist.report.analysis.verdict import notes as analysis_notes
from q3dist.report.analysis.verdict import pair_name
from q3dist.report.content import Illustration, Part, Report, Section, Table
from q3dist.report.numbers import decimal, p_phrase, tail_p_value
from q3dist.report.testlets import paragraphs, verdict
from q3dist.testlet.models import Dimension
from q3dist.testlet.result import TestletAnalysis

_PAIRS_AT_EACH_END = 5


def _variance_cells(dimension: Dimension, alpha: float) -> dict[str, str]:
    low, high = dimension.interval
    limit = "any" if math.isinf(high) else decimal(high, 2)
    return {
        "Variance": decimal(dimension.variance),
        f"{100 * (1 - alpha):g}% interval": f"{decimal(low, 2)} to {limit}",
        "EAP reliability": decimal(dimension.eap_reliability),
    }


def _testlets_table(result: TestletAnalysis) -> Table:
    effects = result.effects
    return Table(
        "The testlets' variances",
        [
            {
                "Testlet": effect.name,
                "Items": str(len(effect.items)),
                **_variance_cells(effect, result.alpha),
                "Ratio": decimal(effect.variance_ratio, 2),
                "LR": decimal(effect.test.statistic, 1),
                "Adjusted p": tail_p_value(effect.p_adjusted),
                "Result": "dependent" if effect.dependent else effect.explained_by or "",
            }
            for effect in effects
        ],
        "Ratio, the size of the effect: the variance divided by the general variance of "
        f"{decimal(result.testlet.general.variance)}. LR: the "
        "likelihood-ratio test of this variance, with the others free. Its p is adjusted for the "
        'number of testlets (Holm). A result of "discrimination" or "group" is significant, but '
        "independent items that differ in that way could account for it.",
        details=("Items", "EAP reliability"),
        stressed=[effect.dependent for effect in effects],
    )


def _models_table(result: TestletAnalysis) -> Table:
    first, second = (
        {
            "Deviance": decimal(model.deviance, 2),
            "Parameters": f"{model.n_parameters:,}",
            "AIC": decimal(model.aic, 2),
            "Corrected AIC": decimal(model.aicc, 2),
            "BIC": decimal(model.bic, 2),
            **_variance_cells(model.general, result.alpha),
        }
        for model in (result.unidimensional, result.testlet)
    )
    return Table(
        "The two models",
        [{"": x, "Ignoring testlets": first[x], "Testlet model": second[x]} for x in first],
        "Lower AIC and BIC are better. The variance and the reliability are those of the trait.",
    )


def _q3_table(result: TestletAnalysis, count: int) -> Table:
    largest = result.largest_q3(count)
    named = {pair.items for pair in largest}
    smallest = [pair for pair in result.smallest_q3(count) if pair.items not in named]
    return Table(
        "The largest and the smallest Q3",
        [
            {
                "Largest and smallest Q3": pair_name(pair),
                "Persons": f"{pair.n:,}",
                "Q3": decimal(pair.q3),
                "Shared variance": f"{pair.shared_variance:.1%}" * (pair.q3 > 0),
                "Same testlet": "yes" if pair.same_testlet else "no",
            }
            for pair in [*largest, *smallest[::-1]]
        ],
        "Shared variance is Q3 squared. A negative Q3 is no sign of dependence: residuals from one "
        "total score correlate negatively by chance, and more so beside dependent pairs.",
    )


def report(result: TestletAnalysis, top: int | None) -> Report:
    testlets = _testlets_table(result)
    models: list[Part] = [_models_table(result), verdict.likelihood_ratio_sentence(result)]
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
    summary: list[Part] = [testlets, *models, variances]
    sections = [
        Section("Which testlets are dependent?", [what_testlets_are, variances, testlets]),
        Section("How much does it matter?", [why_compare, *models]),
    ]
    notes, settings = list(result.reading.notes), f"{methods.subject(result.reading)}."
    if analysis := result.analysis:
        notes, settings = analysis_notes(analysis), of_analysis.settings_line(analysis)
        summary.append(pairs := _q3_table(result, top or _PAIRS_AT_EACH_END))
        if clusters := analysis.clusters:
            cause = clusters.test.explained_by
            summary.append(
                f"Cluster test: mean Q3 {decimal(clusters.within)} inside testlets, "
                f"{decimal(clusters.between)} elsewhere; {p_phrase(clusters.p_value)}."
                + (f" But {verdict.CAUSES[cause]} could account for that." if cause else "")
            )
        heat_map, nulls = of_analysis.heat_map(analysis), of_analysis.own_nulls(analysis)
        sections += [
            Section(
                "What do the residual correlations show?",
                [of_analysis.WHAT_Q3_IS, heat_map, pairs, *nulls],
            ),
            of_analysis.scale_section(analysis),
            of_analysis.targeting_section(analysis),
        ]
    data = methods.data_section(result.reading, [f"The testlets are {in_order}.", *notes])
    return Report(
        title="Testlet effects",
        subject=methods.subject(result.reading),
        headline=verdict.headline(result),
        explanations=verdict.explanations(result),
        summary=summary,
        footnotes=[settings, *result.reading.notes],
        sections=[*sections, data],
        methods=paragraphs.methods(result),
        results=paragraphs.results(result),
    )

"""`testlets` in plain sentences and on the terminal."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.report.analysis import verdict
from q3dist.report.analysis.text import text_table
from q3dist.report.numbers import decimal, first_few, p_value
from q3dist.testlet.models import Dimension
from q3dist.testlet.result import TestletAnalysis
from q3dist.wording import counted

_NAMED_TESTLETS = 10
_SMALLEST_P = 1e-4  # the chi-square mixture is not to be trusted further into the tail


def tail_p_value(p: float) -> str:
    return f"<{_SMALLEST_P:g}" if p < _SMALLEST_P else p_value(p)


def _p_phrase(p: float) -> str:
    return f"p < {_SMALLEST_P:g}" if p < _SMALLEST_P else f"p = {p_value(p)}"


def headline(result: TestletAnalysis) -> str:
    """The verdict in one sentence."""
    if dependent := result.dependent:
        among = counted(len(result.effects), "testlet")
        names = first_few(dependent, _NAMED_TESTLETS)
        return f"Local dependence in {len(dependent)} of {among}: {names}."
    if result.likelihood_ratio.p_value <= result.alpha:
        return "Local dependence in the testlets as a whole, but the data cannot say in which."
    return "No evidence of testlet effects: the testlet model's gain is within chance."


def _residuals_stand_out(analysis: Analysis) -> bool:
    clusters = analysis.clusters
    return analysis.q3_star.significant or bool(clusters and clusters.test.significant)


def explanations(result: TestletAnalysis) -> list[str]:
    """What qualifies the headline, and how much the dependence matters."""
    lines = [*result.reading.warnings, *result.warnings]
    overall = result.likelihood_ratio.p_value <= result.alpha
    general, largest = result.testlet.general, max(result.effects, key=lambda e: e.variance)
    if overall or result.dependent:
        if general.variance:
            lines.append(
                f"The largest testlet variance ({largest.name}) is {largest.variance_ratio:.0%} of "
                "the general variance."
            )
        lines.append(
            f"EAP reliability is {decimal(result.unidimensional.general.eap_reliability)} if "
            f"testlets are ignored, {decimal(general.eap_reliability)} allowing for them."
        )
    else:
        widest = max(result.effects, key=lambda effect: effect.interval[1])
        limit = widest.interval[1]
        size = "of any size" if math.isinf(limit) else f"up to {decimal(limit, 2)}"
        lines.append(f"The data do not rule out a testlet variance {size} ({widest.name}).")
        if result.analysis and _residuals_stand_out(result.analysis):
            lines.append(
                "Yet residual correlations are above chance. `q3dist analyze` tests each pair."
            )
    if result.dependent and not overall:
        lines.append("The overall test misses this, as it spreads its power over all testlets.")
    return lines


def likelihood_ratio_sentence(result: TestletAnalysis) -> str:
    test = result.likelihood_ratio
    source = f"bootstrap of {result.bootstrap:,}" if result.bootstrap else "boundary test"
    return (
        f"LR = {decimal(test.statistic, 2)}: {_p_phrase(test.p_value)} ({source}), "
        f"{_p_phrase(test.p_chi_square)} (plain chi-square, {test.df} df)."
    )


def _model_table(result: TestletAnalysis) -> Table:
    models = {"Unidimensional": result.unidimensional, "Testlet": result.testlet}
    return text_table(
        ["Model", "deviance", "parameters", "AIC", "corrected AIC", "BIC"],
        (
            [
                name,
                decimal(model.deviance, 2),
                f"{model.n_parameters:,}",
                *(decimal(value, 2) for value in (model.aic, model.aicc, model.bic)),
            ]
            for name, model in models.items()
        ),
    )


def _variance_cells(dimension: Dimension) -> list[str]:
    low, high = dimension.interval
    return [
        decimal(dimension.variance),
        f"{decimal(low, 2)}-{'any' if math.isinf(high) else decimal(high, 2)}",
        decimal(dimension.eap_reliability),
    ]


def _variance_table(result: TestletAnalysis) -> Table:
    rows = [
        ["Unidimensional", *_variance_cells(result.unidimensional.general)],
        ["General", *_variance_cells(result.testlet.general)],
    ]
    rows += [
        [
            effect.name,
            *_variance_cells(effect),
            decimal(effect.variance_ratio, 2),
            decimal(effect.test.statistic, 1),
            tail_p_value(effect.p_adjusted),
            "dependent" if effect.dependent else "",
        ]
        for effect in result.effects
    ]
    interval = f"{100 * (1 - result.alpha):g}% CI"
    return text_table(
        ["Dimension", "variance", interval, "EAP rel.", "ratio", "LR", "Holm p", ""], rows
    )


def _pair_cells(pair: Pair) -> Sequence[str]:
    name = verdict.pair_name(pair) + " *" * pair.same_testlet
    return name, decimal(pair.q3), f"{pair.shared_variance:.1%}"


def _q3_table(result: TestletAnalysis, top: int) -> Table:
    largest = result.largest_q3(top)
    smallest = [pair for pair in result.smallest_q3(top) if pair not in largest]
    rows = [
        *map(_pair_cells, largest),
        *[("...",)] * bool(smallest),
        *map(_pair_cells, smallest[::-1]),
    ]
    return text_table(["Largest and smallest Q3 (* same testlet)", "Q3", "shared variance"], rows)


def _residual_lines(analysis: Analysis) -> Iterator[str]:
    if clusters := analysis.clusters:
        yield (
            f"Cluster test: mean Q3 {decimal(clusters.within)} inside testlets, "
            f"{decimal(clusters.between)} elsewhere; {_p_phrase(clusters.p_value)}."
        )
    persons, items = (
        f"{decimal(index.reliability, 2)} ({decimal(index.separation, 2)})"
        for index in (analysis.precision.persons, analysis.precision.items)
    )
    yield f"Rasch reliability (separation): persons {persons}, items {items}."


def testlets_text(result: TestletAnalysis, top: int) -> RenderableType:
    """The verdict, the two models, their variances and the `top` pairs at each end of Q3."""
    persons = counted(result.reading.n_persons, "person")
    method = f"{persons} x {counted(len(result.items), 'item')}; seed {result.seed}."
    residuals: list[RenderableType] = []
    if analysis := result.analysis:
        null = analysis.null
        method += f" Q3: {verdict.conventions_phrase(null)}, {null.replicates:,} replicates."
        residuals = [_q3_table(result, top), *map(Text, _residual_lines(analysis)), Text()]
    return Group(
        Text(headline(result), style="bold"),
        *map(Text, explanations(result)),
        Text(),
        _variance_table(result),
        Text(),
        _model_table(result),
        Text(likelihood_ratio_sentence(result)),
        Text(),
        *residuals,
        *(Text(line, style="dim") for line in [method, *result.reading.notes]),
    )

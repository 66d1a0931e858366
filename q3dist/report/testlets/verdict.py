"""`testlets` in plain sentences."""

import math

from q3dist.diagnostics.result import Analysis
from q3dist.report.numbers import decimal, first_few, p_phrase
from q3dist.testlet.result import TestletAnalysis
from q3dist.wording import counted

_NAMED_TESTLETS = 10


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
        f"LR = {decimal(test.statistic, 2)}: {p_phrase(test.p_value)} ({source}), "
        f"{p_phrase(test.p_chi_square)} (plain chi-square, {test.df} df)."
    )

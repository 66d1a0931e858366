"""`testlets` in plain sentences."""

import math

from q3dist.diagnostics.findings import DISCRIMINATION, GROUP
from q3dist.report.analysis.verdict import pair_name
from q3dist.report.numbers import decimal, first_few, p_phrase
from q3dist.testlet.models import TestletEffect
from q3dist.testlet.result import TestletAnalysis
from q3dist.wording import counted

_NAMED_TESTLETS = 10
CAUSES = {DISCRIMINATION: "unequal discrimination", GROUP: "a difference between the groups"}


def explained(result: TestletAnalysis) -> list[TestletEffect]:
    return [effect for effect in result.effects if effect.explained_by]


def causes(result: TestletAnalysis) -> str:
    """The misfit that explains significant variances."""
    found = {effect.explained_by for effect in explained(result)} or {result.explained_by}
    return " or ".join(words for cause, words in CAUSES.items() if cause in found)


def has_dependence(result: TestletAnalysis) -> bool:
    """In some testlet, or in all of them together."""
    overall = result.likelihood_ratio.p_value <= result.alpha and not result.explained_by
    return bool(result.dependent) or overall


def headline(result: TestletAnalysis) -> str:
    """The verdict in one sentence."""
    if dependent := result.dependent:
        among = counted(len(result.effects), "testlet")
        names = first_few(dependent, _NAMED_TESTLETS)
        return f"Local dependence in {len(dependent)} of {among}: {names}."
    if has_dependence(result):
        return "Local dependence in the testlets as a whole, but the data cannot say in which."
    if explained(result) or result.explained_by:
        return f"No clear testlet effect: {causes(result)} could account for the variances."
    return "No evidence of testlet effects: the testlet model's gain is within chance."


def _size(result: TestletAnalysis) -> list[str]:
    general = result.testlet.general
    largest = max(result.effects, key=lambda effect: (effect.dependent, effect.variance))
    ratio = (
        f"The variance of {largest.name} is {largest.variance_ratio:.0%} of the general variance."
    )
    return [
        *[ratio] * bool(general.variance),
        f"EAP reliability is {decimal(result.unidimensional.general.eap_reliability)} if "
        f"testlets are ignored, {decimal(general.eap_reliability)} allowing for them.",
    ]


def _pairs_missed(result: TestletAnalysis) -> list[str]:
    """The dependent pairs of consequence that are not inside a dependent testlet."""
    testlet_of = {item: x.name for x in result.effects if x.dependent for item in x.items}
    return [
        pair_name(pair)
        for pair in (result.analysis.flagged if result.analysis else [])
        if not pair.trivial and not (pair.same_testlet and pair.items[0] in testlet_of)
    ]


def explanations(result: TestletAnalysis) -> list[str]:
    """What qualifies the headline, and how much the dependence matters."""
    lines = [*result.reading.warnings, *result.warnings]
    if has_dependence(result):
        lines += _size(result)
    else:
        widest = max(result.effects, key=lambda effect: effect.interval[1])
        limit = widest.interval[1]
        size = "of any size" if math.isinf(limit) else f"up to {decimal(limit, 2)}"
        lines.append(f"The data do not rule out a testlet variance {size} ({widest.name}).")
    if effects := explained(result):
        sizes = [
            f"{x.name} (variance {x.variance:.2f}, where independent items would show "
            f"{x.variance_from_misfit:.2f})"
            for x in effects
        ]
        cause = causes(result).capitalize()
        lines.append(f"{cause} could account for {first_few(sizes, _NAMED_TESTLETS)}.")
    if pairs := _pairs_missed(result):
        lines.append(f"The testlet model does not show the dependence in {first_few(pairs, 4)}.")
    if (persons := result.testlet.n_persons) < result.reading.n_persons:
        lines.append(
            f"Persons repeat, so the two models use one row of each of the {persons:,}, drawn at "
            "random."
        )
    if result.dependent:
        if result.likelihood_ratio.p_value > result.alpha:
            lines.append("The overall test misses this, as it spreads its power over all testlets.")
        lines.append(
            "The usual repair is to merge a testlet's items. The remedies show what that costs."
        )
    return lines


def likelihood_ratio_sentence(result: TestletAnalysis) -> str:
    test = result.likelihood_ratio
    source = f"bootstrap of {result.bootstrap:,}" if result.bootstrap else "boundary test"
    return (
        f"LR = {decimal(test.statistic, 2)}: {p_phrase(test.p_value)} ({source}), "
        f"{p_phrase(test.p_chi_square)} (plain chi-square, {test.df} df)."
    )

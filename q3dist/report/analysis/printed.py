"""The tables that a reader of an analysis sees: pairs, tests of the scale, and customary rules."""

import math

from q3dist.diagnostics.findings import DISCRIMINATION, GROUP, OTHER_PAIRS, Pair, ScaleTest
from q3dist.diagnostics.result import Analysis
from q3dist.null.design import STATISTICS
from q3dist.null.statistics import CLUSTERS, EIGENVALUE
from q3dist.report.analysis.phrases import pair_name
from q3dist.report.analysis.verdict import conventions_phrase
from q3dist.report.content import Table
from q3dist.report.numbers import decimal, p_value, rest_note

_FEWEST_PAIRS, _MOST_EXPLAINED, _RUNNERS_UP = 8, 20, 2
_TESTS = {"q3_max": "Q3,max", "q3_star": "Q3,*", CLUSTERS: "Testlets", EIGENVALUE: "Eigenvalue"}
_REASONS = {OTHER_PAIRS: "induced", DISCRIMINATION: "discrimination", GROUP: "group"}
_MEANINGS = {
    "trivial": "dependent, but with a Q3 less than 0.1 above that of independent items",
    "induced": "stronger dependence elsewhere can explain it",
    "discrimination": "items that differ in discrimination can explain it",
    "group": "items that differ between the groups can explain it",
    "undecided": "it does not hold with extreme persons kept",
}


def _meanings(rows: list[dict[str, str]]) -> str:
    used = {row["Result"] for row in rows}
    return "".join(f" {word.title()}: {text}." for word, text in _MEANINGS.items() if word in used)


def _pair_result(pair: Pair, alpha: float) -> str:
    if pair.flagged:
        return "trivial" if pair.trivial else "dependent"
    if pair.explained_by:
        return _REASONS[pair.explained_by]
    return "undecided" if pair.p_adjusted <= alpha else ""


def pairs_table(analysis: Analysis, top: int | None) -> Table:
    """Every flagged pair and the strongest others, or else the `top` pairs."""
    flagged = len(analysis.flagged)
    others = int((analysis.pairs.columns["p_adjusted"] <= analysis.alpha).sum()) - flagged
    count = top or max(flagged + min(others, _MOST_EXPLAINED) + _RUNNERS_UP, _FEWEST_PAIRS)
    pairs = list(analysis.pairs.take(analysis.strongest(count)))
    sized = any(math.isfinite(pair.d) for pair in pairs)
    retested = any(math.isfinite(pair.p_retest) for pair in pairs)
    rows = [
        {
            "Pair": pair_name(pair),
            "Persons": f"{pair.n:,}",
            "Q3": decimal(pair.q3),
            "Q3 - mean": decimal(pair.above_mean),
            "By chance": decimal(pair.null_median),
            **({"d": decimal(pair.d, 2), "95% CI": _interval(pair)} if sized else {}),
            "Adjusted p": p_value(pair.p_adjusted),
            **({"Retest p": p_value(pair.p_retest)} if retested else {}),
            "Result": _pair_result(pair, analysis.alpha),
        }
        for pair in pairs
    ]
    d = (
        " d: the logits by which the answer to the first item moves the second's thresholds. It "
        "needs equal numbers of categories."
    )
    return Table(
        "The pairs that stand out most",
        rows,
        "By chance: the median Q3 in the simulated data sets. The adjusted p allows for searching "
        f"all pairs{', and the retest p also for misfit and for stronger pairs' * retested}."
        f"{d * sized}{_meanings(rows)}{rest_note(len(pairs), len(analysis.pairs), 'pairs')}",
        details=("Persons", "By chance", "95% CI", "Retest p"),
        stressed=[pair.flagged and not pair.trivial for pair in pairs],
    )


def _interval(pair: Pair) -> str:
    return "" if math.isnan(pair.d) else f"{decimal(pair.d_low, 2)}, {decimal(pair.d_high, 2)}"


def _test_result(test: ScaleTest, alpha: float) -> str:
    if test.explained_by:
        return _REASONS[test.explained_by]
    if test.p_value <= alpha:
        return "above chance" if test.significant else "undecided"
    return "within chance" if test.can_detect else "cannot be told"


def tests_table(analysis: Analysis) -> Table:
    null, alpha = analysis.null, analysis.alpha
    critical = f"Critical {100 * alpha:g}%"
    tests = {name: test for name, test in analysis.scale_tests.items() if name in _TESTS}
    rows = [
        {
            "Whole scale": _TESTS[name],
            "Observed": decimal(test.observed),
            "By chance": decimal(test.null_median),
            critical: f"{decimal(test.critical_value)} ± {decimal(test.error, 4)}",
            **{
                f"{100 * level:g}%": decimal(null.critical_value(name, level).value)
                for level in null.levels(alpha)[1:]
                if name in STATISTICS
            },
            "p": p_value(test.p_value),
            "Result": _test_result(test, alpha),
        }
        for name, test in tests.items()
    ]
    further = {
        CLUSTERS: "Testlets: their mean Q3 less that of all other pairs. ",
        EIGENVALUE: "Eigenvalue: the first of the Q3 matrix, which a second dimension raises. ",
    }
    return Table(
        "Tests of the whole scale",
        rows,
        "Q3,max is the largest Q3, and Q3,* its distance from the mean Q3 of "
        f"{decimal(analysis.mean_q3.observed)}. {''.join(further.get(name, '') for name in tests)}"
        "By chance: the median in the simulated data sets. A critical value (± its 95% simulation "
        f"error) is exceeded in that share of them, and holds for {conventions_phrase(null)}. With "
        f"{null.replicates:,} data sets, p cannot fall below {p_value(1 / (null.replicates + 1))}."
        f"{_meanings(rows)}",
        details=("By chance",),
        stressed=[test.stands for test in tests.values()],
    )


def rules_table(analysis: Analysis) -> Table:
    def row(rule: str, pairs: int, false_alarms: str) -> dict[str, str]:
        result = "dependence" if pairs else "none"
        return {"Rule": rule, "Pairs": f"{pairs:,}", "False alarms": false_alarms, "Result": result}

    rows = [
        row(
            f"Q3 over {rule.cut_off:g}{' above the mean' * (rule.statistic == 'q3_star')}",
            rule.pairs_above,
            f"{rule.false_alarms:.1%}",
        )
        for rule in analysis.rules
    ]
    return Table(
        "What the customary rules would conclude",
        [*rows, row("This analysis", len(analysis.flagged), f"{100 * analysis.alpha:g}%")],
        "False alarms: the share of the simulated data sets, which have no dependence, in which "
        "the rule calls some pair dependent. A rule far below 5% misses real dependence.",
    )

"""An analysis in plain sentences, for the terminal and for reports."""

from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.null.distribution import NullDistribution
from q3dist.report.numbers import decimal, first_few, p_value
from q3dist.wording import counted

_NAMED_PAIRS = 5
_SMALL_EXCESS = 0.1
_SPARSE_RULES = {
    "unused_category": "had an unused category",
    "constant_item": "had an item without variation",
    "untested_pair": "had an untested pair",
    "bounded_estimates": "had estimates that ran to the bound",
    "no_tested_pair": "had no pair to test",
}


def pair_name(pair: Pair) -> str:
    return " & ".join(pair.items)


def headline(analysis: Analysis) -> str:
    """The verdict in one sentence."""
    if flagged := analysis.flagged:
        names = first_few([pair_name(pair) for pair in flagged], _NAMED_PAIRS)
        return f"Local dependence in {counted(len(flagged), 'pair')} of items: {names}."
    if analysis.clusters and analysis.clusters.test.significant:
        return "Local dependence inside the testlets, though no single pair stands out."
    if analysis.q3_star.significant:
        return "A sign of local dependence: Q3,* is above chance, but no single pair is flagged."
    if not (analysis.q3_star.can_detect and analysis.q3_max.can_detect):
        return "This sample cannot detect local dependence: chance alone reaches the largest Q3."
    return "No evidence of local dependence: the residual correlations are within chance."


def explanations(analysis: Analysis) -> list[str]:
    """What qualifies the headline, most important first."""
    lines = list(analysis.reading.warnings)
    if clusters := analysis.clusters:
        verdict = "more" if clusters.test.significant else "no more"
        lines.append(
            f"Items in one testlet correlate {verdict} than chance allows: mean Q3 "
            f"{decimal(clusters.within)} inside, {decimal(clusters.between)} elsewhere "
            f"(p = {p_value(clusters.p_value)})."
        )
    lines += _disagreement(analysis)
    if induced := analysis.induced:
        names = first_few([pair_name(pair) for pair in induced], _NAMED_PAIRS)
        lines.append(
            f"Not flagged, as stronger dependence elsewhere can explain them (induced): {names}."
        )
    if flagged := analysis.flagged:
        if analysis.rounds is None and len(flagged) > 1:
            lines.append("The flags were not confirmed: the weaker ones may be induced.")
        if small := sum(pair.excess < _SMALL_EXCESS for pair in flagged):
            lines.append(
                f"In {counted(small, 'flagged pair')}, Q3 is less than {_SMALL_EXCESS} above its "
                "value by chance. Judge importance by that excess, not by the p-value."
            )
    return lines


def _disagreement(analysis: Analysis) -> list[str]:
    flagged, pairs = analysis.flagged, analysis.pairs
    if bool(flagged) == analysis.q3_star.significant:
        return []
    if flagged:
        return [
            "Q3,* misses this because its one cut-off must allow for the noisiest pairs; the flags "
            "compare each pair with its own noise."
        ]
    largest = pairs[int(pairs.ranked("q3")[0])]
    return [
        f"The largest Q3 is {decimal(largest.q3)}, for {pair_name(largest)}. Against its own "
        f"noise, allowing for all pairs, it falls short (p = {p_value(largest.p_adjusted)})."
    ]


def conventions_phrase(null: NullDistribution) -> str:
    extremes = "kept" if null.method.extremes == "keep" else "dropped"
    return f"{null.method.residuals} residuals, extreme persons {extremes}"


def sparse_notes(null: NullDistribution, known: tuple[str, ...] = ()) -> list[str]:
    """How often the rules for sparse data applied among the replicates, but for those `known`."""
    counts = null.sparse.to_dict()
    parts = [
        f"{counts[rule]:,} {text}"
        for rule, text in _SPARSE_RULES.items()
        if counts[rule] and rule not in known
    ]
    return [f"Of the replicates, {', '.join(parts)}. None was discarded."] if parts else []


def notes(analysis: Analysis) -> list[str]:
    """What was done to the data, and where they were thin."""
    lines = list(analysis.reading.notes)
    if analysis.gates:
        lines.append(
            f"The answer to {', '.join(analysis.gates)} decides whether other items are answered, "
            "so the bootstrap keeps it as observed. Skipping biases its thresholds."
        )
    if not analysis.fit.pairwise:
        lines.append(
            "Pairs do not identify every item, so full conditional ML was used throughout."
        )
    if analysis.fit.bounded or not analysis.fit.identified:
        lines.append(
            "Some thresholds have no finite estimate in these data. They were bounded, in the "
            "replicates too; do not interpret their size."
        )
    if untested := len(analysis.pairs) - len(analysis.pairs.ranked()):
        lines.append(
            f"{untested:,} of {len(analysis.pairs):,} pairs are untested: under "
            f"{analysis.null.method.min_pair_n} persons answered both, or nothing varies."
        )
    return lines + sparse_notes(analysis.null, ("untested_pair",) if untested else ())

"""An analysis in plain sentences, for the terminal and for reports."""

import math
from collections.abc import Iterator

from q3dist.diagnostics.findings import DISCRIMINATION, OTHER_PAIRS, TRIVIAL_EXCESS
from q3dist.diagnostics.result import Analysis
from q3dist.errors import Message, Setting
from q3dist.explanations.slopes import FEWEST_TOGETHER
from q3dist.null.distribution import NullDistribution
from q3dist.report.analysis import phrases
from q3dist.report.analysis.phrases import cause, item_names, pair_names
from q3dist.report.analysis.phrases import pair_name as pair_name
from q3dist.report.methods import PROGRAM_NAMES
from q3dist.report.numbers import decimal, p_value
from q3dist.wording import counted

_SPARSE_RULES = {
    "unused_category": "had an unused category",
    "constant_item": "had an item without variation",
    "untested_pair": "had an untested pair",
    "bounded_estimates": "had estimates that ran to the bound",
    "no_tested_pair": "had no pair to test",
}


def headline(analysis: Analysis) -> str:
    """The verdict in one sentence."""
    if analysis.flagged:
        return _dependent_pairs(analysis)
    if analysis.clusters and analysis.clusters.flagged:
        return "Local dependence inside the testlets, though no single pair is flagged."
    if undecided := analysis.undecided:
        return (
            "No clear verdict on local dependence: it depends on whether extreme persons are "
            f"dropped, for {pair_names(undecided)}."
        )
    if analysis.dimension and analysis.dimension.test.significant:
        return (
            "No pair of items is flagged as dependent, but there is a sign of a second dimension."
        )
    tests = [analysis.q3_star, *([analysis.clusters.test] if analysis.clusters else [])]
    reasons = [*phrases.explained_pairs(analysis), *(test.explained_by for test in tests)]
    if causes := list(dict.fromkeys(cause(analysis, reason) for reason in reasons if reason)):
        if len(analysis.items) <= FEWEST_TOGETHER:
            return f"No clear verdict: three items cannot tell local dependence from {causes[0]}."
        return (
            f"No evidence of local dependence: {' and '.join(causes)} can explain what stands out."
        )
    if analysis.q3_star.significant:
        return "A sign of local dependence: Q3,* is above chance, but no single pair is flagged."
    if not analysis.can_detect:
        return "This sample cannot detect local dependence: chance alone reaches the largest Q3."
    return "No evidence of local dependence: the residual correlations are within chance."


def _dependent_pairs(analysis: Analysis) -> str:
    flagged = analysis.flagged
    count, serious = counted(len(flagged), "pair"), [pair for pair in flagged if not pair.trivial]
    if not serious:
        return f"Only trivial local dependence, in {count} of items: {pair_names(flagged)}."
    some = f", {len(serious):,} of them large enough to matter" * (len(serious) < len(flagged))
    if analysis.dimension and analysis.dimension.describes_flags:
        some = ", which together look like a second dimension"
    return f"Local dependence in {count} of items{some}: {pair_names(serious)}."


def explanations(analysis: Analysis) -> list[str]:
    """What qualifies the headline, most important first."""
    parts = _sizes, cluster_lines, _dimension, _other_causes, _disagreement, _power, _allowances
    return [*analysis.reading.warnings, *(line for part in parts for line in part(analysis))]


def _sizes(analysis: Analysis) -> Iterator[str]:
    flagged = analysis.flagged
    if flagged:
        top = max(flagged, key=lambda pair: pair.excess)
        yield (
            f"{f'The largest is {pair_name(top)}: its Q3' if len(flagged) > 1 else 'Its Q3'} is "
            f"{decimal(top.q3, 2)}, where chance gives {decimal(top.null_median, 2)}"
            f"{phrases.d_phrase(top, '; ')}."
        )
    if math.isfinite(analysis.corrected_reliability):
        own, corrected = (
            decimal(value, 2)
            for value in (analysis.precision.persons.reliability, analysis.corrected_reliability)
        )
        yield (
            f"The dependence inflates the persons' reliability from about {corrected} to {own}."
            if own != corrected
            else f"The dependence hardly changes the persons' reliability of {own}."
        )
    if trivial := [pair for pair in flagged if pair.trivial]:
        yield (
            f"Trivial, with a Q3 less than {TRIVIAL_EXCESS} above that of independent items: "
            f"{pair_names(trivial)}."
        )
    if negative := [pair for pair in flagged if pair.q3 < 0]:
        yield (
            f"Q3 is negative for {pair_names(negative)}, but less so than by chance. Residuals are "
            "taken around each person's own score, which pushes every Q3 below 0."
        )
    if analysis.rounds is None and flagged:
        yield "The flags were not retested: misfit, or a stronger pair, may explain some."


def cluster_lines(analysis: Analysis) -> Iterator[str]:
    if (clusters := analysis.clusters) is None:
        return
    test, but = clusters.test, ""
    stands_out = test.p_value <= analysis.alpha
    if stands_out and not clusters.flagged:
        why = f"{cause(analysis, test.explained_by)} can explain that"
        why = why if test.explained_by else "not with extreme persons kept"
        but = f", but {why} (p = {p_value(test.p_retest)})"
    yield (
        f"Items in one testlet correlate {'more' if stands_out else 'no more'} than chance allows: "
        f"mean Q3 {decimal(clusters.within)} inside, {decimal(clusters.between)} elsewhere "
        f"(p = {p_value(clusters.p_value)}){but}."
    )


def _dimension(analysis: Analysis) -> Iterator[str]:
    """Any dependence raises the eigenvalue, so it is news only with no flag, or with many."""
    dimension = analysis.dimension
    if dimension is None or not dimension.test.significant:
        return
    test, sides = dimension.test, phrases.sides_phrase(analysis)
    size = (
        f"The first eigenvalue of the Q3 matrix is {decimal(test.observed, 2)}, against a critical "
        f"value of {decimal(test.critical_value, 2)}"
    )
    if dimension.describes_flags:
        yield f"{size}. It sets {sides}, which describes the flags better than separate pairs do."
    elif not analysis.flagged or len(analysis.flagged) > phrases.MOST_NAMED:
        yield f"{size}. It sets {sides}; check what each side shares."


def _other_causes(analysis: Analysis) -> Iterator[str]:
    for reason, pairs in phrases.explained_pairs(analysis).items():
        yield (
            f"Not flagged, as {cause(analysis, reason)} can explain "
            f"{'them' if len(pairs) > 1 else 'it'}{' (induced)' * (reason == OTHER_PAIRS)}: "
            f"{pair_names(pairs)}."
        )
    if slopes_matter(analysis) and (slopes := phrases.slope_phrase(analysis)):
        yield f"Discrimination, with the median item at 1, is {slopes}."
    if group := analysis.group:
        differences = phrases.group_phrase(analysis)
        yield (
            f"At the same trait level, these items differ by {group.by}: {differences}."
            if differences
            else f"No item differs clearly by {group.by}."
        )


def slopes_matter(analysis: Analysis) -> bool:
    """Whether unequal discrimination explains any finding."""
    reasons = [test.explained_by for test in analysis.scale_tests.values()]
    return DISCRIMINATION in [*reasons, *phrases.explained_pairs(analysis)]


def _disagreement(analysis: Analysis) -> Iterator[str]:
    pairs, star = analysis.pairs, analysis.q3_star
    if analysis.flagged and not star.significant:
        yield (
            "Q3,* misses this because its one cut-off must allow for the noisiest pairs; the flags "
            "compare each pair with its own noise."
        )
    elif star.stands and not (pairs.columns["p_adjusted"] <= analysis.alpha).any():
        largest = pairs[int(pairs.ranked("q3")[0])]
        yield (
            f"The largest Q3 is {decimal(largest.q3)}, for {pair_name(largest)}. Against its own "
            f"noise, allowing for all pairs, it falls short (p = {p_value(largest.p_adjusted)})."
        )


def _power(analysis: Analysis) -> Iterator[str]:
    if analysis.dependence_found or not analysis.can_detect or analysis.detectable is None:
        return
    shown = phrases.detectable_phrase(analysis)
    yield (
        f"With 80% power, these data would have shown {shown}. A smaller one may be missed."
        if shown
        else "These data are too thin to show even a very strong dependence with 80% power."
    )


def _allowances(analysis: Analysis) -> Iterator[str]:
    if repeats := analysis.repeats:
        yield (
            f"By {repeats.by}, the {analysis.n_persons:,} rows are of {repeats.persons:,} persons. "
            f"The tests allow for that: it multiplies the variance of Q3 by "
            f"{decimal(repeats.design_effect, 2)}."
        )
    if analysis.fit.method.program == "rumm":
        checked = analysis.fit.method.extremes == "drop"
        undecided = pair_names(analysis.undecided)
        yield (
            "The method only approximates RUMM's, which is not published."
            + " So a flag must also hold with extreme persons kept" * checked
            + (f", which rules out {undecided}." if undecided else "." * checked)
        )


def conventions_phrase(null: NullDistribution) -> str:
    method = null.method
    extremes = "kept" if method.extremes == "keep" else "dropped"
    program = f"Q3 as in {PROGRAM_NAMES[method.program]}: " if method.program else ""
    return f"{program}{method.residuals} residuals, extreme persons {extremes}"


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
    if disordered := analysis.disordered:
        lines.append(
            Message(
                f"Thresholds are disordered in {item_names(disordered)}: some category is never "
                "the likeliest. That does not affect these tests. To join categories, use ",
                Setting("rescore"),
                ".",
            )
        )
    if analysis.fell_back:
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
            f"{analysis.null.method.min_pair_n} persons answered both, "
            f"{'both are filter questions and one is itself skipped, ' * (len(analysis.gates) > 1)}"
            "or nothing varies."
        )
    return lines + sparse_notes(analysis.null, ("untested_pair",) if untested else ())

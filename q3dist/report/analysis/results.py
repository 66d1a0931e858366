"""The results paragraph of `analyze`, for a manuscript."""

import math
from collections.abc import Iterator

from q3dist.diagnostics.findings import TRIVIAL_EXCESS, Pair, ScaleTest
from q3dist.diagnostics.result import Analysis
from q3dist.report.analysis import phrases, verdict
from q3dist.report.analysis.phrases import MOST_NAMED, cause, pair_name, pair_names
from q3dist.report.numbers import decimal, p_phrase
from q3dist.wording import counted


def sentences(analysis: Analysis) -> list[str]:
    parts = _scale, _pairs, _other_causes, _further_tests, _consequences
    return [sentence for part in parts for sentence in part(analysis)]


def _against_chance(analysis: Analysis, test: ScaleTest) -> str:
    """The predicate of a sentence about a statistic."""
    stands_out, then = test.p_value <= analysis.alpha, ""
    if test.explained_by:
        then = f", but {cause(analysis, test.explained_by)} could explain this"
    elif stands_out and not test.significant:
        then = ", but not with extreme persons included"
    retest = f" ({p_phrase(test.p_retest)})" if then else ""
    return (
        f"{'exceeded' if stands_out else 'did not exceed'} its {100 * analysis.alpha:g}% critical "
        f"value of {decimal(test.critical_value)} ({p_phrase(test.p_value)}){then}{retest}"
    )


def _scale(analysis: Analysis) -> Iterator[str]:
    star, outcome = analysis.q3_star, _against_chance(analysis, analysis.q3_star)
    yield (
        f"The mean Q3 was {decimal(analysis.mean_q3.observed)} and the largest was "
        f"{decimal(analysis.q3_max.observed)}."
    )
    if star.can_detect:
        yield f"Their difference, Q3,* = {decimal(star.observed)}, {outcome}."
    else:
        yield "Q3,* could not be tested, as chance alone reached the largest possible Q3."


def _described(pair: Pair) -> str:
    return (
        f"{pair_name(pair)} (Q3 = {decimal(pair.q3)}, {decimal(pair.above_mean)} from the mean"
        f"{phrases.d_phrase(pair)}, adjusted {p_phrase(pair.p_adjusted)})"
    )


def _pairs(analysis: Analysis) -> Iterator[str]:
    flagged, tested = analysis.flagged, counted(len(analysis.pairs.ranked()), "pair")
    if not flagged:
        yield (
            f"Of the {tested} tested, none was flagged as locally dependent."
            if analysis.can_detect
            else "The sample was too small for any pair to be flagged."
        )
        return
    shown = flagged if len(flagged) <= MOST_NAMED else flagged[:3]
    yield (
        f"Of the {tested} tested, {len(flagged):,} {'were' if len(flagged) > 1 else 'was'} flagged "
        f"as locally dependent{':' if shown is flagged else ', most clearly'} "
        f"{'; '.join(map(_described, shown))}."
    )
    if trivial := [pair for pair in flagged if pair.trivial]:
        yield (
            f"The dependence was trivial for {pair_names(trivial)}, with Q3 less than "
            f"{TRIVIAL_EXCESS} above that of independent items."
        )


def _other_causes(analysis: Analysis) -> Iterator[str]:
    for reason, pairs in phrases.explained_pairs(analysis).items():
        yield (
            f"Q3 exceeded chance under the Rasch model for {pair_names(pairs)}, but "
            f"{cause(analysis, reason)} could explain this."
        )
    if undecided := analysis.undecided:
        yield f"Q3 exceeded chance for {pair_names(undecided)}, but only without extreme persons."
    if verdict.slopes_matter(analysis) and (slopes := phrases.slope_phrase(analysis)):
        yield f"Relative to the median item, discrimination was {slopes}."
    if group := analysis.group:
        differences = phrases.group_phrase(analysis)
        yield (
            f"At the same trait level, these items differed by {group.by}: {differences}."
            if differences
            else f"No item differed clearly by {group.by}."
        )


def _further_tests(analysis: Analysis) -> Iterator[str]:
    if clusters := analysis.clusters:
        yield (
            f"The mean Q3 was {decimal(clusters.within)} within testlets and "
            f"{decimal(clusters.between)} elsewhere; the difference "
            f"{_against_chance(analysis, clusters.test)}."
        )
    if dimension := analysis.dimension:
        yield (
            f"The first eigenvalue of the Q3 matrix, {decimal(dimension.test.observed)}, "
            f"{_against_chance(analysis, dimension.test)}."
        )
        if dimension.describes_flags or (dimension.test.significant and not analysis.flagged):
            better = ", which described the flags better than separate pairs did"
            yield f"It set {phrases.sides_phrase(analysis)}{better * dimension.describes_flags}."


def _consequences(analysis: Analysis) -> Iterator[str]:
    if math.isfinite(analysis.corrected_reliability):
        yield (
            f"Person reliability was {decimal(analysis.precision.persons.reliability, 2)}, and "
            f"about {decimal(analysis.corrected_reliability, 2)} when corrected for the dependence."
        )
    if not analysis.dependence_found and analysis.can_detect and analysis.detectable:
        shown = phrases.detectable_phrase(analysis)
        yield (
            f"The data had 80% power to show {shown}."
            if shown
            else "The data had less than 80% power even for a very strong dependence."
        )

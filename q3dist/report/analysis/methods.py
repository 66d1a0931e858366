"""The methods sentences of `analyze`, which state what was really done."""

from collections.abc import Iterator

from q3dist.diagnostics.result import Analysis
from q3dist.null.matching import MOST_ITEMS_MATCHED
from q3dist.report.methods import alpha_phrase, data_sentence, model_name
from q3dist.wording import counted


def _refinements(analysis: Analysis) -> Iterator[str]:
    if analysis.gates:
        yield (
            f"The responses to {counted(len(analysis.gates), 'filter question')}, which decided "
            "whether other items were asked, were kept as observed."
        )
    if analysis.generator == "conditional" and len(analysis.items) <= MOST_ITEMS_MATCHED:
        yield (
            "As the scale is short, each pair's simulated Q3 was adjusted to the observed item "
            "totals by regression."
        )


def q3_sentences(analysis: Analysis) -> list[str]:
    """The estimators, the conventions and the bootstrap."""
    null, fit = analysis.null, analysis.fit
    estimator = (
        "pairwise conditional maximum likelihood (Zwinderman, 1995)"
        if fit.pairwise
        else "conditional maximum likelihood"
    )
    extremes = "including persons with extreme scores"
    if null.method.extremes == "drop":
        extremes = (
            f"excluding the {counted(int((~fit.kept).sum()), 'person')} with an extreme score"
        )
    tested = len(analysis.pairs.ranked("q3"))
    which = "each pair of items"
    if tested < len(analysis.pairs):
        which = (
            f"the {tested:,} of {len(analysis.pairs):,} item pairs that at least "
            f"{null.method.min_pair_n} persons answered and whose residuals varied"
        )
    drawn = (
        "conditional on each person's total score and answered items"
        if analysis.generator == "conditional"
        else "at the estimated person locations, with the same responses missing"
    )
    return [
        f"The item parameters of the {model_name(fit.layout.tops.max())} were estimated by "
        f"{estimator}, and person locations by weighted likelihood (Warm, 1989).",
        f"Q3 (Yen, 1984) was computed for {which} as the correlation of "
        f"{null.method.residuals} residuals, {extremes}.",
        "Null distributions came from a parametric bootstrap (Christensen et al., 2017): "
        f"{null.replicates:,} data sets were simulated from the fitted model, {drawn} "
        f"(seed {null.seed}), and all parameters were re-estimated in each.",
        *_refinements(analysis),
    ]


def cluster_sentence(analysis: Analysis) -> str:
    return (
        f"The mean Q3 within the {counted(len(analysis.testlets), 'testlet')} was tested against "
        "the mean Q3 of all other pairs in the same bootstrap."
    )


def pair_sentences(analysis: Analysis) -> list[str]:
    """The tests of the whole scale, and how pairs were flagged."""
    sentences = [
        "The largest Q3 (Q3,max) and its distance from the mean Q3 (Q3,*) were tested against the "
        f"upper tails of these distributions at {alpha_phrase(analysis.alpha)}.",
        "Single pairs were flagged by a step-down procedure (Westfall & Young, 1993) on Q3 minus "
        "the mean Q3, studentized for each pair, at the same familywise level.",
    ]
    if analysis.rounds:
        sentences.append(
            "As dependence in one pair shifts the Q3 of others, weaker flags were retested with "
            "the stronger pairs' dependence built into the simulation "
            f"({counted(analysis.rounds, 'further bootstrap')}), and kept only if they persisted."
        )
    return sentences


def sentences(analysis: Analysis) -> list[str]:
    return [
        data_sentence(analysis.reading, "Local dependence was examined"),
        *q3_sentences(analysis),
        *pair_sentences(analysis),
        *([cluster_sentence(analysis)] if analysis.clusters else []),
    ]

"""The methods sentences of `analyze`, which state what was really done."""

import math
from collections.abc import Iterator

from q3dist.diagnostics.result import Analysis
from q3dist.null.matching import MOST_ITEMS_MATCHED
from q3dist.report.methods import alpha_phrase, data_sentence, model_name, q3_method_sentences
from q3dist.wording import counted

WORKS = {
    "Andrich & Kreiner, 2010": (
        "Andrich, D., & Kreiner, S. (2010). Quantifying response dependence between two "
        "dichotomous items using the Rasch model. Applied Psychological Measurement, 34(3), "
        "181-192."
    ),
    "Andrich et al., 2012": (
        "Andrich, D., Humphry, S. M., & Marais, I. (2012). Quantifying local, response dependence "
        "between two polytomous items using the Rasch model. Applied Psychological Measurement, "
        "36(4), 309-324."
    ),
}


def _refinements(analysis: Analysis) -> Iterator[str]:
    if analysis.gates:
        yield (
            f"The responses to {counted(len(analysis.gates), 'filter question')}, which decided "
            "whether other items were asked, were kept as observed."
        )
    if repeats := analysis.repeats:
        yield (
            f"As the {analysis.n_persons:,} rows came from {repeats.persons:,} persons, each "
            "pair's simulated Q3 was widened by its cluster-robust design effect."
        )
    if analysis.generator == "conditional" and len(analysis.items) <= MOST_ITEMS_MATCHED:
        yield (
            "As the scale is short, each pair's simulated Q3 was adjusted to the observed item "
            "totals by regression."
        )


def q3_sentences(analysis: Analysis) -> list[str]:
    """The estimators, the conventions and the bootstrap."""
    null, fit = analysis.null, analysis.fit
    tested = len(analysis.pairs.ranked("q3"))
    which = "each pair of items"
    if tested < len(analysis.pairs):
        which = (
            f"the {tested:,} of {len(analysis.pairs):,} item pairs that at least "
            f"{null.method.min_pair_n} persons answered and whose residuals varied"
        )
    model = "the fitted model"
    if fit.generating is not fit:
        model = f"the {model_name(int(fit.layout.tops.max()))} fitted by conditional likelihood"
    drawn = (
        "conditional on each person's total score and answered items"
        if analysis.generator == "conditional"
        else "at the estimated person locations, with the same responses missing"
    )
    return [
        *q3_method_sentences(fit.method, int(fit.layout.tops.max()), which, int((~fit.kept).sum())),
        "Null distributions came from a parametric bootstrap (Christensen et al., 2017): "
        f"{null.replicates:,} data sets were simulated from {model}, {drawn} "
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
    if analysis.discrimination:
        by_group = (
            f", and with item locations free to differ by {analysis.group.by}"
            if analysis.group
            else ""
        )
        sentences.append(
            "As unequal discrimination also raises residual correlations, a generalized partial "
            "credit model with a flexible trait distribution was fitted by marginal maximum "
            f"likelihood{by_group}, leaving out the association within the pairs under test. Where "
            "the items differed, a finding was kept only if it persisted against locally "
            "independent data simulated from that model."
        )
    elif analysis.group:
        sentences.append(
            f"Item locations were compared by {analysis.group.by} in a generalized partial credit "
            "model."
        )
    if analysis.rounds:
        sentences.append(
            "As dependence in one pair shifts the Q3 of others, weaker flags were retested with "
            "the stronger pairs' dependence built into the simulation "
            f"({counted(analysis.rounds, 'further bootstrap')}), and kept only if they persisted."
        )
    if analysis.fit.method.program == "rumm" and analysis.fit.method.extremes == "drop":
        sentences.append("A flag also had to hold with persons with extreme scores included.")
    return sentences


def _size_sentences(analysis: Analysis) -> Iterator[str]:
    if analysis.dimension:
        yield "The first eigenvalue of the Q3 matrix was tested in the same bootstrap."
    if any(math.isfinite(pair.d) for pair in analysis.flagged):
        polytomous = "; Andrich et al., 2012" * bool(analysis.fit.layout.tops.max() > 1)
        yield (
            f"The size of a dependence was estimated as d (Andrich & Kreiner, 2010{polytomous}), "
            "by pairwise conditioning with the later item split by the answer to the earlier."
        )
    if math.isfinite(analysis.corrected_reliability):
        yield (
            "Reliability was corrected by counting as error the covariance of the dependent items "
            "beyond one common factor."
        )


def sentences(analysis: Analysis) -> list[str]:
    return [
        data_sentence(analysis.reading, "Local dependence was examined"),
        *q3_sentences(analysis),
        *pair_sentences(analysis),
        *([cluster_sentence(analysis)] if analysis.clusters else []),
        *_size_sentences(analysis),
    ]

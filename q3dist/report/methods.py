"""Methods paragraphs that state what was really done, and the works that they cite."""

from collections.abc import Iterable, Iterator

from q3dist.diagnostics.result import Analysis
from q3dist.null.matching import MOST_ITEMS_MATCHED
from q3dist.report.page import Methods
from q3dist.responses.model import ReadingSummary
from q3dist.version import __version__
from q3dist.wording import counted

# By the words with which a paragraph cites them.
_REFERENCES = {
    "Andersen, 1973": (
        "Andersen, E. B. (1973). A goodness of fit test for the Rasch model. Psychometrika, "
        "38(1), 123-140. doi:10.1007/BF02291180"
    ),
    "Christensen et al., 2017": (
        "Christensen, K. B., Makransky, G., & Horton, M. (2017). Critical values for Yen's Q3: "
        "Identification of local dependence in the Rasch model using residual correlations. "
        "Applied Psychological Measurement, 41(3), 178-194. doi:10.1177/0146621616677520"
    ),
    "Ha et al. (2025)": (
        "Ha, H. T., Nguyen, D. T. B., & Stoeckel, T. (2025). A comparison of Yen's Q3 coefficient "
        "and Rasch testlet modeling for identifying local item dependence: Evidence from two "
        "vocabulary matching tests. Language Assessment Quarterly, 22(1), 56-76. "
        "doi:10.1080/15434303.2025.2456953"
    ),
    "Kreiner, 2011": (
        "Kreiner, S. (2011). A note on item-restscore association in Rasch models. Applied "
        "Psychological Measurement, 35(7), 557-561. doi:10.1177/0146621611410227"
    ),
    "Wang & Wilson, 2005": (
        "Wang, W. C., & Wilson, M. (2005). The Rasch testlet model. Applied Psychological "
        "Measurement, 29(2), 126-149. doi:10.1177/0146621604271053"
    ),
    "Warm, 1989": (
        "Warm, T. A. (1989). Weighted likelihood estimation of ability in item response theory. "
        "Psychometrika, 54(3), 427-450. doi:10.1007/BF02294627"
    ),
    "Westfall & Young, 1993": (
        "Westfall, P. H., & Young, S. S. (1993). Resampling-based multiple testing: Examples and "
        "methods for p-value adjustment. Wiley."
    ),
    "Yen, 1984": (
        "Yen, W. M. (1984). Effects of local item dependence on the fit and equating performance "
        "of the three-parameter logistic model. Applied Psychological Measurement, 8(2), 125-145. "
        "doi:10.1177/014662168400800201"
    ),
    "Zwinderman, 1995": (
        "Zwinderman, A. H. (1995). Pairwise parameter estimation in Rasch models. Applied "
        "Psychological Measurement, 19, 369-375."
    ),
}


def methods_from(sentences: Iterable[str]) -> Methods:
    """The paragraph, with a reference for each work that it cites and for no other."""
    paragraph = " ".join(sentences)
    return Methods(paragraph, [work for cited, work in _REFERENCES.items() if cited in paragraph])


def data_sentence(reading: ReadingSummary, task: str) -> str:
    missing = reading.n_missing / (reading.n_persons * len(reading.items))
    share = "under 0.1%" if missing < 0.001 else f"{missing:.1%}"
    gaps = f" ({share} of responses missing, none imputed)" if missing else ""
    turned = len(reading.reversed_items)
    return (
        f"{task} with q3dist {__version__} in the responses of "
        f"{counted(reading.n_persons, 'person')} to {counted(len(reading.items), 'item')}{gaps}"
        + (f", after reverse-scoring {counted(turned, 'item')}." if turned else ".")
    )


def model_name(top_score: int) -> str:
    return "Rasch model" if top_score == 1 else "partial credit model"


def alpha_phrase(alpha: float) -> str:
    return f"\N{GREEK SMALL LETTER ALPHA} = {alpha:g}"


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


def analysis_methods(analysis: Analysis) -> Methods:
    return methods_from(
        [
            data_sentence(analysis.reading, "Local dependence was examined"),
            *q3_sentences(analysis),
            *pair_sentences(analysis),
            *([cluster_sentence(analysis)] if analysis.clusters else []),
        ]
    )

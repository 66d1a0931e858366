"""The works that paragraphs cite."""

from collections.abc import Mapping, Sequence

from q3dist.version import __version__

HOW_TO_CITE = (
    "To cite the software: The q3dist contributors (2027). q3dist: Null distributions and critical "
    f"values of Yen's Q3 for Rasch models (Version {__version__}) [Computer software]."
)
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


def cited(sentences: Sequence[str], further: Mapping[str, str]) -> list[str]:
    """A reference for each work that the sentences cite, and for no other."""
    text = " ".join(sentences)
    return sorted({work for words, work in {**_REFERENCES, **further}.items() if words in text})


def with_references(sentences: Sequence[str], further: Mapping[str, str]) -> str:
    return "\n".join([" ".join(sentences), "", *cited(sentences, further)]).strip()

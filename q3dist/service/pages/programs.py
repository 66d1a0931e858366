"""What each program calls the numbers that the calculator asks for, and where it shows them."""

from dataclasses import dataclass, field
from typing import Final


@dataclass(frozen=True)
class Screen:
    """Where a program shows the `study` and the `correlations`; its (label, hint) by field.

    With `sd_of_estimates`, the person SD that it shows includes their error.
    """

    study: str
    correlations: str
    words: dict[str, tuple[str, str]] = field(default_factory=dict)
    sd_of_estimates: bool = False


_MEAN_ITEM = "Mean item location"
_TRAIT_SD = "SD of the trait"

SCREENS: Final = {
    "rumm": Screen(
        "These are on the Summary Statistics screen of your analysis.",
        "Open the matrix of residual correlations. The easiest way is to save it for Excel, copy "
        "it there, and paste it under Whole matrix.",
        {
            "n": ("Persons", "With the extreme ones."),
            "targeting": ("Person location: mean", "With the items' mean at 0."),
            "person_sd": ("Person location: SD", ""),
            "reliability": ("PSI", "The Person Separation Index, which corrects that SD."),
            "item_sd": ("Item location: SD", ""),
        },
        sd_of_estimates=True,
    ),
    "winsteps": Screen(
        "These are in Table 3.1, Summary statistics, in logits (USCALE=1).",
        "Table 23.99 lists the largest. For the average too, paste the file that ICORFILE= "
        "writes. If you set PRCOMP=R, choose raw residuals under More options.",
        {
            "n": ("Persons", "Extreme and non-extreme."),
            "model": ("Model", "Rating scale, unless you set ISGROUPS=0."),
            "targeting": ("Person measure: MEAN", "With the items' MEAN at 0."),
            "person_sd": ("Person measure: P.SD", "S.D. in older versions."),
            "reliability": ("Person reliability", "In the row that starts MODEL RMSE."),
            "item_sd": ("Item measure: P.SD", ""),
            "matrix": ("ICORFILE or Table 23.99", "Paste all of it. The server does not keep it."),
        },
        sd_of_estimates=True,
    ),
    "mirt": Screen(
        'These are in coef(fit, IRTpars = TRUE, simplify = TRUE), for itemtype = "Rasch".',
        'residuals(fit, type = "Q3") prints a summary with Mean and Max., and then the matrix.',
        {
            "targeting": (_MEAN_ITEM, "The mean of all the b values."),
            "person_sd": (_TRAIT_SD, "The square root of $cov."),
            "item_sd": ("SD of the item locations", "An item's location is its mean b."),
            "largest": ("Max.", "The largest Q3."),
            "mean": ("Mean", "The average Q3. It is usually negative."),
        },
    ),
    "tam": Screen(
        "These are in summary(fit), for a fit from tam.mml.",
        "See the row Q3, not aQ3, of summary(tam.modelfit(fit)). The matrix is its $Q3.matr, which "
        "jamovi's snowIRT shows too. For tam.Q3, choose WLE person estimates under More options.",
        {
            "targeting": (_MEAN_ITEM, "The mean of the xsi.item column."),
            "person_sd": (_TRAIT_SD, "Under “Correlations and Standard Deviations”."),
            "item_sd": ("SD of the item locations", "Of the xsi.item column."),
            "largest": ("max", "The largest Q3. It is not maxaQ3."),
            "mean": ("M", "The average Q3. It is usually negative."),
            "model": ("Model", "Rating scale for irtmodel = RSM, and in snowIRT."),
        },
    ),
    "erm": Screen(
        "The persons are in coef(person.parameter(fit)), and the items in thresholds(fit).",
        "Compute cor(residuals(person.parameter(fit))), and paste what it prints.",
        {"reliability": ("Separation reliability", "From SepRel. It corrects the SD.")},
    ),
    "easyrasch2": Screen(
        "Use your person and item locations, in logits.",
        "RMlocdepQ3 gives the matrix.",
    ),
    "other": Screen(
        "Use your person and item locations, in logits.",
        "State how your program computes them under More options, if you know.",
    ),
}

"""False alarms and power of `analyze` at a nominal 5%, on simulated data.

    python validation/error_rates.py {null,plugin,power} [--data-sets N] [--only TEXT]

Each study prints a Markdown row as it ends, so a run can be resumed with --only.
"""

from studies import (
    Study,
    analyzed,
    at_random,
    bimodal,
    booklets,
    named,
    normal,
    print_tables,
    skewed,
    skips,
)

# A Monte Carlo test is exact at 5% with any multiple of 20, less one; more only add power.
REPLICATES = 199


NULL = [
    Study("Shortest: 3 x 300", 3, 300),
    Study("Short: 5 x 300", 5, 300),
    Study("Reference: 10 x 200", 10, 200),
    Study("Long: 60 x 300", 60, 300),
    Study("Small: 10 x 50", 10, 50),
    Study("Small: 8 x 50, 4 categories", 8, 50, 4, spread=1),
    Study("Ceiling: 10 x 300, 2 logits off", 10, 300, trait=normal(2)),
    Study("Floor: 15 x 300, 3 logits off", 15, 300, trait=normal(-3)),
    Study("Skewed floor: 9 x 566, 4 categories", 9, 566, 4, skewed, spread=1),
    Study("Bimodal: 12 x 400", 12, 400, trait=bimodal),
    Study("Rare categories: 8 x 150, 5 categories", 8, 150, 5, gap=1.8),
    Study("30% missing: 12 x 300", 12, 300, missing=at_random(0.3)),
    Study("Skip pattern: 12 x 400, 3 categories", 12, 400, 3, missing=skips, spread=1),
    Study("Skip pattern: 10 x 1,000", 10, 1000, missing=skips, spread=1),
    Study("Booklets: 24 x 600", 24, 600, missing=booklets),
    Study("Large: 6 x 3,000, 5 categories", 6, 3000, 5, spread=1),
]

PAIR, OTHER, FOUR = (0, 1), (2, 3), (0, 1, 2, 3)
TEN_TESTLETS = tuple((range(first, first + 3), 0.5) for first in range(0, 30, 3))
POWER = [
    Study("Weak pair: 15 x 300", 15, 300, leading=[(*PAIR, 0.8)]),
    Study("Pair, 2 logits off: 15 x 300", 15, 300, trait=normal(2), leading=[(*PAIR, 1.2)]),
    Study("Strong pair: 6 x 1,000", 6, 1000, leading=[(*PAIR, 2)]),
    Study(
        "Strong pair, 10% missing: 8 x 1,000", 8, 1000, missing=at_random(0.1), shared=[(PAIR, 4)]
    ),
    Study("Two weak pairs: 12 x 1,000", 12, 1000, leading=[(*PAIR, 0.5), (*OTHER, 0.5)]),
    Study("Two strong pairs: 6 x 1,000", 6, 1000, leading=[(*PAIR, 2), (*OTHER, 2)]),
    Study("Strong and weak pair: 8 x 1,000", 8, 1000, leading=[(*PAIR, 2), (*OTHER, 0.5)]),
    Study("Two pairs: 9 x 566, 4 categories", 9, 566, 4, spread=1, shared=[(PAIR, 2), (OTHER, 1)]),
    Study("Testlet of 4, variance 2: 12 x 2,000", 12, 2000, shared=[(FOUR, 2)]),
    Study(
        "Testlet of 4, variance 2: 12 x 500, 4 categories", 12, 500, 4, spread=1, shared=[(FOUR, 2)]
    ),
    Study("10 testlets of 3, variance 0.5: 30 x 311", 30, 311, shared=TEN_TESTLETS),
    Study("Slopes 0.3, weak pair: 15 x 300", 15, 300, leading=[(*PAIR, 0.8)], slope_sd=0.3),
    Study(
        "Slopes 0.3, pair: 10 x 500, 4 categories",
        10,
        500,
        4,
        spread=1,
        leading=[(*PAIR, 0.5)],
        slope_sd=0.3,
    ),
    Study(
        "Slopes 0.5, strong pair: 6 x 1,000, 4 categories",
        6,
        1000,
        4,
        spread=1,
        leading=[(*PAIR, 1)],
        slope_sd=0.5,
    ),
]


def null_outcomes(study, seed, responses, kept):
    own = analyzed(responses, named(kept // min(3, study.items - 1)), REPLICATES, seed)
    return {
        "Q3,max": own.q3_max.significant,
        "Q3,*": own.q3_star.significant,
        "Any flag": bool(own.flagged),
        "Cluster": own.clusters.flagged,
        "Eigenvalue": own.dimension.test.significant if own.dimension else float("nan"),
        "Q3,* > 0.2": own.q3_star.observed > 0.2,
        "Q3 > 0.2": own.q3_max.observed > 0.2,
        "Q3 > 0.3": own.q3_max.observed > 0.3,
    }


def plugin_outcomes(study, seed, responses, kept):
    result = analyzed(responses, None, REPLICATES, seed, generator="plugin", confirm=False)
    return {"Plug-in Q3,*": result.q3_star.significant}


def power_outcomes(study, seed, responses, kept):
    result = analyzed(responses, named(study.sets()[kept]), REPLICATES, seed)
    real, confirmed = result.pairs.columns["same_testlet"], result.pairs.columns["flagged"]
    plain = result.pairs.columns["p_adjusted"] <= result.alpha
    return {
        "Q3,*": result.q3_star.significant,
        "Q3 > 0.3": result.q3_max.observed > 0.3,
        "Cluster": bool(result.clusters and result.clusters.flagged),
        "Found, plain": plain[real].sum() / max(real.sum(), 1),
        "Found, retested": confirmed[real].sum() / max(real.sum(), 1),
        "False flag, plain": plain[~real].any(),
        "False flag, retested": confirmed[~real].any(),
    }


if __name__ == "__main__":
    print_tables(
        __doc__,
        {
            "null": (NULL, null_outcomes, 1000),
            "plugin": (NULL, plugin_outcomes, 1000),
            "power": (POWER, power_outcomes, 1000),
        },
    )

"""False alarms and power of `analyze` at a nominal 5%, on simulated data.

    python validation/error_rates.py {null,power} [--data-sets N] [--only TEXT]

Each study prints a Markdown row as it ends, so a run can be resumed with --only.
"""

import argparse

import numpy as np
from studies import Study, at_random, normal

from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.method import Sampling

# A Monte Carlo test is exact at 5% with any multiple of 20, less one; more only add power.
NULL_REPLICATES, POWER_REPLICATES = 199, 399


def skewed(rng, n):
    return rng.gamma(1.5, 1.2, n) - 3.3


def bimodal(rng, n):
    return rng.normal(0, 0.6, n) + rng.choice([-1.8, 1.8], n)


def skips(rng, scores):
    """Whoever scores 0 on the first item skips the last four."""
    return (scores[:, :1] == 0) & (np.arange(scores.shape[1]) >= scores.shape[1] - 4)


def booklets(rng, scores):
    """Three booklets, each without one third of the items."""
    persons, items = scores.shape
    return (np.arange(persons) % 3)[:, None] == np.arange(items) * 3 // items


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
]


def named(numbers):
    """Testlets from one number an item."""
    groups = {str(number): tuple(np.flatnonzero(numbers == number)) for number in set(numbers)}
    return {name: items for name, items in sorted(groups.items()) if len(items) > 1}


def null_row(study, count):
    rejected = []
    for seed, responses, kept in study.data_sets(count):
        options = {"sampling": Sampling(NULL_REPLICATES, seed)}
        own = analyze_responses(
            responses, named(kept // min(3, study.items - 1)), AnalysisOptions(**options)
        )
        plugin = analyze_responses(
            responses,
            None,
            AnalysisOptions(inference=Inference(generator="plugin", confirm=False), **options),
        )
        star, largest = own.q3_star, own.q3_max
        rejected.append(
            [
                *(largest.significant, star.significant, bool(own.flagged)),
                *(own.clusters.test.significant, plugin.q3_star.significant),
                *(star.observed > 0.2, largest.observed > 0.2, largest.observed > 0.3),
            ]
        )
    return np.mean(rejected, axis=0)


def power_row(study, count):
    found = []
    for seed, responses, kept in study.data_sets(count):
        options = AnalysisOptions(sampling=Sampling(POWER_REPLICATES, seed))
        result = analyze_responses(responses, named(study.sets()[kept]), options)
        real, confirmed, induced = (
            result.pairs.columns[name] for name in ("same_testlet", "flagged", "induced")
        )
        found.append(
            [
                result.q3_star.significant,
                result.q3_max.observed > 0.3,
                bool(result.clusters and result.clusters.test.significant),
                *(
                    flags[real].sum() / max(real.sum(), 1)
                    for flags in (confirmed | induced, confirmed)
                ),
                *(flags[~real].any() for flags in (confirmed | induced, confirmed)),
            ]
        )
    return np.mean(found, axis=0)


TABLES = {
    "null": (
        NULL,
        null_row,
        2000,
        "Q3,max | Q3,* | Any flag | Cluster | Plug-in Q3,* | Q3,* > 0.2 | Q3 > 0.2 | Q3 > 0.3",
    ),
    "power": (
        POWER,
        power_row,
        1000,
        "Q3,* | Q3 > 0.3 | Cluster | Found, plain | Found, confirmed | False flag, plain "
        "| False flag, confirmed",
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--data-sets", type=int)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    studies, row, count, columns = TABLES[arguments.table]
    print(f"| Study (items x persons) | {columns} |\n|---|{'--:|' * (columns.count('|') + 1)}")
    for study in studies:
        if arguments.only in study.name:
            shares = row(study, arguments.data_sets or count)
            print(f"| {study.name} |", *(f"{100 * share:.1f} |" for share in shares), flush=True)

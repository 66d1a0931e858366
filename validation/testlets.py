"""Coverage, error rates and power of the testlet model on simulated data.

    python validation/testlets.py [--scale 0.1] [--only TEXT]

The first shapes and variances are those of Ha, Nguyen & Stoeckel (2025), Tables 4 (2K level) and 8.
"Significant" goes by the adjusted p-value alone; "dependent" also rules out unequal discrimination.
"""

import argparse
import math

import numpy as np
from studies import Study, at_random, normal, skewed

from q3dist.testlet.comparison import compare_models

UVLT = (0.658, 0.869, 0.483, 2.242, 1.420, 1.674, 1.118, 0.864, 0.885, 0.809)
EMT = (0.207, 0.097, 0.198)
ALPHA, DATA_SETS = 0.05, 1000


def design(name, n, size, variances, general=1.0, **others):
    """Testlets of `size` items with these variances, beside a trait with the `general` one."""
    shared = tuple((range(d * size, (d + 1) * size), v) for d, v in enumerate(variances))
    others.setdefault("trait", normal(0, math.sqrt(general)))
    return Study(name, size * len(variances), n, shared=shared, **others), general


DESIGNS = (
    design("311 x 30 in 10, published variances", 311, 3, UVLT, 3.47),
    design("311 x 30 in 10, three independent", 311, 3, UVLT[:7] + (0,) * 3, 3.47),
    design("311 x 30 in 10, all independent", 311, 3, (0,) * 10, 3.47),
    design("275 x 90 in 3, published variances", 275, 30, EMT, 2.761),
    design("275 x 90 in 3, all independent", 275, 30, (0,) * 3, 2.761),
    design(
        "300 x 12 x 4 in 3, 15% missing", 300, 4, (0,) * 3, categories=4, missing=at_random(0.15)
    ),
    design("500 x 12 x 4 in 3, one of 0.3", 500, 4, (0.3, 0, 0), categories=4),
    design("500 x 12 x 4 in 3, slopes 0.3", 500, 4, (0,) * 3, categories=4, slope_sd=0.3),
    design(
        "500 x 12 x 4 in 3, slopes 0.3, one of 0.3", 500, 4, (0.3, 0, 0), categories=4, slope_sd=0.3
    ),
    design("2,000 x 20 in 5, slopes 0.3", 2000, 4, (0,) * 5, slope_sd=0.3),
    design("2,000 x 10 x 5 in 5, slopes 0.5", 2000, 2, (0,) * 5, categories=5, slope_sd=0.5),
    design("1,000 x 10 x 4 in 2, slopes 0.3", 1000, 5, (0,) * 2, categories=4, slope_sd=0.3),
    design(
        "1,000 x 12 x 4 in 4, slopes 0.3, skewed",
        1000,
        3,
        (0,) * 4,
        categories=4,
        slope_sd=0.3,
        trait=skewed,
    ),
    design(
        "500 x 10 x 4 in 2, both of 0.3, slopes 0.3", 500, 5, (0.3, 0.3), categories=4, slope_sd=0.3
    ),
    design(
        "2,000 x 12 x 4 in 4, slopes 0.3, one of 0.6",
        2000,
        3,
        (0.6, 0, 0, 0),
        categories=4,
        slope_sd=0.3,
    ),
    design("10,000 x 12 in 3, slopes 0.3", 10_000, 4, (0,) * 3, slope_sd=0.3),
)


def percent(shares) -> str:
    return f"{100 * np.mean(shares):.1f}" if np.size(shares) else ""


def run(study: Study, general: float, data_sets: int) -> None:
    truth = np.array([general, *(variance for _, variance in study.shared)])
    covered, overall, significant, dependent = [], [], [], []
    for _, responses, kept in study.data_sets(data_sets):
        testlets = {
            f"T{d}": np.flatnonzero(np.isin(kept, items)).tolist()
            for d, (items, _) in enumerate(study.shared)
        }
        result = compare_models(responses, testlets, alpha=ALPHA)
        low, high = np.transpose([x.interval for x in (result.testlet.general, *result.effects)])
        covered.append((low <= truth) & (truth <= high))
        overall.append(result.likelihood_ratio.p_value <= ALPHA and not result.explained_by)
        significant.append([effect.p_adjusted <= ALPHA for effect in result.effects])
        dependent.append([effect.dependent for effect in result.effects])
    coverage, is_real = 100 * np.mean(covered, axis=0), truth[1:] > 0
    verdicts = np.array([significant, dependent])
    cells = [
        study.name,
        "" if study.slope_sd else f"{coverage.min():.1f}-{coverage.max():.1f}",
        percent(overall),
        *("" if is_real.all() else percent(x[:, ~is_real].any(axis=1)) for x in verdicts),
        *(percent(x[:, is_real]) for x in verdicts),
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1.0, help="share of the data sets to run")
    parser.add_argument("--only", default="", help="run the studies whose name holds this text")
    options = parser.parse_args()
    print(
        "| Design | Coverage | Overall test stands | Any independent testlet: significant "
        "| dependent | Dependent testlets: significant | dependent |"
    )
    for study, general in DESIGNS:
        if options.only in study.name:
            run(study, general, max(1, round(DATA_SETS * options.scale)))


if __name__ == "__main__":
    main()

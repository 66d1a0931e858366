"""How far the shipped grid can be trusted.

    python validation/lookup.py off-node [--requests 200] [--seed 2027]
    python validation/lookup.py data-sets RESPONSES.csv ...

`off-node` compares random lookups with fresh simulations. These are stored under $Q3DIST_HOME, so
a stopped run resumes. `data-sets` looks up each file's fitted design beside its own bootstrap.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import q3dist
from q3dist.method import RESIDUALS
from q3dist.null.design import STATISTICS
from q3dist.testlet.fitting import fit_unidimensional

MARGINS = {0.05: 0.025, 0.01: 0.04}  # by alpha, as shares of the critical value of Q3,*
FRESH = {"grid": False, "replicates": 20_000}
FRESH_TOLERANCE = 0.008


def random_request(rng):
    """Items and n are log-uniform over the grid's range; all else is uniform."""

    def log_uniform(low, high):
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    categories = int(rng.integers(2, 8))
    return {
        "items": log_uniform(3, 150 if categories == 2 else 40),
        "n": log_uniform(50, 5000),
        "categories": categories,
        "targeting": rng.uniform(-3, 3),
        "person_sd": rng.uniform(0.5, 2.5),
        "item_spread": rng.uniform(0.5, 2.5),
        "residuals": RESIDUALS[rng.integers(2)],
    }


def compare(request, seed):
    """Yield a row for each alpha and statistic. Errors are shares of the fresh Q3,* value."""
    enough = q3dist.critical_value(
        **request, **FRESH, seed=seed, tolerance=FRESH_TOLERANCE, workers=1
    )
    fresh = {**request, **FRESH, "replicates": enough.replicates, "seed": seed}
    for alpha in MARGINS:
        truths = {
            name: q3dist.critical_value(**fresh, statistic=name, alpha=alpha) for name in STATISTICS
        }
        scale = truths["q3_star"].value
        for statistic, truth in truths.items():
            found = q3dist.critical_value(**request, statistic=statistic, alpha=alpha, workers=1)
            yield {
                "alpha": alpha,
                "statistic": statistic,
                "served": found.source in ("grid", "interpolated"),
                "miss": abs(found.value - truth.value) / scale,
                "error": found.error / scale,
                "fresh_error": truth.error / scale,
            }


def off_node(count, seed):
    rng = np.random.default_rng(seed)
    requests = [random_request(rng) for _ in range(count)]
    rows = pd.DataFrame(row for request in requests for row in compare(request, seed))
    print(
        "| alpha | Statistic | From the grid | Within the margin | Covered by `error` "
        "| Median miss | Largest miss | Median `error` | Simulation's own error |"
    )
    print("|---" * 9 + "|")
    for (alpha, statistic), asked in rows.groupby(["alpha", "statistic"], sort=False):
        served = asked[asked.served]
        shares = (
            asked.served.mean(),
            (served.miss <= MARGINS[alpha]).mean(),
            (served.miss <= served.error).mean(),
            served.miss.median(),
            served.miss.max(),
            served.error.median(),
            served.fresh_error.median(),
        )
        print(f"| {alpha} | {statistic} |", *(f"{share:.1%} |" for share in shares))
    rest = rows[~rows.served]
    within = (rest.miss <= rest.alpha.map(MARGINS)).mean()
    print(f"\nOf the {len(rest)} simulated answers, {within:.1%} were within the margin.")


def fitted_design(responses):
    """The design with the data's mean threshold gap and SD of item locations, by marginal ML."""
    fit = fit_unidimensional(responses.scores)
    thresholds = -np.diff(fit.log_weights)
    locations = thresholds.mean(axis=1)
    items, steps = thresholds.shape
    design = {
        "items": items,
        "n": len(responses.scores),
        "categories": steps + 1,
        "targeting": -locations.mean(),
        "person_sd": np.sqrt(fit.variances[0]),
        "item_spread": locations.std() / np.linspace(-1, 1, items).std(),
    }
    if steps > 1:
        design["threshold_gap"] = np.diff(thresholds).mean()
    return {name: round(value, 2) for name, value in design.items()}


def data_sets(paths):
    print(
        "| Data | Items x N x categories | Targeting, SD, spread, gap | Own bootstrap "
        "| Fitted design | Its level | Targeting alone (range) | Its level |"
    )
    print("|---" * 8 + "|")
    for path in paths:
        responses = q3dist.read_responses(path)
        if (responses.scores < 0).any() or len(set(responses.max_scores)) > 1:
            continue  # only a bootstrap serves missing data and mixed items
        design = fitted_design(responses)
        numbers = list(design.values())
        analysis = q3dist.analyze(path, replicates=40_000, workers=1)
        own = analysis.null
        fitted = q3dist.critical_value(**design, workers=1)
        reference = q3dist.critical_value(**dict(list(design.items())[:4]), workers=1)
        cells = (
            path.parent.name if path.stem == "responses" else path.stem,
            " x ".join(f"{number:,}" for number in numbers[:3]),
            ", ".join(f"{number:.2f}" for number in numbers[3:]),
            f"{own.critical_value().value:.3f}",
            f"{fitted.value:.3f}",
            f"{own.p_value('q3_star', fitted.value):.1%}",
            f"{reference.value:.3f} ({reference.range[0]:.3f}-{reference.range[1]:.3f})",
            f"{own.p_value('q3_star', reference.value):.1%}",
        )
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["off-node", "data-sets"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027, help="not the grid's, which is 0")
    arguments = parser.parse_args()
    if arguments.study == "off-node":
        off_node(arguments.requests, arguments.seed)
    else:
        data_sets(arguments.files)


if __name__ == "__main__":
    main()

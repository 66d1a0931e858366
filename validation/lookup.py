"""How far the shipped grid can be trusted.

    python validation/lookup.py off-node [--requests 200] [--seed 2027] [--programs NAME ...]
    python validation/lookup.py data-sets RESPONSES.csv ...

`off-node` compares random lookups with fresh simulations. These are stored under $Q3DIST_HOME, so
a stopped run resumes. `data-sets` looks up each file's fitted design beside its own bootstrap.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import q3dist
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver
from q3dist.method import PROGRAMS, RESIDUALS
from q3dist.null.cost import replicate_seconds
from q3dist.null.design import STATISTICS
from q3dist.testlet.fitting import fit_unidimensional

MARGINS = {0.05: 0.02, 0.01: 0.035}  # by alpha, as shares of the critical value of Q3,*
FRESH_SECONDS, FEWEST, MOST = 0.7, 3_000, 20_000  # set a fresh simulation's replicates


def random_request(rng, program):
    """Items and n are log-uniform over the grid's range; all else is uniform."""

    def log_uniform(low, high):
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    categories, either = int(rng.integers(2, 8)), rng.integers(2)
    choices = {
        "default": {"residuals": RESIDUALS[either]},
        "winsteps": {"program": program, "model": ("rating_scale", "partial_credit")[either]},
    }
    return {
        "items": log_uniform(3, 150 if categories == 2 else 60),
        "n": log_uniform(50, 10_000),
        "categories": categories,
        "targeting": rng.uniform(-3, 3),
        "person_sd": rng.uniform(0.5, 2.5),
        "item_spread": rng.uniform(0.25, 3),
        "threshold_gap": rng.uniform(0.25, 2),
        **choices.get(program, {"program": program}),
    }


def compare(request, seed, resolver):
    """Yield a row for each alpha and statistic. Errors are shares of the fresh Q3,* value."""
    replicates = np.clip(FRESH_SECONDS / replicate_seconds(Request(request).design), FEWEST, MOST)
    fresh = {**request, "grid": False, "replicates": int(replicates), "seed": seed, "workers": 1}
    for alpha in MARGINS:
        for statistic in STATISTICS:
            row = {"alpha": alpha, "statistic": statistic}
            if found := resolver.from_grid(Request(request | row)):
                truth = q3dist.critical_value(**fresh, **row)
                scale = q3dist.critical_value(**fresh, alpha=alpha).value
                row["miss"] = abs(found.value - truth.value) / scale
                row |= {"error": found.error / scale, "fresh_error": truth.error / scale}
            yield row


def off_node(count, seed, programs):
    print(
        "| Program | alpha | Statistic | From the grid | Within the margin | Covered by `error` "
        "| By both errors | Median miss | Median `error` | Simulation's own error |"
    )
    print("|---" * 10 + "|")
    resolver = Resolver()
    for program in programs:
        rng = np.random.default_rng(seed)
        requests = [random_request(rng, program) for _ in range(count)]
        rows = pd.DataFrame(row for each in requests for row in compare(each, seed, resolver))
        for (alpha, statistic), asked in rows.groupby(["alpha", "statistic"], sort=False):
            served = asked.dropna()
            shares = (
                len(served) / count,
                (served.miss <= MARGINS[alpha]).mean(),
                (served.miss <= served.error).mean(),
                (served.miss <= np.hypot(served.error, served.fresh_error)).mean(),
                *served[["miss", "error", "fresh_error"]].median(),
            )
            cells = (f"{share:.1%} |" for share in shares)
            print(f"| {program} | {alpha} | {statistic} |", *cells, flush=True)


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
        "| Fitted design | Its level | Targeting alone (range) | Its level | Methods on the grid |"
    )
    print("|---" * 9 + "|")
    for path in paths:
        responses = q3dist.read_responses(path)
        if (responses.scores < 0).any() or len(set(responses.max_scores)) > 1:
            continue  # only a bootstrap serves missing data and mixed items
        design = fitted_design(responses)
        numbers = list(design.values())
        analysis = q3dist.analyze(path, replicates=40_000, workers=1)
        own = analysis.null
        asked = (Request(design, program=program) for program in (None, *PROGRAMS))
        served = sum(Resolver().from_grid(request) is not None for request in asked)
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
            f"{served} of {1 + len(PROGRAMS)}",
        )
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["off-node", "data-sets"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027, help="not the grid's, which is 0")
    parser.add_argument("--programs", nargs="+", default=["default", *PROGRAMS])
    arguments = parser.parse_args()
    if arguments.study == "off-node":
        off_node(arguments.requests, arguments.seed, arguments.programs)
    else:
        data_sets(arguments.files)


if __name__ == "__main__":
    main()

"""`power` against full `analyze` runs on data sets with the planted dependence.

    python validation/power.py [--data-sets 2000] [--only TEXT] [--keep FILE.json]

Each analysis has 999 replicates. `--keep` stores finished designs, so that a run can be resumed.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import q3dist
from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method, Sampling
from q3dist.planning.plan import Plan
from q3dist.planning.request import planted_in
from q3dist.responses.model import Responses


def study(items, categories, **options):
    return {"items": items, "categories": categories, **options}


# Where `n` is absent it is solved for, and the analyses should then find the pair in 80%.
DESIGNS = {
    "20 x 2": study(20, 2, dependence=0.6),
    "9 x 4": study(9, 4, item_spread=1, dependence=0.5),
    "10 x 2, small sample": study(10, 2, n=60, dependence=1),
    "4 x 2": study(4, 2, n=500, dependence=0.5),
    "5 x 4": study(5, 4, n=300, dependence=0.4),
    "7 x 3, 1.5 logits off": study(7, 3, n=200, targeting=1.5, dependence=0.7),
    "8 x 2, large sample": study(8, 2, n=2000, dependence=0.2),
    "12 x 2, Winsteps": study(12, 2, n=200, dependence=0.6, program="winsteps"),
    "15 x 4, mirt": study(15, 4, n=200, dependence=0.5, program="mirt"),
    "12 x 2, testlet of 4": study(12, 2, n=300, testlet_variance=0.5),
}


def found_by_analyze(design, n, data_sets):
    """The shares in which the dependence is flagged, and in which Q3,* is significant."""
    stated = design | {"n": n}
    method, (planned,) = Q3Method.take(stated), Plan(**stated).studies()
    generator, hits = planted_in(planned, n, planned.size), []
    pipeline = Pipeline(generator.layout, Q3Method())
    pipeline.draw_from(generator)
    names = tuple(map(str, range(design["items"])))
    testlets = {str(items): tuple(items) for items in planned.testlets}
    for seed in range(data_sets):
        scores = pipeline.draw(new_stream(2017, (seed,)))
        responses = Responses(scores, names, generator.layout.tops, range(n))
        found = analyze_responses(responses, testlets, AnalysisOptions(method, Sampling(999, seed)))
        flagged = tuple(map(str, planned.pair)) in [pair.items for pair in found.flagged]
        hits.append([found.clusters.flagged if testlets else flagged, found.q3_star.significant])
    return np.mean(hits, axis=0).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=2000)
    parser.add_argument("--only", default="")
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    kept = json.loads(asked.keep.read_bytes()) if asked.keep and asked.keep.exists() else {}
    print("| Items x categories | N | Size | `power` | `analyze` | Q3,*: `power` | `analyze` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        if asked.only not in name:
            continue
        plan = q3dist.power(**design, workers=1)
        if (key := f"{design} {plan.n} {asked.data_sets}") not in kept:
            kept[key] = found_by_analyze(design, plan.n, asked.data_sets)
            if asked.keep:
                asked.keep.write_text(json.dumps(kept), encoding="utf-8")
        shares = plan.power, kept[key][0], plan.q3_star_power, kept[key][1]
        cells = [name, f"{plan.n:,}" + " (solved)" * bool(plan.solved), plan.estimates[0].size]
        print("|", " | ".join([*map(str, cells), *(f"{x:.1%}" for x in shares)]), "|", flush=True)


if __name__ == "__main__":
    main()

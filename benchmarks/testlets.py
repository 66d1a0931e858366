"""The testlet model's speed against R's mirt and TAM, and its time and memory on large data.

    python benchmarks/testlets.py [--reference FOLDER] [--rscript PATH]

FOLDER holds one folder a data set, with responses.csv and an expected.json whose "testlet" entry
has the "map". R needs mirt, TAM and sfsmisc. All times are CPU seconds on one core, without
start-up or reading. Without FOLDER, only the simulated data sets are run.

"both fits" is the work that R is timed on. `fit_testlets(replicates=0)` adds the tests, intervals
and person scores, and the default call adds Q3 with its bootstrap.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import q3dist
from q3dist.engine.generators import Planted
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method
from q3dist.responses.model import Responses
from q3dist.responses.testlets import TestletSpec, resolve_testlets
from q3dist.testlet.fitting import fit_both
from q3dist.testlet.identification import identified_blocks

R_START_UP = 5  # CPU seconds allowed for loading R and a package

# Persons, testlets, items in each, categories, share missing.
SIMULATED = (
    (311, 10, 3, 2, 0.0),
    (275, 3, 30, 2, 0.0),
    (2_000, 6, 5, 5, 0.05),
    (100_000, 8, 10, 2, 0.0),
    (100_000, 8, 10, 2, 0.1),
)


def cpu_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return statistics.median(times)


def time_ours(responses: Responses, spec: TestletSpec, repeats: int) -> dict[str, float]:
    testlets = resolve_testlets(spec, responses)
    blocks = identified_blocks(responses, testlets)
    calls = {
        "both fits": partial(fit_both, responses.scores, blocks, len(testlets)),
        "replicates=0": partial(q3dist.fit_testlets, responses, spec, replicates=0),
        "default call": partial(q3dist.fit_testlets, responses, spec, workers=1),
    }
    return {name: cpu_seconds(call, repeats) for name, call in calls.items()}


def listed(values: dict[str, float], form: str) -> str:
    return "; ".join(f"{name} {form.format(value)}" for name, value in values.items())


def run_r(rscript: str, package: str, path: Path, numbers: str, limit: int) -> list[float] | None:
    """Seconds and both deviances, or None if the package was stopped at `limit` CPU seconds."""
    done = subprocess.run(
        [rscript, Path(__file__).with_suffix(".R"), package, path, numbers],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    if done.returncode < 0:
        return None
    done.check_returncode()
    return [float(number) for number in done.stdout.split()[-3:]]


def against_r(folder: Path, spec: dict[str, list[str]], rscript: str) -> None:
    responses = q3dist.read_responses(folder / "responses.csv")
    deviance = q3dist.fit_testlets(responses, spec).testlet.deviance
    ours = time_ours(responses, spec, 15)
    print(f"{folder.name}: {listed(ours, '{:.4f} s')}")

    blocks = identified_blocks(responses, resolve_testlets(spec, responses))
    numbers = ",".join(map(str, (blocks + 1) % (len(spec) + 1)))
    fastest = 3600.0
    for package in ("mirt", "TAM"):
        limit = int(2 * fastest) + R_START_UP
        result = run_r(rscript, package, folder / "responses.csv", numbers, limit)
        if result is None:
            print(f"  {package}: stopped after {limit} s")
            continue
        print(f"  {package}: {result[0]:.2f} s, testlet deviance {result[2] - deviance:+.3f}")
        fastest = min(fastest, result[0])
    ratios = {name: fastest / seconds for name, seconds in ours.items()}
    print(f"  times faster: {listed(ratios, '{:,.0f}')}", flush=True)


def on_simulated(persons: int, n_testlets: int, size: int, categories: int, missing: float) -> None:
    rng = np.random.default_rng(0)
    blocks = np.repeat(np.arange(n_testlets), size)
    thresholds = (
        rng.uniform(-2, 2, (len(blocks), 1)) + np.arange(categories - 1) - categories / 2 + 1
    )
    layout = complete_layout(np.full(len(blocks), categories - 1), persons)
    effects = [(np.flatnonzero(blocks == d), d / (n_testlets - 1)) for d in range(n_testlets)]
    pipeline = Pipeline(layout, Q3Method())
    pipeline.draw_from(
        Planted(layout, log_weights_from(thresholds), np.zeros(persons), 2**0.5, testlets=effects)
    )
    scores = pipeline.draw(new_stream(0, ()))
    responses = q3dist.read_responses(np.where(rng.random(scores.shape) < missing, np.nan, scores))
    ours = time_ours(responses, size, 5 if persons < 10_000 else 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{persons:,} x {len(blocks)} x {categories} in {n_testlets}, {missing:.0%} missing: "
        f"{listed(ours, '{:.3f} s')}; peak so far {peak:,.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    for path in sorted(options.reference.glob("*/expected.json")) if options.reference else ():
        if testlet := json.loads(path.read_text())["testlet"]:
            against_r(path.parent, testlet["map"], options.rscript)
    for shape in SIMULATED:
        on_simulated(*shape)


if __name__ == "__main__":
    main()

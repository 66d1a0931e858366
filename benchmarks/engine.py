"""Speed of `simulate` and of the bootstrap, as ratios from one run on an otherwise idle machine.

    python benchmarks/engine.py [--rscript PATH] [--data FILE] [--memory] [--programs] [--brief]

R needs the packages sirt and TAM, and for --programs mirt and eRm. `--data` is the file for the
whole-process timing.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from shapes import simulated_scores

import q3dist
from q3dist.method import PROGRAMS
from q3dist.null.cost import replicate_seconds
from q3dist.null.design import Design

HERE = Path(__file__).parent
SHAPES = [(10, 200, 2), (20, 1000, 2), (90, 275, 2), (9, 566, 4), (20, 1000, 4), (40, 2000, 5)]


def best_seconds(call, repeats=3, clock=time.process_time):
    def once():
        start = clock()
        call()
        return clock() - start

    return min(once() for _ in range(repeats))


def r_seconds(rscript, shape, loop):
    if not rscript:
        return float("nan")
    command = [rscript, HERE / "r_loops.R", *map(str, shape), "2", loop]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def programs_row(items, n, categories, rscript):
    """Each program over the default method, and in brackets its own R loop over it."""
    design = Design(items, n, categories, 0)
    replicates = min(round(1 / replicate_seconds(design)), 10_000)
    study = {**asdict(design), "workers": 1, "replicates": replicates}
    seconds = {
        name: best_seconds(partial(q3dist.simulate, program=name, **study)) / replicates
        for name in [None, *PROGRAMS]
    }
    row = [f"{items} x {n:,} x {categories}"]
    for name in PROGRAMS:
        row.append(f"{seconds[name] / seconds[None]:.2f}")
        if rscript and name in ("mirt", "tam", "erm"):
            row[-1] += f" ({r_seconds(rscript, (items, n, categories), name) / seconds[name]:,.0f})"
    return row


def shape_row(items, n, categories, rscript, is_brief):
    design, replicates = Design(items, n, categories, 0), 10_000

    def simulating(clock=time.process_time, **changes):
        options = {"targeting": 0, "workers": 1, "replicates": replicates} | changes
        return best_seconds(
            lambda: q3dist.simulate(items=items, n=n, categories=categories, **options), 3, clock
        )

    def analyzing(missing):
        data = simulated_scores(design, missing)
        return best_seconds(lambda: q3dist.analyze(data, workers=1, confirm=False))

    base, in_r = simulating(), r_seconds(rscript, (items, n, categories), "fastest")
    row = [
        f"{items} x {n:,} x {categories}",
        f"{base / replicates * 1e6:.1f} µs",
        f"{in_r * 1e3:.1f} ms",
        f"{in_r * replicates / base:,.0f}",
    ]
    if is_brief:
        return row
    slower = (
        analyzing(0),
        simulating(residuals="standardized"),
        analyzing(0.1),
        simulating(targeting=3),
    )
    long_run = round(1.5 / replicate_seconds(design))
    one, two = (simulating(time.perf_counter, replicates=long_run, workers=x) for x in (1, 2))
    return [*row, *(f"{seconds / base:.2f}" for seconds in slower), f"{one / two:.2f}"]


def process_ratio(data):
    def running(*command):
        run = partial(subprocess.run, command, check=True, capture_output=True)
        return best_seconds(run, 7, time.perf_counter)

    ours = running(sys.executable, "-m", "q3dist", "analyze", data)
    imports = running(sys.executable, "-c", "import numba, pandas, dask")
    print(f"\nThe analyze process: {ours:.2f} s, {ours / imports:.2f} times the bare imports")


def confirmation_ratio():
    """Ten testlets of growing variance: flags of every strength."""
    testlets = [(range(at, 40, 10), x) for at, x in enumerate(np.geomspace(0.1, 3, 10))]
    data = simulated_scores(Design(40, 2000, 4, 0), testlets=testlets)
    once = best_seconds(lambda: q3dist.analyze(data, confirm=False, workers=1), 1)
    start, result = time.process_time(), q3dist.analyze(data, workers=1)
    print(
        f"Confirming {len(result.flagged)} flags in {result.rounds} rounds: "
        f"{(time.process_time() - start) / once:.1f} times one bootstrap in all"
    )


def peak_memory():
    seconds = best_seconds(lambda: q3dist.analyze(simulated_scores(Design(500, 2000, 2, 0))), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"500 items x 2,000 persons, 10,000 replicates: {peak:.2f} GiB at most, {seconds:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript")
    parser.add_argument("--data", default=str(HERE.parent / "examples" / "questionnaire.csv"))
    parser.add_argument("--memory", action="store_true", help="measure peak memory only")
    parser.add_argument("--programs", action="store_true", help="time each program's Q3 only")
    parser.add_argument("--brief", action="store_true", help="time `simulate` and R only")
    arguments = parser.parse_args()
    if arguments.programs:
        print("| Items x persons x categories |", *(f"{name} |" for name in PROGRAMS))
        print("|---|" + "--:|" * len(PROGRAMS))
        for shape in SHAPES:
            print("|", " | ".join(programs_row(*shape, arguments.rscript)), "|", flush=True)
        sys.exit()
    if arguments.memory:
        sys.exit(peak_memory())
    print(
        "| Items x persons x categories | `simulate` | R | R / `simulate` | `analyze` "
        "| Standardized | `analyze`, 10% missing | 3 logits off | Gain from 2 workers |\n|---|"
        + "--:|"
        * 8
    )
    for shape in SHAPES:
        print(
            "|", " | ".join(shape_row(*shape, arguments.rscript, arguments.brief)), "|", flush=True
        )
    if arguments.brief:
        sys.exit()
    process_ratio(arguments.data)
    confirmation_ratio()

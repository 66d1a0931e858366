"""The first run, and the shapes that are hardest to make fast, in processor seconds.

    python benchmarks/corners.py [--beside PYTHON] [--only TEXT ...]

Every case runs in a process of its own. `--beside` runs it under another installation too.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from shapes import simulated_scores

from q3dist.null.design import Design

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# Each program is run twice, and the second time counts: the first loads the compiled parts.
TIMED = """
import time, numpy as np, q3dist
def job(first): {}
job(True); start = time.process_time(); job(False); print(time.process_time() - start)
"""


def simulating(replicates=2_000, **design):
    design = {"targeting": 0, "workers": 1} | design
    return f"q3dist.simulate(**{design}, replicates=19 if first else {replicates})"


def comparing_remedies(name):
    data, run = f"np.load('{name}.npy')", {"replicates": 10_000, "workers": 1}
    return f"q3dist.compare_remedies({data}[:150, :5] if first else {data}, **{run})"


DATA = {
    "complete": (Design(22, 600, 4, 0), 0),
    "gaps": (Design(22, 600, 4, 0), 0.08),
    "long": (Design(60, 1000, 5, 0), 0.05),
    "bank": (Design(2000, 200, 2, 0, 1, 1), 0),
    "fine": (Design(20, 500, 51, 0, 0.5, 0.5, 0.06), 0),
}
CASES = {
    "simulate 12 x 350 x 5": simulating(items=12, n=350, categories=5, threshold_gap=0.6),
    "simulate 12 x 350 x 11": simulating(items=12, n=350, categories=11, threshold_gap=0.6),
    **{
        f"simulate 10 x {n} x {categories}, 1.5 logits off, gap {gap}": simulating(
            4_000, items=10, n=n, categories=categories, targeting=1.5, threshold_gap=gap
        )
        for gap in (0.6, 1)
        for n, categories in ((60, 7), (100, 11))
    },
    "remedies 22 x 600 x 4": comparing_remedies("complete"),
    "remedies 22 x 600 x 4, 8% missing": comparing_remedies("gaps"),
    "conditional ML 60 x 1,000 x 5, 5% missing": (
        "import q3dist.api.remedies, sys; "
        "fit_conditional = sys.modules.get('q3dist.diagnostics.andersen', q3dist.engine.fitting)"
        ".fit_conditional; "
        "scores = np.nan_to_num(np.load('long.npy'), nan=-1).astype(np.int8); "
        "fit_conditional(scores[: 60 if first else None, : 5 if first else None].copy(), "
        "np.full(5 if first else 60, 4))"
    ),
}
# Replicates are added until a run takes some seconds, and its time is scaled to 10,000.
EXTRAPOLATED = """
import time, numpy as np, q3dist
data, run = np.load('fine.npy'), dict(codes=(0, 50), confirm=False, workers=1)
q3dist.analyze(data[:150, :5], replicates=19, **run)
replicates, seconds = 5, 0
while seconds < 3:
    replicates, start = 4 * replicates, time.process_time()
    q3dist.analyze(data, replicates=replicates, **run)
    seconds = time.process_time() - start
print(seconds / replicates * 10_000)
"""
PROGRAMS = {name: TIMED.format(job) for name, job in CASES.items()}
PROGRAMS["analyze 20 x 500 x 51, extrapolated"] = EXTRAPOLATED
WARM_UP = """
import numpy as np, q3dist
q3dist.analyze(np.load('bank.npy')[:, :40], replicates=19)
q3dist.simulate(items=40, n=200, categories=2, targeting=0, replicates=19)
"""
COMMANDS = {
    "analyze --json, 2,000 items": "analyze bank.csv --json --replicates 19 --workers 1",
    "lookup --matrix, 2,000 items": "lookup --matrix q3.csv --n 200 --categories 2 --targeting 0 "
    "--replicates 19 --workers 1",
}


def seconds_of(command, folder, cache=None):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, changes = used(), ONE_THREAD | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    done = subprocess.run(
        command, cwd=folder, env=os.environ | changes, check=True, capture_output=True, text=True
    )
    return used() - before, done.stdout


def seconds_and_gigabytes(python, arguments, folder):
    """Of a whole command, with no stored results, and its kernels compiled."""
    seconds_of([python, "-c", WARM_UP], folder)
    home = {"Q3DIST_HOME": tempfile.mkdtemp(dir=folder)}
    command, environment = [python, "-m", "q3dist", *arguments.split()], ONE_THREAD | home
    child = subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.3g} s, {usage.ru_maxrss / 1e6:.2f} GB |"


def first_runs(python, folder):
    """The imports, then each command in turn from an empty cache."""
    data, testlets = EXAMPLES / "questionnaire.csv", ["--testlets", EXAMPLES / "testlets.csv"]
    importing = [python, "-c", "import numba, pandas, dask"]
    cache = tempfile.mkdtemp(dir=folder)

    def timed(command):
        start = time.perf_counter()
        return seconds_of(command, folder, cache)[0], time.perf_counter() - start

    times = {"the imports": min(timed(importing) for _ in range(3))}
    for name, more in ("analyze", []), ("remedies", []), ("testlets", testlets):
        times[name] = timed([python, "-m", "q3dist", name, data, *more])
    return {
        f"first: {name}{clock}": seconds[at]
        for at, clock in enumerate(["", ", elapsed"])
        for name, seconds in times.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", nargs="*", default=[])
    parser.add_argument("--only", nargs="+", default=[""])
    arguments = parser.parse_args()
    pythons = [sys.executable, *arguments.beside]

    def show(name, times):
        print(f"| {name} |", *(f"{seconds:.3g} s |" for seconds in times), flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for name, (design, missing) in DATA.items():
            scores = simulated_scores(design, missing, pairs=[(0, 1, 1.0), (6, 7, 1.0)])
            np.save(Path(folder, name), scores)
        bank, names = np.load(Path(folder, "bank.npy")), ",".join(f"q{at}" for at in range(2000))
        np.savetxt(Path(folder, "bank.csv"), bank, "%d", ",", header=names, comments="")
        residuals = bank - bank.mean(axis=1, keepdims=True)
        np.savetxt(Path(folder, "q3.csv"), np.corrcoef(residuals.T), "%.4f", ",")
        if any(text in "first" for text in arguments.only):
            runs = [first_runs(python, folder) for python in pythons]
            for name in runs[0]:
                show(name, [run[name] for run in runs])
        for name, program in PROGRAMS.items():
            if any(text in name for text in arguments.only):
                commands = ([python, "-c", program] for python in pythons)
                show(name, [float(seconds_of(command, folder)[1]) for command in commands])
        for name, command in COMMANDS.items():
            if any(text in name for text in arguments.only):
                costs = (seconds_and_gigabytes(python, command, folder) for python in pythons)
                print(f"| {name} |", *costs, flush=True)


if __name__ == "__main__":
    main()

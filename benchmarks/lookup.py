"""Times lookups against a simulation, and the whole command against importing xarray and zarr.

Also a verdict with much left unstated, and the reading of a matrix of 2,000 items.
Run as `python benchmarks/lookup.py`. Times are CPU seconds, the best of several turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

import q3dist
from q3dist.formats.matrix.reader import read_matrix
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver

MIN_SPEED_UP, MAX_START_UP = 1000, 1.5
COMMAND = "-m q3dist lookup --items 20 --n 300 --categories 2 --targeting 0.5"


def requests(count, *, whole):
    """Different requests, all of which the grid serves, so that no cache can help."""
    rng, chosen = np.random.default_rng(0), []
    while len(chosen) < count:
        request = {
            "items": int(rng.integers(5, 40)),
            "n": int(rng.integers(100, 3000)),
            "categories": int(rng.integers(2, 8)),
            "targeting": rng.uniform(-3, 3),
            "alpha": rng.uniform(0.01, 0.1),
        }
        if whole:
            request |= {"person_sd": rng.uniform(0.5, 2.5), "item_spread": rng.uniform(0.5, 2.5)}
        if Resolver().from_grid(Request(**request)):
            chosen.append(request)
    return chosen


def look_up(batch):
    for request in batch:
        q3dist.critical_value(**request)


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def best_seconds(*calls, turns=7):
    times = np.empty((turns, len(calls)))
    for turn, position in np.ndindex(times.shape):
        start = cpu_seconds()
        calls[position]()
        times[turn, position] = cpu_seconds() - start
    return times.min(axis=0)


def first_verdict(**stated):
    """Nothing is stored yet, so it simulates all that it needs."""
    study = {"items": 12, "n": 450, "categories": 8, "targeting": 0.5}  # outside the grid
    with tempfile.TemporaryDirectory() as folder:
        places = {"database": f"sqlite:///{folder}/results.sqlite", "store": folder}
        found = q3dist.critical_value(
            **study, **stated, **places, largest=0.21, mean=-0.08, workers=1
        )
    assert found.verdict == "dependence"


def slow_cases(simulation):
    verdicts = best_seconds(partial(first_verdict, program="rumm"), first_verdict, turns=2)
    for name, seconds in zip(("RUMM", "no program"), verdicts, strict=True):
        print(f"First verdict, {name}: {seconds:.1f} s, {seconds / simulation:.0f} simulations")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/q3.csv"
        residuals = np.random.default_rng(0).normal(size=(2000, 300))
        np.savetxt(path, np.corrcoef(residuals), "%.4f", ",")
        ours, plain = best_seconds(
            partial(read_matrix, path), partial(np.loadtxt, path, delimiter=","), turns=2
        )
    print(f"Reading 2,000 items: {ours:.1f} s, {ours / plain:.0f} times numpy.loadtxt")


def main():
    count = 2000
    simulate = partial(q3dist.simulate, items=20, n=1000, categories=2, targeting=0, workers=1)
    batches = (partial(look_up, requests(count, whole=whole)) for whole in (True, False))
    simulation, *lookups = best_seconds(simulate, *batches)
    print(f"Simulating 20 x 1000 x 2, 10,000 replicates: {simulation * 1e3:.0f} ms")
    speed_ups = simulation / np.array(lookups) * count
    for name, seconds, ratio in zip(
        ("whole design", "with range"), lookups, speed_ups, strict=True
    ):
        print(f"Warm lookup, {name}: {seconds / count * 1e6:.0f} us, {ratio:,.0f} times faster")

    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    command, imports = best_seconds(
        partial(run, [sys.executable, *COMMAND.split()]),
        partial(run, [sys.executable, "-c", "import xarray, zarr"]),
    )
    print(
        f"Whole command: {command:.2f} s, {command / imports:.2f} times importing xarray and zarr"
    )
    slow_cases(simulation)
    return min(speed_ups) < MIN_SPEED_UP or command / imports > MAX_START_UP


if __name__ == "__main__":
    sys.exit(int(main()))

"""Speed of `power`, in processor time as a multiple of one default `simulate` of the same design.

python benchmarks/power.py
"""

import os
import time
from functools import partial

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import q3dist

DESIGNS = [(20, 2, 1.0), (20, 2, 0.5), (20, 2, 0.25), (5, 4, 0.5), (60, 4, 0.5)]


def seconds(call):
    """The least of three calls, as the first may compile."""
    times = []
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main():
    print("| Items x categories | Dependence | N | `simulate` | Power at that N | Solving for N |")
    print("|---|--:|--:|--:|--:|--:|")
    for items, categories, dependence in DESIGNS:
        design = {"items": items, "categories": categories, "targeting": 0, "workers": 1}
        plan = partial(q3dist.power, **design, dependence=dependence)
        n = plan().n
        unit = seconds(partial(q3dist.simulate, **design, n=n))
        given, solved = seconds(partial(plan, n=n)) / unit, seconds(plan) / unit
        print(
            f"| {items} x {categories} | {dependence:g} | {n:,} | {unit:.2f} s | {given:.1f} | "
            f"{solved:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

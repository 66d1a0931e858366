"""The time of `remedies` and `testlets`, in multiples of one `analyze` of the same data.

    python benchmarks/remedies.py [--replicates 10000] [--shapes 2]

The data are simulated, with two dependent pairs, so that `remedies` compares six models. Times are
CPU seconds on one core. The first two rows differ only in their missing answers.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import time

import numpy as np

import q3dist
from q3dist.engine.generators import Planted
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method

# Items, persons, categories, items a testlet, and the share missing or "booklets".
SHAPES = (
    (22, 600, 4, 2, 0),
    (22, 600, 4, 2, 0.08),
    (8, 100, 7, 4, 0),
    (12, 500, 11, 3, 0.03),
    (45, 1500, 2, 5, "booklets"),
    (60, 1000, 5, 4, 0.05),
    (120, 500, 2, 2, 0),
    (12, 10_000, 4, 3, 0.02),
)


def simulated(items: int, persons: int, categories: int, gaps: float | str) -> np.ndarray:
    rng, steps = np.random.default_rng(0), np.linspace(-1, 1, categories - 1) * (categories > 2)
    weights = log_weights_from(rng.uniform(-1, 1, (items, 1)) + steps)
    layout = complete_layout(np.full(items, categories - 1), persons)
    pipeline, variance = Pipeline(layout, Q3Method()), 4 / (categories - 1)
    pairs = [((0, 1), variance), ((4, 5), variance)]
    pipeline.draw_from(Planted(layout, weights, np.zeros(persons), 1.0, testlets=pairs))
    if isinstance(gaps, str):
        missing = np.arange(persons)[:, None] % 3 == np.arange(items) * 3 // items
    else:
        missing = rng.random((persons, items)) < gaps
    return np.where(missing, np.nan, pipeline.draw(new_stream(0, ())))


def seconds(call, *arguments, **keywords) -> float:
    start = time.process_time()
    call(*arguments, workers=1, **keywords)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=10_000)
    parser.add_argument("--shapes", type=int, help="run only the first so many")
    options = parser.parse_args()
    warm_up = simulated(12, 300, 4, 0.05)
    q3dist.compare_remedies(warm_up, replicates=99)
    q3dist.fit_testlets(warm_up, 2, replicates=99)
    print("| Items x persons x categories, gaps | `analyze` | `remedies` | `testlets` |")
    for items, persons, categories, size, gaps in SHAPES[: options.shapes]:
        data = q3dist.read_responses(simulated(items, persons, categories, gaps))
        once = seconds(q3dist.analyze, data, replicates=options.replicates)
        remedies = seconds(q3dist.compare_remedies, data, replicates=options.replicates)
        testlets = seconds(q3dist.fit_testlets, data, size)
        print(
            f"| {items} x {persons:,} x {categories}, {gaps} | {once:.2f} s | {remedies:.2f} s "
            f"({remedies / once:.1f}) | {testlets:.2f} s ({testlets / once:.1f}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""Looks for slow corners: each command on seeded random shapes, against the work that they need.

    python benchmarks/sweep.py [--shapes 200] [--first 0] [--commands NAME ...] [--log FILE]

A row's cost is its processor time over the time that its job should take, as a multiple of the
command's median. The log lets a stopped sweep resume, and holds every measurement.
"""

import argparse
import json
import os
import tempfile
import time
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from shapes import simulated_scores

import q3dist
from q3dist.method import PROGRAMS, Q3Method
from q3dist.null.cost import pattern_seconds, replicate_seconds, shape_seconds
from q3dist.null.design import Design

COMMANDS = ("simulate", "analyze", "testlets", "remedies", "report")
SECONDS_A_RUN = 0.05  # sets the number of replicates
MOST_SECONDS = 0.01  # of one replicate: larger shapes would take the sweep too long
START_UP = 0.02  # seconds that any call may take


@dataclass(frozen=True)
class Shape:
    items: int
    n: int
    categories: int
    targeting: float
    gaps: str
    program: str | None

    @classmethod
    def random(cls, seed):
        rng = np.random.default_rng(seed)
        while True:
            # Mostly the usual sizes, and now and then a vast one.
            ranges = (3, 2_000), (30, 5_000_000)
            items, n = (round(low * (high / low) ** rng.beta(1.5, 5)) for low, high in ranges)
            categories = int(rng.choice([2, 2, 2, 3, 4, 4, 5, 5, 7, 11, 21, 51]))
            thresholds = items * (categories - 1)
            if thresholds <= 4_000 and shape_seconds(n, items, thresholds) < MOST_SECONDS:
                break
        gaps = rng.choice(["none", "none", "scattered", "booklets" if items >= 9 else "none"])
        program = rng.choice([None, None, *PROGRAMS])
        return cls(items, n, categories, round(rng.uniform(0, 3), 1), str(gaps), program)

    @property
    def is_ordinary(self):
        """As in published studies: a person for each threshold, and a test that suits them."""
        enough = self.n >= max(50, self.items * (self.categories - 1))
        return enough and self.categories <= 11 and self.targeting <= 2.5

    def design(self):
        gap = min(1, 4 / (self.categories - 1))
        return Design(self.items, self.n, self.categories, self.targeting, 1, 1.5, gap)

    @property
    def replicates(self):
        return int(np.clip(SECONDS_A_RUN / replicate_seconds(self.design()), 99, 10_000))

    def work(self, command, data):
        """The seconds that the job should take, by the model that the service prices jobs with."""
        if command == "report":
            return 1 + 1e-5 * self.items**2
        patterns = 1 if command == "simulate" else len(np.unique(np.isnan(data), axis=0))
        estimator = Q3Method.of(program=self.program).item_estimator
        each = pattern_seconds(patterns, self.items * (self.categories - 1), estimator)
        return START_UP + (each + replicate_seconds(self.design())) * self.replicates

    def responses(self):
        """With one dependent pair, so that the retests and the repairs have work to do."""
        scores, rng = simulated_scores(self.design(), pairs=[(0, 1, 1.0)]), np.random.default_rng(0)
        if self.gaps == "scattered":
            scores[rng.random(scores.shape) < 0.08] = np.nan
        elif self.gaps == "booklets":
            scores[(np.arange(self.n) % 3)[:, None] == np.arange(self.items) // 3 % 3] = np.nan
        return scores


def measure(shape, commands, folder):
    """Yield each command's processor seconds, and the seconds that its job should take."""
    design, data = shape.design(), shape.responses()
    run = {"program": shape.program, "replicates": shape.replicates, "workers": 1}
    stated = {"codes": (0, shape.categories - 1), **run}
    testlets = [range(at, at + 2) for at in range(0, min(shape.items - 2, 20), 3)]
    results = {}
    calls = {
        "simulate": lambda: q3dist.simulate(**asdict(design), **run),
        "analyze": lambda: q3dist.analyze(data, **stated),
        "testlets": lambda: q3dist.fit_testlets(data, testlets, **stated),
        "remedies": lambda: q3dist.compare_remedies(data, **stated),
        "report": lambda: results["analyze"].save_report(folder / "report.html"),
    }
    for command in commands:
        if command == "report" and "analyze" not in results:
            continue
        start = time.process_time()
        try:
            results[command] = calls[command]()
        except q3dist.InputError as error:
            yield {"command": command, "refused": str(error)[:100]}
            continue
        seconds = time.process_time() - start
        yield {"command": command, "seconds": seconds, "work": shape.work(command, data)}


def print_worst(rows, most=6):
    print("| Command | Shape | Gaps | Program | Ordinary | Seconds | Times the median |")
    print("|---|---|---|---|---|--:|--:|")
    for command in COMMANDS:
        own = [row for row in rows if row["command"] == command and "seconds" in row]
        costs = np.array([row["seconds"] / row["work"] for row in own])
        for at in np.argsort(-costs)[:most]:
            shape = Shape.random(own[at]["seed"])
            print(
                f"| {command} | {shape.items} x {shape.n:,} x {shape.categories}, "
                f"{shape.targeting} off | {shape.gaps} | {shape.program or ''} | "
                f"{'yes' if shape.is_ordinary else ''} | {own[at]['seconds']:.2f} | "
                f"{costs[at] / np.median(costs):.1f} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first shape's seed")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--log", type=Path, default=Path("sweep.jsonl"))
    arguments = parser.parse_args()
    arguments.log.touch()
    rows = [json.loads(line) for line in arguments.log.read_text("utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as folder, arguments.log.open("a", encoding="utf-8") as log:
        # Loads the compiled parts of every method, which is not what is measured here.
        for program in None, *PROGRAMS:
            for categories, gaps in product((2, 4, 11), ("none", "scattered")):
                shape = Shape(6, 200, categories, 0, gaps, program)
                list(measure(shape, [x for x in arguments.commands if x != "report"], Path(folder)))
        done = {row["seed"] for row in rows}
        for seed in set(range(arguments.first, arguments.first + arguments.shapes)) - done:
            for row in measure(Shape.random(seed), arguments.commands, Path(folder)):
                rows.append({"seed": seed, **row})
                print(json.dumps(rows[-1]), file=log, flush=True)
    print_worst(rows)


if __name__ == "__main__":
    main()

"""Simulated studies for the validation scripts, drawn with NumPy and not with the engine."""

import argparse
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.method import Q3Method, Sampling
from q3dist.responses.model import Responses


def normal(mean=0.0, sd=1.0):
    return lambda rng, n: rng.normal(mean, sd, n)


STANDARD_NORMAL = normal()


def skewed(rng, n):
    return rng.gamma(1.5, 1.2, n) - 3.3


def bimodal(rng, n):
    return rng.normal(0, 0.6, n) + rng.choice([-1.8, 1.8], n)


def skips(rng, scores):
    """Whoever scores 0 on the first item skips the last four."""
    return (scores[:, :1] == 0) & (np.arange(scores.shape[1]) >= scores.shape[1] - 4)


def booklets(rng, scores):
    """Three booklets, each without one third of the items."""
    persons, items = scores.shape
    return (np.arange(persons) % 3)[:, None] == np.arange(items) * 3 // items


def at_random(share):
    return lambda rng, scores: rng.random(scores.shape) < share


@dataclass(frozen=True)
class Study:
    """`shared` lists (items, variance) of extra traits; `leading` lists (item, follower, logits).

    A follower is that much easier after a high score on its leader, and harder after a low one.
    Log slopes are normal with `slope_sd`; `graded` is Samejima's model. In the second half of the
    rows, the trait is higher by `impact` and the first items are `easier` by so many logits. With
    `as_before`, that half is a second wave, in which this share of persons repeat their answers.
    """

    name: str
    items: int
    n: int
    categories: int = 2
    trait: Callable = STANDARD_NORMAL
    missing: Callable | None = None
    spread: float = 2.0
    gap: float = 1.0
    shared: tuple = ()
    leading: tuple = ()
    slope_sd: float = 0.0
    graded: bool = False
    guessing: float = 0.0
    easier: tuple = ()
    impact: float = 0.0
    as_before: float | None = None

    def sets(self) -> np.ndarray:
        """Items with the same number are truly dependent."""
        numbers = np.arange(self.items)
        for items in [*(items for items, _ in self.shared), *(pair[:2] for pair in self.leading)]:
            numbers[list(items)] = numbers[items[0]]
        return numbers

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Scores, -1 for missing. The locations are dealt to the items afresh each time."""
        locations = rng.permutation(np.linspace(-self.spread, self.spread, self.items))
        levels, half = self.trait(rng, self.n), self.n // 2
        if self.as_before is not None:
            levels[half:] = 0.8 * levels[:half] + 0.6 * levels[half:]
        levels[half:] += self.impact
        traits = levels[:, None] - locations
        traits[half:, : len(self.easier)] += self.easier
        for items, variance in self.shared:
            traits[:, list(items)] += rng.normal(0, variance**0.5, (self.n, 1))
        slopes = np.exp(
            rng.normal(0, self.slope_sd, self.items) if self.slope_sd else [0] * self.items
        )
        scores = self._respond(rng, traits, slopes)
        for leader, follower, logits in self.leading:
            pull = logits * (2 * scores[:, leader] / (self.categories - 1) - 1)
            scores[:, follower] = self._respond(rng, traits[:, follower] + pull, slopes[follower])
        if self.guessing:
            scores[rng.random(scores.shape) < self.guessing] = 1
        if self.as_before:
            same = np.flatnonzero(rng.random(half) < self.as_before)
            scores[half + same] = scores[same]
        if self.missing:
            scores[self.missing(rng, scores)] = -1
        return scores[(scores >= 0).any(axis=1)]

    def _respond(self, rng, traits, slopes):
        steps = self.gap * (np.arange(self.categories - 1) - (self.categories - 2) / 2)
        logits = np.array([slopes * (traits - step) for step in steps])
        if self.graded:
            at_most = expit(-1.7 * logits)
        else:
            added = np.exp([0 * traits, *logits.cumsum(axis=0)]).cumsum(axis=0)
            at_most = added[:-1] / added[-1]
        return (at_most < rng.random(traits.shape)).sum(axis=0).astype(np.int8)

    def data_sets(self, count: int) -> Iterator[tuple[int, Responses, np.ndarray]]:
        """A seed, the responses without constant items, and which items those are."""
        for seed in range(count):
            scores = self.draw(np.random.default_rng([zlib.crc32(self.name.encode()), seed]))
            varies = scores.max(axis=0) > np.where(scores < 0, 127, scores).min(axis=0)
            scores, kept = np.ascontiguousarray(scores[:, varies]), np.flatnonzero(varies)
            names, tops = tuple(map(str, kept)), scores.max(axis=0).astype(int)
            yield seed, Responses(scores, names, tops, range(len(scores))), kept


def named(numbers):
    """Testlets from one number an item."""
    groups = {str(number): tuple(np.flatnonzero(numbers == number)) for number in set(numbers)}
    return {name: items for name, items in sorted(groups.items()) if len(items) > 1}


def analyzed(responses, testlets, replicates, seed, background=None, program=None, **inference):
    method, sampling = Q3Method.of(program=program), Sampling(replicates, seed)
    options = AnalysisOptions(method, sampling, Inference(**inference))
    return analyze_responses(responses, testlets, options, background=background)


def print_tables(description, tables):
    """The command line. A table is (studies, outcomes of a data set by heading, data sets)."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data-sets", type=int)
    parser.add_argument("--only", nargs="+", default=[""])
    arguments = parser.parse_args()
    studies, outcomes, count = tables[arguments.table]
    chosen = [study for study in studies if any(text in study.name for text in arguments.only)]
    for study in chosen:
        start = time.process_time()
        rows = [outcomes(study, *each) for each in study.data_sets(arguments.data_sets or count)]
        if study is chosen[0]:
            print("| Study (items x persons) |", *(f"{heading} |" for heading in rows[0]))
            print("|---|" + "--:|" * len(rows[0]))
        shares = np.nanmean([list(row.values()) for row in rows], axis=0)
        print(f"| {study.name} |", *(f"{100 * share:.1f} |" for share in shares), flush=True)
        print(f"{time.process_time() - start:.1f} s", file=sys.stderr)

"""Error rates of the item-restscore and Andersen tests on data simulated under the Rasch model.

    python validation/remedies.py [--scale 0.1] [--only TEXT]

Item locations are evenly spaced on [-2, 2], thresholds lie 1 apart, and the trait has SD 1.
"""

import argparse
from dataclasses import dataclass

import numpy as np

from q3dist.engine.fitting import fit_conditional
from q3dist.engine.parameters import category_chances, log_weights_from
from q3dist.explanations.labels import Split
from q3dist.remedies.andersen import andersen_test, median_split
from q3dist.remedies.given_totals import GivenTotals
from q3dist.remedies.restscore import item_restscore_fit

ALPHA = 0.05
DATA_SETS = 1000


@dataclass(frozen=True)
class Study:
    items: int
    categories: int
    persons: int
    targeting: float = 0.0
    missing: float = 0.0
    booklets: bool = False  # three, each without a third of the items
    merged: bool = False  # the two middle items, as their sum

    def __str__(self) -> str:
        extras = {
            f", {self.targeting:g} off target": self.targeting,
            f", {self.missing:.0%} missing": self.missing,
            ", 3 booklets": self.booklets,
            ", one pair merged": self.merged,
        }
        shape = f"{self.items} x {self.categories}, N = {self.persons:,}"
        return shape + "".join(text for text, applies in extras.items() if applies)

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        steps = np.arange(self.categories - 1) - (self.categories - 2) / 2
        log_weights = log_weights_from(np.linspace(-2, 2, self.items)[:, None] + steps)
        chances = category_chances(log_weights, rng.normal(self.targeting, 1, self.persons))
        scores = (chances.cumsum(axis=2)[:, :, :-1] < rng.random((*chances.shape[:2], 1))).sum(2)
        tops = np.full(self.items, self.categories - 1)
        if self.merged:
            middle = self.items // 2
            scores[:, middle - 1] += scores[:, middle]
            tops[middle - 1] *= 2
            scores, tops = np.delete(scores, middle, axis=1), np.delete(tops, middle)
        scores[rng.random(scores.shape) < self.missing] = -1
        if self.booklets:
            scores[np.arange(self.persons)[:, None] % 3 == np.arange(len(tops)) % 3] = -1
        return scores[(scores >= 0).any(axis=1)].astype(np.int8), tops


STUDIES = (
    Study(4, 2, 500),
    Study(10, 2, 200),
    Study(10, 2, 1000),
    Study(10, 2, 300, targeting=2),
    Study(30, 2, 300),
    Study(9, 4, 566),
    Study(9, 4, 566, merged=True),
    Study(9, 4, 150),
    Study(5, 6, 300, targeting=1),
    Study(10, 3, 400, missing=0.15),
    Study(18, 2, 600, booklets=True),
)


def run(study: Study, data_sets: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    items, adjusted, scales = [], [], []
    for _ in range(data_sets):
        scores, tops = study.draw(rng)
        names, fit = [str(item) for item in range(len(tops))], fit_conditional(scores, tops)
        groups = GivenTotals(fit)
        fits = item_restscore_fit(names, scores, groups)
        items.append([item.p_value <= ALPHA for item in fits])
        adjusted.append(any(item.p_adjusted <= ALPHA for item in fits))
        at_random = Split("chance", ("a", "b"), rng.integers(2, size=len(scores)))
        tests = [andersen_test(names, scores, groups, s) for s in (median_split(groups), at_random)]
        scales.append([p <= ALPHA for t in tests for p in (t.p_value, t.all_items.p_value)])
    by_item = 100 * np.mean(items, axis=0)
    cells = [
        str(study),
        f"{by_item.mean():.1f} ({by_item.min():.1f}-{by_item.max():.1f})",
        *(f"{100 * share:.1f}" for share in (np.mean(adjusted), *np.mean(scales, axis=0))),
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1.0, help="share of the data sets to run")
    parser.add_argument("--only", default="", help="run the studies whose name holds this text")
    options = parser.parse_args()
    print(
        "| Items x categories | Item fit (range) | Any item, adjusted "
        "| Andersen, median | all items | Andersen, groups | all items |"
    )
    for seed, study in enumerate(STUDIES):
        if options.only in str(study):
            run(study, max(1, round(DATA_SETS * options.scale)), seed)


if __name__ == "__main__":
    main()

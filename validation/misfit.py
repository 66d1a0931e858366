"""What `analyze` says at a nominal 5% of simulated items that misfit, and how well it sizes d.

    python validation/misfit.py {slopes,groups,waves,programs,sizes} [--data-sets N] [--only TEXT]

Each study prints a Markdown row as it ends, so a run can be resumed with --only.
"""

from dataclasses import dataclass

import numpy as np
from studies import Study, analyzed, at_random, booklets, named, print_tables, skewed, skips

from q3dist.explanations.labels import Background, Split
from q3dist.explanations.size import estimate_dependence
from q3dist.method import PROGRAMS

SLOPES = [
    Study("0.3: 10 x 500, 4 categories", 10, 500, 4, spread=1, slope_sd=0.3),
    Study("0.3: 20 x 2,000", 20, 2000, slope_sd=0.3),
    Study("0.3: 10 x 2,000, 5 categories", 10, 2000, 5, spread=1, slope_sd=0.3),
    Study("0.5: 5 x 1,000, 5 categories", 5, 1000, 5, spread=1, slope_sd=0.5),
    Study("0.5: 5 x 5,000", 5, 5000, spread=1, slope_sd=0.5),
    Study("0.5: 15 x 300", 15, 300, slope_sd=0.5),
    Study("0.5, skewed: 9 x 2,000, 4 categories", 9, 2000, 4, skewed, spread=1, slope_sd=0.5),
    Study(
        "0.5, 20% missing: 10 x 600, 3 categories",
        10,
        600,
        3,
        missing=at_random(0.2),
        spread=1,
        slope_sd=0.5,
    ),
    Study("0.5, booklets: 18 x 1,500", 18, 1500, missing=booklets, slope_sd=0.5),
    Study(
        "0.5, skip pattern: 10 x 1,000, 3 categories",
        10,
        1000,
        3,
        missing=skips,
        spread=1,
        slope_sd=0.5,
    ),
    Study("0.3, guessing 0.2: 20 x 2,000", 20, 2000, slope_sd=0.3, guessing=0.2),
    Study(
        "0.5, graded, skewed: 7 x 1,000, 4 categories",
        7,
        1000,
        4,
        skewed,
        spread=1,
        slope_sd=0.5,
        graded=True,
    ),
    Study(
        "0.3, graded: 8 x 10,000, 5 categories", 8, 10_000, 5, spread=1, slope_sd=0.3, graded=True
    ),
    Study("0.3: 30 x 10,000", 30, 10_000, slope_sd=0.3),
]
GROUPS = [
    Study(
        "Two items 0.8 easier: 10 x 1,000, 4 categories", 10, 1000, 4, spread=1, easier=(0.8, 0.8)
    ),
    Study(
        "Three items 1 easier, trait 0.5 higher, slopes 0.3: 15 x 2,000",
        15,
        2000,
        easier=(1, 1, 1),
        impact=0.5,
        slope_sd=0.3,
    ),
]
WAVES = [
    Study("Half answer as before: 9 x 600, 4 categories", 9, 600, 4, spread=1, as_before=0.5),
    Study("90% answer as before: 15 x 400", 15, 400, as_before=0.9),
    Study("All answer afresh: 10 x 400", 10, 400, as_before=0),
]


@dataclass(frozen=True)
class ProgramStudy(Study):
    program: str | None = None


BY_PROGRAM = [
    ProgramStudy(name, 10, 500, 4, spread=1, slope_sd=0.3, program=name) for name in PROGRAMS
]


@dataclass(frozen=True)
class SizeStudy(Study):
    """The second item depends on the first by `d`, as Marais and Andrich (2008) define it."""

    d: float = 0.0

    def draw(self, rng):
        trait, scores = rng.normal(size=(self.n, 1, 1)), np.zeros((self.n, self.items), np.int8)
        k = np.arange(1, self.categories)
        locations = rng.permutation(np.linspace(-self.spread, self.spread, self.items))
        logits = trait - locations[:, None] - self.gap * (k - k.mean())
        for item in range(self.items):
            moved = self.d * np.where(k <= scores[:, :1], 1, -1) * (item == 1)
            above = np.exp((logits[:, item] + moved).cumsum(axis=1))
            added = np.column_stack([np.ones(self.n), above]).cumsum(axis=1)
            scores[:, item] = (added < added[:, -1:] * rng.random((self.n, 1))).sum(axis=1)
        if self.missing:
            scores[self.missing(rng, scores)] = -1
        return scores[(scores >= 0).any(axis=1)]


SIZES = [
    SizeStudy("d = 0.5: 20 x 300", 20, 300, spread=1, d=0.5),
    SizeStudy("d = 1: 10 x 1,000", 10, 1000, d=1),
    SizeStudy("d = 2: 6 x 2,000", 6, 2000, spread=1, d=2),
    SizeStudy("d = 0.5: 10 x 500, 4 categories", 10, 500, 4, spread=1, d=0.5),
    SizeStudy("d = 1: 5 x 2,000, 5 categories", 5, 2000, 5, spread=1, d=1),
    SizeStudy(
        "d = 1, 20% missing: 12 x 600, 3 categories",
        12,
        600,
        3,
        missing=at_random(0.2),
        spread=1,
        d=1,
    ),
]


def false_alarms(study, seed, responses, kept):
    halves, within = np.divmod(np.arange(len(responses.scores)), study.n // 2)
    background = Background(
        group=Split("group", ("a", "b"), halves) if study.easier else None,
        person=None if study.as_before is None else Split("id", (), within),
    )
    replicates = 199 if study.n < 5000 else 99
    testlets, program = named(kept // 3), getattr(study, "program", None)
    result = analyzed(responses, testlets, replicates, seed, background, program)
    plain = (
        analyzed(responses, testlets, replicates, seed, confirm=False)
        if background.person
        else result
    )
    return {
        "Any flag, Rasch null": (plain.pairs.columns["p_adjusted"] <= result.alpha).any(),
        "Any flag": bool(result.flagged),
        "Cluster, Rasch null": plain.clusters.p_value <= result.alpha,
        "Cluster": result.clusters.flagged,
        "Eigenvalue, Rasch null": plain.dimension.test.p_value <= result.alpha,
        "Eigenvalue": result.dimension.test.significant,
    }


def coverage(study, seed, responses, kept):
    d, low, high = estimate_dependence(responses.scores, responses.max_scores, kept[:2], kept > 1)
    return {"Covered": low <= study.d <= high, "Mean estimate, % of d": d / study.d}


if __name__ == "__main__":
    tables = {"slopes": SLOPES, "groups": GROUPS, "waves": WAVES, "programs": BY_PROGRAM}
    print_tables(
        __doc__,
        {name: (studies, false_alarms, 1000) for name, studies in tables.items()}
        | {"sizes": (SIZES, coverage, 1000)},
    )

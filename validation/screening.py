"""How often the reader scores a non-item or a missing code quietly, and stops a clean file.

Run as `python validation/screening.py`; `--share 0.1` runs a tenth. All files are simulated. The
script uses public names only, so the Python of an earlier release reads the very same files.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from q3dist import InputError, read_responses

SIZES = {"clean": 2_780, "planted": 2_932, "adjacent": 600}
PERSONS = (20, 30, 40, 50, 100, 200, 300, 1_000)
NAMINGS = ("numbered", "subscales", "words", "no header")
TOPICS = """sleep mood energy appetite worry pain walking stairs dressing bathing memory focus
    temper guilt hope fear rest chores friends leisure""".split()  # noqa: SIM905


def simulated_items(rng):
    """Partial credit responses with unequal slopes, often off target, sometimes with gaps."""
    n, size = rng.choice(PERSONS), rng.choice([5, 10, 20])
    top = rng.choice([1, 2, 3, 4, 6, 10, 0])
    tops = [top] * size if top else rng.choice([1, 1, 2, 3], size)
    trait = rng.normal(rng.choice([0, 0, 1, -2, 3]), 1.2, size=(n, 1))
    columns = []
    for location, top in zip(rng.permutation(np.linspace(-1.5, 1.5, size)), tops, strict=True):
        steps = location + (np.arange(top) - (top - 1) / 2) * min(1, 3 / top)
        logits = rng.lognormal(0, 0.2) * (trait * np.arange(top + 1) - np.cumsum([0, *steps]))
        columns.append((logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    codes = np.column_stack(columns) + float(rng.integers(2))
    codes[rng.random(codes.shape) < rng.choice([0, 0, 0.03])] = np.nan
    return codes


def item_names(naming, size):
    if naming == "words":
        return TOPICS[:size]
    if naming == "subscales":
        return [f"{'ABCD'[item // 5]}{item % 5 + 1}" for item in range(size)]
    return [f"{'q' if naming == 'numbered' else 'V'}{item + 1}" for item in range(size)]


NON_ITEMS = {
    "0/1": lambda rng, x: rng.random(len(x)) < rng.uniform(0.25, 0.75),
    "1/2": lambda rng, x: 1 + (rng.random(len(x)) < rng.uniform(0.25, 0.75)),
    "age": lambda rng, x: rng.integers(18, 80, len(x)),
    "school age": lambda rng, x: rng.integers(13, 16, len(x)),
    "total": lambda rng, x: np.nansum(x, axis=1),
    "mean": lambda rng, x: np.nanmean(x, axis=1).round(2),
    "weight": lambda rng, x: rng.lognormal(0, 0.3, len(x)).round(3),
    "year": lambda rng, x: rng.integers(2019, 2024, len(x)),
    "school": lambda rng, x: rng.integers(1, 31, len(x)),
}
MISSING_CODES = (9, 99, -9, -1, 999)


def simulated_file(study, number):
    """A frame, its naming, what was planted, and the name of the planted column, if any."""
    rng = np.random.default_rng([list(SIZES).index(study), number])
    while True:
        codes, naming = simulated_items(rng), NAMINGS[number % len(NAMINGS)]
        low, high = np.nanmin(codes), np.nanmax(codes)
        is_usable = (np.nanmax(codes, axis=0) > np.nanmin(codes, axis=0)).sum() >= 3
        if is_usable and (study != "adjacent" or high - low > 1):
            break
    frame = pd.DataFrame(codes, columns=item_names(naming, codes.shape[1]))
    if study == "clean":
        return frame, naming, "nothing", None
    kinds = [*NON_ITEMS, *(code for code in MISSING_CODES if not low <= code <= high + 1)]
    kind = kinds[rng.integers(len(kinds))]
    if study == "adjacent":
        kind = low - 1 if low == 1 and rng.random() < 0.7 else high + 1
    if kind not in NON_ITEMS:
        holes = rng.random(frame.shape) < rng.choice([0.02, 0.05, 0.1])
        holes[0, 0] = True
        return frame.mask(holes, kind), naming, "next code" if study == "adjacent" else kind, None
    place = rng.choice([0, frame.shape[1], rng.integers(frame.shape[1])])
    name = "extra" if naming == "words" else str(rng.choice(["k", "extra", "x1"]))
    frame.insert(place, name, NON_ITEMS[kind](rng, codes).astype(float))
    return frame, naming, kind, f"V{place + 1}" if naming == "no header" else name


def outcome(path, study, column):
    try:
        found = read_responses(path)
    except InputError:
        return "stopped"
    if study == "clean":
        return "warned" if found.warnings else "read"
    if column and column not in found.items:
        return "left out"
    is_named = column and re.search(rf"\b{column}\b", " ".join(found.warnings))
    return "warned" if is_named else "scored quietly"


def main(share, folder):
    for study, size in SIZES.items():
        outcomes, failures = Counter(), [Counter(), Counter(), Counter()]
        for number in range(round(size * share)):
            frame, naming, kind, column = simulated_file(study, number)
            path = folder / "data.csv"
            frame.to_csv(path, index=False, header=naming != "no header", float_format="%g")
            outcomes[found := outcome(path, study, column)] += 1
            if found == ("stopped" if study == "clean" else "scored quietly"):
                for counts, key in zip(failures, (kind, naming, len(frame)), strict=True):
                    counts[key] += 1
        print(f"{study}: {outcomes.total()} files, {dict(outcomes.most_common())}")
        for by, counts in zip(("kind", "naming", "persons"), failures, strict=True):
            print(f"  failures by {by}: {dict(counts.most_common())}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().share, Path(scratch))

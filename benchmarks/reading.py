"""Times the reader against pandas' own reader for each format, and its growth with the rows.

Run as `python benchmarks/reading.py [CASE ...]`. The data are simulated. Times are CPU seconds,
the best of three.
"""

import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from q3dist import read_responses

ROWS, ITEMS, TURNS = 300_000, 36, 3
MAX_TIMES_PANDAS, MAX_GROWTH = 4, 12
LABELS = ["Never", "Sometimes", "Often", "Always"]


def simulated(rows, items=ITEMS):
    """Codes 0-3."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(rows, 1)) + rng.logistic(size=(rows, items))
    codes = np.digitize(latent - np.linspace(-1, 1, items), [-1.5, 0, 1.5]).astype(np.int8)
    return pd.DataFrame(codes, columns=[f"q{item + 1}" for item in range(items)])


def with_id(frame):
    ids = [f"P{row:06}" for row in range(len(frame))]
    return frame.set_axis(ids).rename_axis("id").reset_index()


def in_words(frame, words):
    return frame.apply(lambda codes: pd.Categorical.from_codes(codes, words))


def with_gaps(frame):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)


def item_bank(frame):
    """A fifteenth of the persons, who each meet 60 of 600 items."""
    bank = simulated(len(frame) // 15, 600).astype("Int8")
    starts = np.random.default_rng(1).integers(600, size=(len(bank), 1))
    return bank.mask((np.arange(600) - starts) % 600 >= 60)


def as_csv(change, **options):
    def write(frame, path):
        change(frame).to_csv(path, index=False)
        return options, partial(pd.read_csv, path)

    return write


def as_fixed_width(head="", step=1, **options):
    """With `step` 2, the answers have spaces between them, and a tenth are blank."""

    def write(frame, path):
        characters = np.full((len(frame), ITEMS * step), ord(" "), dtype=np.uint8)
        codes = frame if step == 1 else with_gaps(frame).fillna(ord(" ") - ord("0"))
        characters[:, ::step] = codes + ord("0")
        lines = (f"P{row:06} {x.tobytes().decode()}\n" for row, x in enumerate(characters))
        path.write_text(head + "".join(lines), encoding="utf-8")
        widths, skipped = [8, *[step] * ITEMS], head.count("\n")
        return options, partial(pd.read_fwf, path, widths=widths, header=None, skiprows=skipped)

    return write


def as_long(frame):
    return frame.rename_axis(index="id", columns="item").stack().reset_index(name="resp")


CASES = {
    "csv": as_csv(lambda frame: frame),
    "text-id": as_csv(with_id),
    "gaps": as_csv(with_gaps),
    "bank": as_csv(item_bank),
    "key": as_csv(partial(in_words, words=list("ABCD")), key="D" * ITEMS),
    "labels": as_csv(partial(in_words, words=LABELS), labels=LABELS),
    "coded-labels": as_csv(partial(in_words, words=[f"{x} ({n})" for n, x in enumerate(LABELS)])),
    "rescore": as_csv(lambda frame: frame, rescore="0,1,1,2"),
    "long": as_csv(as_long, long="id,item,resp"),
    "fixed-width": as_fixed_width(positions=f"id=1-7,9-{8 + ITEMS}"),
    "aligned": as_fixed_width(step=2),
    "winsteps": as_fixed_width(f"NI={ITEMS}\nITEM1=9\nCODES=0123\n&END\nEND NAMES\n"),
}


def seconds(*calls):
    """Each call's best time. Taking turns spreads any noise evenly."""
    times = np.empty((TURNS, len(calls)))
    for turn, position in np.ndindex(times.shape):
        start = time.process_time()
        calls[position]()
        times[turn, position] = time.process_time() - start
    return times.min(axis=0)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(names, folder):
    frame, met = simulated(ROWS), True
    for name in names or CASES:
        options, by_pandas = CASES[name](frame, folder / "all")
        CASES[name](frame[: ROWS // 10], folder / "tenth")
        whole, tenth = (partial(read_responses, folder / x, **options) for x in ("all", "tenth"))
        ours, theirs, small = seconds(whole, by_pandas, tenth)
        memory = peak_bytes(whole) / peak_bytes(tenth)
        print(
            f"{name:13} {ours:.2f} s, {ours / theirs:.2f} times pandas; ten times the rows take "
            f"{ours / small:.1f} times the time and {memory:.1f} times the memory",
            flush=True,
        )
        met &= ours <= MAX_TIMES_PANDAS * theirs and max(ours / small, memory) <= MAX_GROWTH
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(sys.argv[1:], Path(scratch)) else "A target was missed.")

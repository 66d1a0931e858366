"""The CPU time of a default `analyze`, to compare between two installations in one sitting.

python benchmarks/analysis.py FILE...     # in a warm process, with the verdict worded
python benchmarks/analysis.py --bank      # the command with --json, on 2,000 simulated items
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import q3dist


def warm_seconds(path):
    def once():
        start = time.process_time()
        q3dist.analyze(path, workers=1).table("about")
        return time.process_time() - start

    return min(once(), once())


def bank():
    """CPU seconds and peak gigabytes, for 200 persons and 19 replicates."""
    rng = np.random.default_rng(0)
    scores = rng.logistic(size=(200, 2000)) < rng.normal(size=(200, 1)) - np.linspace(-1, 1, 2000)
    with tempfile.TemporaryDirectory() as folder:
        path, header = Path(folder, "bank.csv"), ",".join(f"q{at}" for at in range(2000))
        np.savetxt(path, scores, "%d", ",", header=header, comments="")
        arguments = ["analyze", path, "--json", "--replicates", "19", "--workers", "1"]
        child = subprocess.Popen(
            [sys.executable, "-m", "q3dist", *arguments], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


if __name__ == "__main__":
    if sys.argv[1:] == ["--bank"]:
        print("{:.1f} s, {:.2f} GB".format(*bank()))
    else:
        for file in sys.argv[1:]:
            print(f"{warm_seconds(file):.3f} s  {file}", flush=True)

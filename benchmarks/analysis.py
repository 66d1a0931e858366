"""The CPU time of a default `analyze`, to compare between two installations in one sitting.

python benchmarks/analysis.py FILE...     # in a warm process, with the verdict worded
"""

import sys
import time

import q3dist


def warm_seconds(path):
    def once():
        start = time.process_time()
        q3dist.analyze(path, workers=1).table("about")
        return time.process_time() - start

    return min(once(), once())


if __name__ == "__main__":
    for file in sys.argv[1:]:
        print(f"{warm_seconds(file):.3f} s  {file}", flush=True)

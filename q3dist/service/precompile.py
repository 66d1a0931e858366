"""Fills the cache of compiled kernels, in a process of its own, while a new server waits."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

NICENESS = 10  # requests come first


@contextmanager
def in_background() -> Iterator[None]:
    quiet = subprocess.DEVNULL  # whatever fails here will fail, and be reported, in a request
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()


def _use_every_kernel() -> None:
    """The likeliest calls first."""
    import numpy as np

    import q3dist
    from q3dist.method import PROGRAMS

    random = np.random.default_rng(0)
    traits = random.normal(size=(200, 1)) + random.logistic(size=(200, 8))
    polytomous = np.digitize(traits, [-1, 1]).astype(float)
    polytomous[:100, 1] = polytomous[:100, 0]
    with_gaps = np.where(random.random(traits.shape) < 0.05, np.nan, polytomous)
    for program in None, *PROGRAMS:
        options = {"program": program, "replicates": 99, "workers": 1}
        for categories in 2, 3:
            q3dist.simulate(items=8, n=200, categories=categories, targeting=0, **options)
        for responses in polytomous, np.minimum(polytomous, 1), with_gaps:
            q3dist.analyze(responses, **options)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(NICENESS)
    logging.disable()
    _use_every_kernel()

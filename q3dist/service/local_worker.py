"""What the local cluster's worker process runs as it starts."""

import signal
from importlib import import_module


def dask_setup(worker: object) -> None:
    # Ctrl+C reaches every process of the terminal, but the server stops its worker in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in "q3dist.execution.worker", "q3dist.null.bootstrap":
        import_module(module)  # numba takes a second, which the first job is spared

"""The one place that sets numba's options and its cache."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar, cast

import numba

from q3dist.engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered so that they vectorize. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz"}
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _compile(function: Function, *, stored: bool, **options: object) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if stored and not numba.config.DISABLE_JIT:
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """Compile a `kernel` that allocates nothing, and so needs no reference counting."""
    return _compile(function, stored=True, _nrt=False, no_cfunc_wrapper=True)


def bare_step(function: Function) -> Function:
    """Compile a function that allocates nothing and that only kernels call."""
    return _compile(function, stored=False, _nrt=False, **_NO_WRAPPERS)


def inline_step(function: Function) -> Function:
    """Compile a `bare_step` into its callers, where constant arguments unroll its loops."""
    return _compile(function, stored=False, _nrt=False, forceinline=True, **_NO_WRAPPERS)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    return _compile(function, stored=True)


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _compile(function, stored=False, **_NO_WRAPPERS)


def summing_step(function: Function) -> Function:
    """Compile a `step` whose floating-point sums may be reordered."""
    return _compile(function, stored=False, fastmath=_REORDER, **_NO_WRAPPERS)


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: object) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            logging.getLogger("q3dist").warning(
                "Compiling q3dist's kernels for this computer. This takes up to a minute; later "
                "runs reuse them."
            )

    def on_end(self, event: object) -> None:
        pass


def announce_compiling() -> AbstractContextManager[object]:
    """Within this, the process's first kernel that misses the cache says so on stderr."""
    listening: AbstractContextManager[object] = numba.core.event.install_listener(
        "numba:compile", _Announcer()
    )
    return listening

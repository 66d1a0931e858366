"""The one place that sets numba's options."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import codegen, compiler

from q3dist.engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered so that they vectorize. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz"}
_BARE = {"_nrt": False, "no_rewrites": True}  # nothing to count references to, or to fuse


class _StepLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel, and is optimized there.

    Numba would also optimize it, and make machine code of it, once for each level of calls.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _StepCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _StepLibrary(target.codegen(), "step"), *rest)


def kernel(function: Function, **options: object) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = decorate(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """Compile a `kernel` that allocates nothing, which takes half as long."""
    return kernel(function, **_BARE)


def step(function: Function, **options: object) -> Function:
    """Compile a function that only compiled code calls."""
    wrapperless = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    decorate = numba.njit(
        error_model="numpy", pipeline_class=_StepCompiler, **wrapperless, **options
    )
    return cast(Function, decorate(function))


def summing_step(function: Function) -> Function:
    """Compile a `step` whose floating-point sums may be reordered."""
    return step(function, fastmath=_REORDER)


def bare_step(function: Function) -> Function:
    """Compile a `step` that allocates nothing, and so needs no reference counting."""
    return step(function, **_BARE)


def inline_step(function: Function) -> Function:
    """Compile a `bare_step` into its callers, where constant arguments unroll its loops."""
    return step(function, forceinline=True, **_BARE)


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: object) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            logging.getLogger("q3dist").warning(
                "Compiling q3dist's kernels for this computer. This takes some seconds; later "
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

"""The one place that sets numba's options."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import copy
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler

from q3dist.engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered so that they vectorize. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz"}
BARE = {"_nrt": False, "no_rewrites": True}  # nothing to count references to, or to fuse
_NEEDLESS_WHEN_BARE = "InlineClosureLikes", "IRLegalization"  # the second marks what to release


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Optimizes code once, when it is whole. Numba would do so three times."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options()
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        # These loops are short, so unrolling only multiplies the code to compile.
        tuning.loop_unrolling = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _StepLibrary(_Library):
    """Code that is only ever linked into a kernel, and is optimized there."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # so it is dropped once it is inlined


@cache
def _remembering(typing: Any) -> Any:
    """Numba tries dozens of templates for every operator in a function, and several times over."""
    known: dict[object, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, *arguments, *dict(keywords).items()
        if key not in known:
            known[key] = typing.resolve_function_type(function, arguments, keywords)
        return known[key]

    quick = copy(typing)
    quick.resolve_function_type = resolve
    return quick


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's compiler, without the work that these kernels do not need."""

    library_type = _Library

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = self.library_type(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(_remembering(typing), target, library, *rest)

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for each in pipelines if not self.state.flags.nrt else ():
            each.passes = [x for x in each.passes if x[0].__name__ not in _NEEDLESS_WHEN_BARE]
        return pipelines


class _StepCompiler(Compiler):
    library_type = _StepLibrary


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that allocates, and cache it on disk."""
    decorate = numba.njit(
        nogil=True, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=Compiler
    )
    compiled = decorate(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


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
    return step(function, **BARE)


def inline_step(function: Function) -> Function:
    """Compile a `bare_step` into its callers, where constant arguments simplify its loops."""
    return step(function, forceinline=True, **BARE)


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

"""Compiled parts that are put together at run time.

A part is a function `(number, *buffers) -> float` that allocates nothing. `bind` gives it its
buffers and returns a `Call`, which Python runs as `bound(number)` and another part as
`call(bound, number)`. So each part is compiled once, when first used, and no combination of parts
needs compiling.
"""

import ctypes
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock

from q3dist.engine.compiling import BARE, Compiler, announce_compiling, inline_step
from q3dist.engine.frames import WORD, numba_type, pack, unpack
from q3dist.engine.kernel_cache import KernelCache
from q3dist.engine.lanes import address, primitive

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


class Call(int):
    """The address of a frame: a part's machine code, then its buffers. It keeps them alive."""

    held: object
    entry: Callable[[int, int], float]

    def __call__(self, number: int = 0) -> float:
        """Run the part. Other threads go on meanwhile."""
        return self.entry(self, number)


NOTHING = Call(0)  # stands where a part is optional


@primitive
def call(_: Any, bound: Any, number: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entry = ir.FunctionType(ir.DoubleType(), [WORD, WORD]).as_pointer()
        code = builder.load(builder.inttoptr(values[0], WORD.as_pointer()))
        return builder.call(builder.inttoptr(code, entry), values)

    return types.float64(types.int64, types.int64), lower


@primitive
def _float_or_zero(_: Any, value: Any) -> Any:
    """From Python 3.12 on, numba cannot type `0.0 if value is None else value`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if value == types.none:
            return ir.DoubleType()(0)
        return context.cast(builder, values[0], value, types.float64)

    return types.float64(value), lower


class Part:
    """Decorates a function. Its buffers are numbers, calls, C-ordered arrays and tuples of them."""

    def __init__(self, function: Callable[..., float | None]) -> None:
        self._function, self._step = function, inline_step(function)
        self._compiled: dict[object, tuple[Any, Any]] = {}

    def bind(self, *buffers: object) -> Call:
        words = [0]
        kinds = pack(buffers, words)
        if kinds not in self._compiled:
            self._compile(kinds)
        compiled, entry = self._compiled[kinds]
        words[0] = compiled.address
        frame = np.array(words, np.int64)
        bound = Call(address(frame))
        bound.held, bound.entry = (frame, buffers), entry
        return bound

    def _compile(self, kinds: Any) -> None:
        step, kind = self._step, numba_type(kinds)

        @primitive
        def buffers(_: Any, frame: Any) -> Any:
            def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                start = builder.inttoptr(values[0], WORD.as_pointer())
                return unpack(context, builder, kind, builder.gep(start, [WORD(1)]))

            return kind(frame), lower

        def entry(frame: int, number: int) -> float:
            result: float = _float_or_zero(step(number, *buffers(frame)))
            return result

        # Machine code is found by name, also when it comes from the cache.
        name = f"{self._function.__module__}.{self._function.__name__} {kind}"
        entry.__qualname__ = f"part_{hashlib.sha256(name.encode()).hexdigest()[:16]}"
        signature = (types.int64, types.int64), types.float64
        compiled: Any = CFunc(entry, signature, {}, {**BARE, "error_model": "numpy"}, Compiler)
        compiled._cache = KernelCache(self._function, variant=entry.__qualname__)
        with global_compiler_lock, announce_compiling():
            if kinds not in self._compiled:  # another thread may have been first
                compiled.compile()
                self._compiled[kinds] = compiled, _ENTRY(compiled.address)

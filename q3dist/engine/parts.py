"""Compiled parts that are put together at run time.

A part is a function `(number, *buffers) -> float` that allocates nothing. `bind` gives it its
buffers and returns a `Call`, which Python runs as `bound(number)` and another part as
`call(bound, number)`. So each part is compiled once, when first used, and no combination of parts
needs compiling.
"""

import ctypes
import hashlib
import struct
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock

from q3dist.engine.compiling import announce_compiling, inline_step
from q3dist.engine.kernel_cache import KernelCache
from q3dist.engine.lanes import primitive

_WORD = ir.IntType(64)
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
        entry = ir.FunctionType(ir.DoubleType(), [_WORD, _WORD]).as_pointer()
        address = builder.load(builder.inttoptr(values[0], _WORD.as_pointer()))
        return builder.call(builder.inttoptr(address, entry), values)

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
        kinds = _pack(buffers, words)
        if kinds not in self._compiled:
            self._compile(kinds)
        compiled, entry = self._compiled[kinds]
        words[0] = compiled.address
        frame = np.array(words, np.int64)
        bound = Call(frame.__array_interface__["data"][0])
        bound.held, bound.entry = (frame, buffers), entry
        return bound

    def _compile(self, kinds: Any) -> None:
        step, kind = self._step, _numba_type(kinds)

        @primitive
        def buffers(_: Any, frame: Any) -> Any:
            def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                start = builder.inttoptr(values[0], _WORD.as_pointer())
                words = (builder.load(builder.gep(start, [_WORD(at)])) for at in count(1))
                return _unpack(context, builder, kind, words)

            return kind(frame), lower

        def entry(frame: int, number: int) -> float:
            result: float = _float_or_zero(step(number, *buffers(frame)))
            return result

        # Machine code is found by name, also when it comes from the cache.
        name = f"{self._function.__module__}.{self._function.__name__} {kind}"
        entry.__qualname__ = f"part_{hashlib.sha256(name.encode()).hexdigest()[:16]}"
        signature = (types.int64, types.int64), types.float64
        compiled: Any = CFunc(entry, signature, {}, {"_nrt": False, "error_model": "numpy"})
        compiled._cache = KernelCache(self._function, variant=entry.__qualname__)
        with global_compiler_lock, announce_compiling():
            if kinds not in self._compiled:  # another thread may have been first
                compiled.compile()
                self._compiled[kinds] = compiled, _ENTRY(compiled.address)


def _pack(value: Any, words: list[int]) -> Any:
    """Append the value's 64-bit words, and return a description of its type."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        words += value.__array_interface__["data"][0], *value.shape
        return np.ndarray, value.dtype, value.ndim
    if isinstance(value, tuple):
        return type(value), *[_pack(each, words) for each in value]
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return types.float64
    words.append(int(value))
    return types.boolean if isinstance(value, bool) else types.int64


def _numba_type(kind: Any) -> Any:
    if not isinstance(kind, tuple):
        return kind
    if kind[0] is np.ndarray:
        return types.Array(from_dtype(kind[1]), kind[2], "C")
    return types.BaseTuple.from_types([_numba_type(each) for each in kind[1:]], kind[0])


def _unpack(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """The inverse of `_pack`, in compiled code."""
    if isinstance(kind, types.BaseTuple):
        members = [_unpack(context, builder, each, words) for each in kind]
        return context.make_tuple(builder, kind, members)
    if not isinstance(kind, types.Array):
        if kind == types.float64:
            return builder.bitcast(next(words), ir.DoubleType())
        return context.cast(builder, next(words), types.int64, kind)
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(next(words), array.data.type)
    shape = [next(words) for _ in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()

"""Short vectors for numba: a value that holds several numbers, with arithmetic on all at once.

Kernels written with these vectorize whatever the optimizer thinks, and add in one fixed order.
LLVM maps them to the processor's own registers. A scalar operand is given to every lane.

This sums the positive numbers in an array whose length is a multiple of 8::

    added = filled(load8(values, 0), 0)  # eight zeros, in the array's type
    for at in range(0, len(values), 8):
        some = load8(values, at)  # values[at : at + 8]
        added += where(some > 0, some, 0)
    return total(added)

- `pick`, `load4` to `load64` and `store` check no bounds. Size arrays with `padded`.
- Arithmetic and comparisons work lane by lane, in the element type of the first vector operand.
  Branch with `where`, or ask about a comparison with `bits` or `count_true`.
- `total` and `highest` reduce to one number. `elementary.py` has `exp` and `log`.
- None of this runs in plain Python. Call it from a function that `compiling.py` or `parts.py`
  decorates.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, registry
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Lanes: TypeAlias = Any  # exists only in compiled code
Emitter: TypeAlias = Callable[..., Any]


# Whether one register holds sixteen single-precision numbers. No result may depend on it.
WIDE_REGISTERS = "+avx512f" in registry.cpu_target.target_context.codegen().magic_tuple()[2]


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


def _model(manager: Any, lanes: LanesType) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, lanes.count))


register_model(LanesType)(_model)


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Define a compiled-only function. `typer` returns its signature and its code emitter."""
    defined: Callable[..., Any] = intrinsic(typer)
    return defined


@primitive
def constant(_: Any, number: Any) -> Any:
    """An integer that only the optimizer knows. Given a literal, numba would compile anew."""
    return types.int64(types.int64), lambda context, builder, _, values: values[0]


def padded(size: int, multiple: int) -> int:
    """`size`, rounded up so that whole vectors cover it."""
    return -(-size // multiple) * multiple


def address(array: NDArray[Any]) -> int:
    """Where a C-ordered array starts. Through the buffer is three times as quick, if it has one."""
    if array.size and array.flags.writeable:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type, unused-ignore]
    return array.ctypes.data


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -address(raw) % 64
    return np.ndarray(shape, dtype, raw, start)


def call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call an LLVM intrinsic that is overloaded on its last vector operand."""
    vector = [value.type for value in operands if isinstance(value.type, ir.VectorType)][-1]
    signature = ir.FunctionType(result, [value.type for value in operands])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), operands
    )


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(first, second, mask)


def _as_lanes(context: Any, builder: Any, value: Any, source: Any, target: LanesType) -> Any:
    """Broadcast a scalar, or convert lanes to another element type."""
    wanted = context.get_value_type(target)
    if not isinstance(source, LanesType):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(wanted(None), scalar, ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * target.count)
    old, new = source.dtype, target.dtype
    if value.type == wanted:
        return value
    if isinstance(old, types.Float):
        resize = builder.fpext if new.bitwidth > old.bitwidth else builder.fptrunc
        return (resize if isinstance(new, types.Float) else builder.fptosi)(value, wanted)
    signed = getattr(old, "signed", False)
    if isinstance(new, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, wanted)
    widen = builder.sext if signed else builder.zext
    return (widen if new.bitwidth > value.type.element.width else builder.trunc)(value, wanted)


def _first_lanes(*operands: Any) -> Any:
    return next((operand for operand in operands if isinstance(operand, LanesType)), None)


def _define_operator(function: Any, emit: Emitter, *, compares: bool = False) -> None:
    def result_type(left: Any, right: Any) -> Any:
        lanes = _first_lanes(left, right)
        return LanesType(types.boolean, lanes.count) if lanes and compares else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _first_lanes(*signature.args)
        left, right = (
            _as_lanes(context, builder, value, source, lanes)
            for value, source in zip(values, signature.args, strict=True)
        )
        return emit(builder, lanes.dtype, left, right)

    type_callable(function)(lambda context: result_type)
    for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *pair)(lower)


def _arithmetic(name: str) -> Emitter:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, f"f{name}")(left, right, flags=["contract"])
        return getattr(builder, name)(left, right)

    return emit


def _comparison(symbol: str) -> Emitter:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    return emit


def _choice(symbol: str) -> Emitter:
    """The left operand where the comparison holds. So a NaN on the left gives the right one."""
    compare = _comparison(symbol)
    return lambda builder, dtype, left, right: builder.select(
        compare(builder, dtype, left, right), left, right
    )


_INSTRUCTIONS = {
    "add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "and": "and_", "or": "or_",
    "xor": "xor", "lshift": "shl", "rshift": "lshr",
}  # fmt: skip
for _name, _instruction in _INSTRUCTIONS.items():
    for _form in f"__{_name}__", f"__i{_name}__":
        _define_operator(getattr(operator, _form), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), _comparison(_symbol), compares=True)


def _binary(emit: Emitter) -> Callable[..., Any]:
    def typer(_: Any, left: Any, right: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            other = _as_lanes(context, builder, values[1], right, left)
            return emit(builder, left.dtype, values[0], other)

        return left(left, right), lower

    return primitive(typer)


maximum = _binary(_choice(">"))
minimum = _binary(_choice("<"))
filled = _binary(lambda builder, dtype, like, value: value)  # `value`, in the type of `like`


def _interleaving(half: int) -> Emitter:
    order = [8 * half + lane + side for lane in range(8) for side in (0, 16)]
    return lambda builder, dtype, left, right: _shuffle(builder, left, right, order)


interleave_low, interleave_high = (_binary(_interleaving(half)) for half in (0, 1))  # of 16 lanes


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: Any) -> Any:
    """The address of array[index], for an integer or a tuple of them. Bounds are not checked."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        parts = [(values[1], index_type)]
    assert len(parts) == array_type.ndim and array_type.layout == "C"
    indices = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    array = context.make_array(array_type)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _loader(count: int) -> Callable[..., Any]:
    def typer(_: Any, array: Any, index: Any) -> Any:
        lanes = LanesType(array.dtype, count)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, lanes), align=1)

        return lanes(array, index), lower

    return primitive(typer)


load4, load8, load16, load64 = map(_loader, (4, 8, 16, 64))


@primitive
def pick(_: Any, array: Any, index: Any) -> Any:
    """array[index] for an inner loop, without numba's tests for negative indices."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, array.dtype))

    return array.dtype(array, index), lower


@primitive
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the lanes from array[index] on, converted to the array's type."""
    lanes = LanesType(array.dtype, value.count)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        converted = _as_lanes(context, builder, values[2], value, lanes)
        builder.store(converted, _address(context, builder, signature, values, lanes), align=1)

    return types.none(array, index, value), lower


@primitive
def convert(_: Any, value: Any, kind: Any) -> Any:
    """The lanes as another element type, such as np.float32."""
    lanes = LanesType(kind.dtype, value.count)
    return lanes(value, kind), lambda context, builder, _, values: _as_lanes(
        context, builder, values[0], value, lanes
    )


@primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    lanes = _first_lanes(chosen, other)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _as_lanes(context, builder, values[1], chosen, lanes)
        return builder.select(
            values[0], first, _as_lanes(context, builder, values[2], other, lanes)
        )

    return lanes(mask, chosen, other), lower


def _unary(name: str) -> Callable[..., Any]:
    def typer(_: Any, value: Any) -> Any:
        return value(value), lambda context, builder, _, values: call_llvm(
            builder, name, values[0].type, values[0]
        )

    return primitive(typer)


sqrt, magnitude, popcount = map(_unary, ("sqrt", "fabs", "ctpop"))


@primitive
def reinterpret(_: Any, value: Any, kind: Any) -> Any:
    """The same bits as another element type of their size."""
    lanes = LanesType(kind.dtype, value.count)
    return lanes(value, kind), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(lanes)
    )


def _mask_reader(*, counts: bool) -> Callable[..., Any]:
    def typer(_: Any, mask: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            word = builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))
            return builder.ctpop(word) if counts else word

        return types.int64(mask), lower

    return primitive(typer)


bits = _mask_reader(counts=False)  # lane k of a comparison as bit k
count_true = _mask_reader(counts=True)


@primitive
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


def _reduction(emit: Emitter) -> Callable[..., Any]:
    def typer(_: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            folded = values[0]
            while half := folded.type.count // 2:
                low = _shuffle(builder, folded, folded, list(range(half)))
                high = _shuffle(builder, folded, folded, list(range(half, 2 * half)))
                folded = emit(builder, value.dtype, low, high)
            return builder.extract_element(folded, ir.IntType(32)(0))

        return value.dtype(value), lower

    return primitive(typer)


total = _reduction(_arithmetic("add"))
highest = _reduction(_choice(">"))


@primitive
def four_totals(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The totals of four 16-lane floats as four lanes, in fewer steps than one at a time."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fold(left: Any, right: Any, low: list[int], apart: int) -> Any:
            high = [lane + apart for lane in low]
            return builder.fadd(*(_shuffle(builder, left, right, part) for part in (low, high)))

        a, b, c, d = values
        woven = [at + lane for at in range(0, 16, 4) for lane in (0, 16, 1, 17)]
        paired = [at + lane for at in range(0, 16, 4) for lane in (0, 1, 16, 17)]
        quarters = fold(fold(a, b, woven, 2), fold(c, d, woven, 2), paired, 2)
        halves = fold(quarters, quarters, list(range(8)), 8)
        return fold(halves, halves, list(range(4)), 4)

    return LanesType(first.dtype, 4)(first, second, third, fourth), lower

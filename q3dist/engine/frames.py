"""A part's buffers as a row of 64-bit words, and how compiled code reads them back.

An array is its address and its shape. A named tuple stays a pointer into the row, and a member is
read when it is used: numba would copy the whole tuple at every mention, and be slow to compile.
"""

import struct
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from q3dist.engine.lanes import address

WORD = ir.IntType(64)


def pack(value: Any, words: list[int]) -> Any:
    """Append the value's words, and return a description of its type that is quick to compare."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        words += address(value), *value.shape
        return np.ndarray, value.dtype, value.ndim
    if isinstance(value, tuple):
        return type(value), *[pack(each, words) for each in value]
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return types.float64
    words.append(int(value))
    return types.boolean if isinstance(value, bool) else types.int64


class _Named(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, members: dict[str, Any]) -> None:
        self.members = members
        super().__init__(f"{name}{members}")


def numba_type(description: Any) -> Any:
    if not isinstance(description, tuple):
        return description
    kind, *details = description
    if kind is np.ndarray:
        return types.Array(from_dtype(details[0]), details[1], "C")
    members = [numba_type(each) for each in details]
    if kind is tuple:
        return types.BaseTuple.from_types(members)
    return _Named(kind.__name__, dict(zip(kind._fields, members, strict=True)))


def _words(*kinds: Any) -> int:
    return sum(
        _words(*kind.members.values()) if isinstance(kind, _Named) else 1 + getattr(kind, "ndim", 0)
        for kind in kinds
    )


def unpack(context: Any, builder: Any, kind: Any, start: Any) -> Any:
    """The value whose words begin at `start`."""

    def after(words: int) -> Any:
        return builder.gep(start, [WORD(words)], inbounds=True)

    def word(number: int) -> Any:
        loaded = builder.load(after(number))
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(kind, _Named):
        return start
    if isinstance(kind, types.BaseTuple):
        kinds = list(kind)
        values = [
            unpack(context, builder, each, after(_words(*kinds[:at])))
            for at, each in enumerate(kinds)
        ]
        return context.make_tuple(builder, kind, values)
    if kind == types.float64:
        return builder.bitcast(word(0), ir.DoubleType())
    if not isinstance(kind, types.Array):
        return context.cast(builder, word(0), types.int64, kind)
    model = context.data_model_manager[kind]
    array = model.get_value_type()(None)
    stride = itemsize = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data, shape, strides = map(model.get_field_position, ("data", "shape", "strides"))
    array = builder.insert_value(array, builder.inttoptr(word(0), array.type.elements[data]), data)
    size = WORD(1)
    for axis in reversed(range(kind.ndim)):
        length = word(1 + axis)
        array = builder.insert_value(array, length, [shape, axis])
        array = builder.insert_value(array, stride, [strides, axis])
        stride, size = builder.mul(stride, length), builder.mul(size, length)
    array = builder.insert_value(array, itemsize, model.get_field_position("itemsize"))
    return builder.insert_value(array, size, model.get_field_position("nitems"))


class _Members(AttributeTemplate):  # type: ignore[misc]
    key = _Named

    def generic_resolve(self, named: _Named, name: str) -> Any:
        return named.members.get(name)


def _read_member(context: Any, builder: Any, named: _Named, start: Any, name: str) -> Any:
    before = list(named.members.values())[: list(named.members).index(name)]
    member = builder.gep(start, [WORD(_words(*before))], inbounds=True)
    return unpack(context, builder, named.members[name], member)


register_model(_Named)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, WORD.as_pointer())
)
infer_getattr(_Members)
lower_getattr_generic(_Named)(_read_member)

"""exp, log and sine on lanes, from their power series, to the precision of the element type."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from q3dist.engine.lanes import call_llvm, primitive


def _fused(builder: Any, left: Any, right: Any, added: Any) -> Any:
    return call_llvm(builder, "fmuladd", left.type, left, right, added)


def _constant(like: Any, value: float) -> Any:
    return like.type([value] * like.type.count)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = _constant(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = _fused(builder, value, x, _constant(x, coefficient))
    return value


@primitive
def exp(_: Any, lanes: Any) -> Any:
    """e**x, and 0 where that would underflow. x must not overflow."""
    info = np.finfo(str(lanes.dtype))
    terms = 8 if info.bits == 32 else 13

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = values[0]
        doublings = builder.fmul(x, _constant(x, 1 / math.log(2)))
        doublings = call_llvm(builder, "rint", x.type, doublings)
        rest = _fused(builder, doublings, _constant(x, -math.log(2)), x)
        series = _polynomial(builder, rest, [1 / math.factorial(k) for k in range(terms)])
        # Adding 2**nmant puts the biased exponent in the low bits, from where it is shifted up.
        biased = builder.fadd(doublings, _constant(x, 2.0**info.nmant + info.maxexp - 1))
        word = builder.bitcast(biased, ir.VectorType(ir.IntType(info.bits), lanes.count))
        power = builder.bitcast(builder.shl(word, _constant(word, info.nmant)), x.type)
        normal = builder.fcmp_ordered(">", x, _constant(x, math.log(info.tiny) + 1))
        return builder.select(normal, builder.fmul(series, power), _constant(x, 0.0))

    return lanes(lanes), lower


@primitive
def log(_: Any, lanes: Any) -> Any:
    """The logarithm of positive numbers. Zero gives a finite value, that of the smallest one."""
    info = np.finfo(str(lanes.dtype))
    terms = 5 if info.bits == 32 else 10
    root_half = int(np.array(math.sqrt(0.5), info.dtype).view(f"i{info.bits // 8}"))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = values[0]
        word = builder.bitcast(x, ir.VectorType(ir.IntType(info.bits), lanes.count))
        shift = _constant(word, info.nmant)
        # x = 2**power * m with m near 1, and log m = 2 artanh((m - 1) / (m + 1)).
        one, offset = _constant(x, 1.0), _constant(x, 2.0**info.nmant)
        one_word, offset_word = (builder.bitcast(each, word.type) for each in (one, offset))
        biased = builder.add(builder.sub(word, _constant(word, root_half)), one_word)
        biased = builder.lshr(biased, shift)
        m = builder.add(builder.sub(word, builder.shl(biased, shift)), one_word)
        m = builder.bitcast(m, x.type)
        # As in `exp`, but backwards: AVX2 cannot convert 64-bit integers.
        power = builder.bitcast(builder.or_(biased, offset_word), x.type)
        power = builder.fsub(power, _constant(x, 2.0**info.nmant + info.maxexp - 1))
        ratio = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        odd_terms = [2 / (2 * k + 1) for k in range(terms)]
        series = builder.fmul(ratio, _polynomial(builder, builder.fmul(ratio, ratio), odd_terms))
        return _fused(builder, power, _constant(x, math.log(2)), series)

    return lanes(lanes), lower


@primitive
def sine(_: Any, lanes: Any) -> Any:
    """The sine on [-pi/2, pi/2], to single precision."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = values[0]
        odd_terms = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
        return builder.fmul(x, _polynomial(builder, builder.fmul(x, x), odd_terms))

    return lanes(lanes), lower

"""Each vector operation against NumPy. A kernel covers several, as compiling takes the time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import njit
from numpy.testing import assert_array_equal

from q3dist.engine import lanes
from q3dist.engine.lanes import load4, load8, load16, load64, store

SINGLES = arrays(np.float32, 16, elements=st.floats(width=32))  # NaN and infinity included
WORDS = arrays(np.uint32, 16)


def check_rows(compiled, inputs, wanted):
    wanted = np.array(wanted)
    found = np.zeros_like(wanted)
    compiled(*inputs, found)
    assert_array_equal(found, wanted)


@njit
def float_arithmetic(left, right, out):
    a, b = load16(left, 0), load16(right, 0)
    for row, value in enumerate(
        (a + b, a - b, a * b, a / b, a - 2, 2 - a, 0.1 * a, lanes.sqrt(a), lanes.magnitude(a))
    ):
        store(out, (row, 0), value)
    a -= b
    store(out, (9, 0), a)


@given(SINGLES, SINGLES)
def test_float_arithmetic_is_exact_in_the_vectors_precision(a, b):
    with np.errstate(all="ignore"):
        wanted = [a + b, a - b, a * b, a / b, a - 2, 2 - a, 0.1 * a, np.sqrt(a), abs(a), a - b]
    check_rows(float_arithmetic, (a, b), wanted)


@njit
def word_arithmetic(left, right, out):
    a, b = load16(left, 0), load16(right, 0)
    for row, value in enumerate(
        (a + b, a - b, a * b, a & b, a | b, a ^ b, a << 7, a >> 7, lanes.popcount(a))
    ):
        store(out, (row, 0), value)


@given(WORDS, WORDS)
def test_words_wrap_around_and_shift_in_zeros(a, b):
    wanted = [a + b, a - b, a * b, a & b, a | b, a ^ b, a << 7, a >> 7, np.bitwise_count(a)]
    check_rows(word_arithmetic, (a, b), wanted)


@njit
def compare(left, right, out):
    a, b = load16(left, 0), load16(right, 0)
    for row, mask in enumerate((a < b, a <= b, a > b, a >= b, a == b)):
        out[row, 0], out[row, 1] = lanes.bits(mask), lanes.count_true(mask)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint32])
@given(data=st.data())
def test_comparisons_respect_signs_and_nan(dtype, data):
    a, b = data.draw(arrays(dtype, (2, 16)))
    masks = a < b, a <= b, a > b, a >= b, a == b
    check_rows(compare, (a, b), [(mask @ 2 ** np.arange(16), mask.sum()) for mask in masks])


@njit
def choose(left, right, out):
    a, b = load16(left, 0), load16(right, 0)
    store(out, (0, 0), lanes.maximum(a, b))
    store(out, (1, 0), lanes.minimum(a, 1))
    store(out, (2, 0), lanes.where(a < b, a, 7))
    store(out, (3, 0), lanes.where(a < b, 7, b))
    store(out, (4, 0), lanes.filled(a, 7))
    store(out, (5, 0), lanes.interleave_low(a, b))
    store(out, (6, 0), lanes.interleave_high(a, b))


@given(SINGLES, SINGLES)
def test_choosing_and_interleaving(a, b):
    a[0] = b[1] = np.nan  # the right operand wins where either is NaN
    wanted = [
        np.where(a > b, a, b),
        np.fmin(a, 1),
        np.where(a < b, a, 7),
        np.where(a < b, 7, b),
        np.full_like(a, 7),
        *np.column_stack([a, b]).reshape(2, 16),
    ]
    check_rows(choose, (a, b), wanted)


@njit
def reduce(values, out):
    rows = load16(values, (0, 0)), load16(values, (1, 0)), load16(values, (2, 0))
    store(out, 0, lanes.four_totals(rows[0], rows[1], rows[2], load16(values, (3, 0))))
    out[4], out[5] = lanes.total(load8(values, (1, 3))), lanes.highest(load4(values, (2, 9)))


@given(arrays(np.float32, (4, 16), elements=st.integers(-9999, 9999), fill=st.nothing()))
def test_reductions(values):
    wanted = [*values.sum(axis=1), values[1, 3:11].sum(), values[2, 9:13].max()]
    check_rows(reduce, (values,), wanted)


def test_a_total_adds_in_one_fixed_order():
    values, found = np.zeros((4, 16), np.float32), np.zeros(6, np.float32)
    values[1, 3:11] = 1e8, 1, 1, 1, -1e8, 1, 1, 1  # from left to right, three of the ones are lost
    reduce(values, found)
    assert found[4] == 6


@njit
def copy_as(values, out):
    store(out, 1, load8(values, 2))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (np.arange(-5, 5, dtype=np.int8), np.int32),
        (np.arange(246, 256, dtype=np.uint8), np.int32),
        (np.arange(-5, 5, dtype=np.int32) * 100, np.int8),
        (np.arange(-5, 5, dtype=np.int8), np.float32),
        (np.arange(246, 256, dtype=np.uint8), np.float32),
        (np.linspace(-3, 3, 10, dtype=np.float32), np.int32),
        (np.linspace(-3, 3, 10, dtype=np.float32), np.float64),
        (np.linspace(-3, 3, 10), np.float32),
    ],
)
def test_storing_converts_as_numpy_and_touches_only_its_lanes(values, dtype):
    check_rows(copy_as, (values,), np.pad(values[2:].astype(dtype), 1))


@njit
def widest(scores):
    some = load64(scores, 0)
    return lanes.bits(some < 0), lanes.total(lanes.convert(some, np.int32))


@given(arrays(np.int8, 64))
def test_sixty_four_lanes_fill_a_word_and_widen_before_adding(scores):
    word = np.packbits(scores < 0, bitorder="little").view("<i8")[0]
    assert widest(scores) == (word, scores.sum())


@given(st.integers(0, 500), st.sampled_from([4, 8, 16, 64]))
def test_padded_is_the_next_multiple(size, multiple):
    assert lanes.padded(size, multiple) == min(x for x in range(0, 600, multiple) if x >= size)


@pytest.mark.parametrize("shape", [1, 37, (3, 5)])
@pytest.mark.parametrize("dtype", [np.int8, np.float64])
def test_aligned_zeros_start_on_a_cache_line(shape, dtype):
    array = lanes.aligned(shape, dtype)
    assert_array_equal(array, np.zeros(shape, dtype), strict=True)
    assert array.ctypes.data % 64 == 0 and array.flags.c_contiguous

"""Random numbers: xoshiro128++ (Blackman & Vigna) in 16 independent lanes."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from q3dist.engine.compiling import inline_step
from q3dist.engine.elementary import log, sine
from q3dist.engine.lanes import Lanes, load16, reinterpret, sqrt, store

Stream: TypeAlias = NDArray[np.uint32]  # (4, 16), between uses
State: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]  # in registers, during use


def new_stream(seed: int, key: Sequence[int]) -> Stream:
    """The stream for a seed and a key of non-negative integers."""
    words = np.random.SeedSequence(seed, spawn_key=tuple(key)).generate_state(64)
    return words.astype(np.uint32).reshape(4, 16)


@inline_step
def resume(stream: Stream) -> State:
    return (
        load16(stream, (0, 0)),
        load16(stream, (1, 0)),
        load16(stream, (2, 0)),
        load16(stream, (3, 0)),
    )


@inline_step
def suspend(stream: Stream, state: State) -> None:
    for word in range(4):
        store(stream, (word, 0), state[word])


@inline_step
def next_words(state: State) -> tuple[State, Lanes]:
    a, b, c, d = state
    mixed = a + d
    words = ((mixed << 7) | (mixed >> 25)) + a
    c ^= a
    d ^= b
    return (a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21)), words


@inline_step
def _uniform(words: Lanes) -> Lanes:
    """Midpoints of 2**23 equal cells of (0, 1), which single precision holds exactly."""
    from_1_to_2 = reinterpret((words >> 9) | 127 << 23, np.float32)
    return from_1_to_2 - (1 - 2.0**-24)


@inline_step
def next_uniform(state: State) -> tuple[State, Lanes]:
    state, words = next_words(state)
    return state, _uniform(words)


@inline_step
def next_two_uniforms(state: State) -> tuple[State, Lanes, Lanes]:
    """Each leads with one half of the words, and borrows its last digits from the other.

    So each is exactly uniform, and their joint chances are off by less than 2**-16.
    """
    state, words = next_words(state)
    return state, _uniform(words), _uniform((words << 16) | (words >> 16))


@inline_step
def next_normal(state: State) -> tuple[State, Lanes]:
    """Box and Muller's transform."""
    state, radius = next_uniform(state)
    state, angle = next_uniform(state)
    return state, sqrt(-2 * log(radius)) * sine((angle - 0.5) * math.pi)

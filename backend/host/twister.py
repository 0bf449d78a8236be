"""NumPy's legacy shuffles and uniform numbers, draw for draw, from a copy of its Mersenne Twister.

A copy can skip a shuffle far sooner than it can make one. That gives the state from which each
later shuffle starts, so several threads can make them at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import uint32 as word
from numpy.typing import DTypeLike, NDArray

from .jit import inlined, kernel

FEW_DRAWS = 2**15  # fewer do not repay copying the state
_WORDS, _LAG, _RUN = 624, 397, 48


@inlined
def _twisted(first: Any, second: Any, lagged: Any) -> Any:
    joined = word(first & word(0x80000000) | second & word(0x7FFFFFFF))
    return word(lagged ^ joined >> word(1) ^ word(joined & word(1)) * word(0x9908B0DF))


@inlined
def _tempered(bits: Any) -> Any:
    bits = word(bits ^ bits >> word(11))
    bits = word(bits ^ bits << word(7) & word(0x9D2C5680))
    bits = word(bits ^ bits << word(15) & word(0xEFC60000))
    return word(bits ^ bits >> word(18))


@inlined
def _renew(key: Any) -> None:
    """Matsumoto and Nishimura, 1998."""
    for i in range(_WORDS - _LAG):
        key[i] = _twisted(key[i], key[i + 1], key[i + _LAG])
    for i in range(_LAG - 1):
        at = i + _WORDS - _LAG
        key[at] = _twisted(key[at], key[at + 1], key[i])
    key[_WORDS - 1] = _twisted(key[_WORDS - 1], key[0], key[_LAG - 1])


@inlined
def _between(low: float, high: float, upper: Any, lower: Any) -> Any:
    return low + (high - low) * ((upper * 2.0**26 + lower) * 2.0**-53)


@inlined
def _temper(key: Any, draws: Any) -> None:
    for i in range(_WORDS):
        draws[i] = _tempered(key[i])


@kernel
def _uniform(key: Any, used: int, low: float, high: float, out: Any) -> int:
    """Each number takes 27 bits of one draw and 26 of the next."""
    draws, done = np.empty(_WORDS + 1, word), 0
    _temper(key, draws[1:])
    while done < len(out):
        if used >= _WORDS - 1:
            draws[0], used = draws[_WORDS], used - _WORDS  # a pair may straddle two keys
            _renew(key)
            _temper(key, draws[1:])
        count = min((_WORDS - used) // 2, len(out) - done)
        pairs, numbers = draws[used + 1 :], out[done:]
        for i in range(count):
            upper, lower = np.int32(pairs[2 * i] >> word(5)), np.int32(pairs[2 * i + 1] >> word(6))
            numbers[i] = _between(low, high, upper, lower)
        done, used = done + count, used + 2 * count
    return used


@kernel
def _shuffle(key: Any, used: int, size: int, order: Any) -> int:
    """Fisher and Yates: swap each place, from the last, with a draw that is not past it."""
    place, mask, draws = size - 1, 0xFFFFFFFF, np.empty(_WORDS, word)
    kept = np.empty(_RUN, word)
    _temper(key, draws)
    while place > 0:
        if used == _WORDS:
            _renew(key)
            used = 0
            _temper(key, draws)
        while place <= mask >> 1:
            mask >>= 1
        run = min(_RUN - used % _RUN, place - (mask >> 1))  # for which the mask stays the same
        if run == _RUN and not len(order):
            surely = perhaps = word(0)
            for i in range(_RUN):
                draw = word(draws[np.uint64(used + i)] & word(mask))
                surely = word(surely + word(draw <= word(place - _RUN)))
                perhaps = word(perhaps + word(draw <= word(place)))
            if surely == perhaps:
                place, used = place - int(np.int64(surely)), used + _RUN
                continue
        count = 0
        for i in range(run):  # sifting first leaves no branch to guess wrongly
            kept[np.uint64(count)] = draw = word(draws[np.uint64(used + i)] & word(mask))
            count += int(np.int64(draw) <= place - count)
        for i in range(count if len(order) else 0):
            here, there = np.uint64(place - i), kept[i]
            order[here], order[there] = order[there], order[here]
        place, used = place - count, used + run
    return used


@dataclass(slots=True)
class Twister:
    key: NDArray[np.uint32]
    used: int

    def copy(self) -> "Twister":
        return Twister(self.key.copy(), self.used)

    def matches(self, other: "Twister") -> bool:
        return self.used == other.used and np.array_equal(self.key, other.key)

    def shuffle(self, order: NDArray[np.int32]) -> None:
        self.used = _shuffle(self.key, self.used, len(order), order)

    def skip(self, size: int) -> None:
        self.used = _shuffle(self.key, self.used, size, np.empty(0, np.int32))


def is_twister(random: np.random.RandomState) -> bool:
    return isinstance(np.random.default_rng(random).bit_generator, np.random.MT19937)


@contextmanager
def drawing_from(random: np.random.RandomState) -> Iterator[Twister]:
    """Like one of NumPy's own draws: it holds the generator's lock, and moves it forward."""
    bits: Any = np.random.default_rng(random).bit_generator
    with bits.lock:
        state = bits.state
        twister = Twister(state["state"]["key"], state["state"]["pos"])
        yield twister
        # NumPy reads a list sooner than an array.
        bits.state = state | {"state": {"key": twister.key.tolist(), "pos": twister.used}}


def uniform(
    random: np.random.RandomState,
    bound: float,
    shape: tuple[int, int],
    dtype: DTypeLike,
) -> NDArray[Any]:
    """``random.uniform(-bound, bound, shape)`` as ``dtype``, to within float64's rounding."""
    if shape[0] * shape[1] < FEW_DRAWS or not is_twister(random):
        return random.uniform(-bound, bound, shape).astype(dtype)
    out = np.empty(shape, dtype)
    with drawing_from(random) as twister:
        twister.used = _uniform(twister.key, twister.used, -bound, bound, out.reshape(-1))
    return out

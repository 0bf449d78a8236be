"""The ``xp`` that a formula sees inside a compiled loop: array API functions on single numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload
from numpy import abs, log, log1p, sqrt
from numpy import rint as round

from .jit import inlined

__all__ = [
    "abs",
    "exp",
    "full_like",
    "log",
    "log1p",
    "maximum",
    "minimum",
    "round",
    "sqrt",
    "tanh",
    "where",
]


@inlined
def where(condition: bool, chosen: float, otherwise: float) -> float:
    return chosen if condition else otherwise


@inlined
def full_like(x: float, value: float) -> float:
    return value


@inlined
def maximum(x: float, floor: float) -> float:
    return floor if x < floor else x


@inlined
def minimum(x: float, ceiling: float) -> float:
    return ceiling if x > ceiling else x


def exp(x: float) -> float:
    return math.exp(x)


def tanh(x: float) -> float:
    return math.tanh(x)


_OPTIONS = {"forceinline": True, "error_model": "numpy", "fastmath": {"contract"}}


def _vectorisable_exp(x: Any) -> Callable[[Any], Any]:
    """Split e^x into 2^n * e^r and sum the series for e^r: libm's exp does not vectorise."""
    real: Any
    whole: Any
    real, whole, terms = (np.float32, np.int32, 8) if x.bitwidth == 32 else (float, np.int64, 14)
    info = np.finfo(real)
    real = info.dtype.type
    series = tuple(real(1 / math.factorial(power)) for power in reversed(range(terms)))
    mantissa, bias = info.nmant, info.maxexp - 1
    rounder = real(1.5 * 2**mantissa)  # adding it leaves the nearest integer in the low bits
    lowest, highest = real(info.minexp * math.log(2)), real(bias * math.log(2))
    log2_e = real(1 / math.log(2))
    ln2_head = real(0.693359375)
    ln2_tail = real(-2.1219444005469058e-4)
    zero, infinity = real(0), real(math.inf)

    def implementation(x):  # type: ignore[no-untyped-def]  # must mirror the overload's signature
        shifted = real(x * log2_e + rounder)
        n = shifted - rounder
        r = (x - n * ln2_head) - n * ln2_tail
        total = zero
        for coefficient in series:
            total = total * r + coefficient
        result = total * whole((shifted.view(whole) + bias) << mantissa).view(real)
        result = zero if x < lowest else result
        return infinity if x > highest else result

    return implementation


def _vectorisable_tanh(x: Any) -> Callable[[Any], Any]:
    one = np.float32(1)
    return lambda x: one - (one + one) / (exp(x + x) + one)


overload(exp, jit_options=_OPTIONS, strict=False)(_vectorisable_exp)
overload(tanh, jit_options=_OPTIONS, strict=False)(_vectorisable_tanh)

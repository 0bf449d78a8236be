"""Running a formula as one in-place operation, wherever its arrays are."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import numpy as np
from array_api_compat import is_cupy_array

from .formulas import Formula
from .host.loops import compile_loop


class Fused(Formula):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        update_wrapper(self, function)
        self._loops: dict[Any, Callable[..., None]] = {}

    def __call__(self, *operands: Any) -> None:
        first = operands[0]
        if type(first) is not np.ndarray:
            if not is_cupy_array(first):
                return self.unfused(*operands)
            from .gpu.launch import apply

            return apply(self, operands)
        loop = self._loops.get(first.dtype)
        if loop is None:
            loop = compile_loop(self.function, self.operands, self.results, first.dtype.type)
            self._loops[first.dtype] = loop
        return loop(*operands)


def fuse(function: Callable[..., Any]) -> Fused:
    """Turn an element-wise formula into one in-place operation.

    Call the result without ``xp``. The formula's results are written over its first
    operands, except that each `RowSum` goes into an extra vector passed after them.
    NumPy arrays get one compiled loop, and CuPy arrays one kernel; other libraries get a plain
    call. An operand marked ``float`` or ``int`` is a `Number`.

    Write real constants as floats (``1.0``): they then take the arrays' precision. The
    globals that a formula reads are fixed at its first call in each process.
    """
    return Fused(function)

"""Taking one step for each batch of a list of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formulas import Array

Step = Callable[..., None]


class Scan:
    """Calls ``step(data, rows, *numbers[n])`` for the n-th ``size`` rows of ``order``.

    Use one scan for one step. A GPU replays what the step did the second time, so the step
    must change nothing but arrays, in place, and use its numbers only as operands.
    """

    def __call__(
        self, step: Step, data: Any, order: Array, size: int, numbers: NDArray[np.float64]
    ) -> None:
        count = order.shape[0]
        for start, values in zip(range(0, count, size), numbers.tolist(), strict=True):
            step(data, order[start : min(start + size, count)], *values)

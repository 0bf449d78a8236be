"""Timing a fit on a GPU, as a whole and in its steady state."""

import time
from collections.abc import Callable
from typing import NamedTuple

from .measure import check

WARM_EPOCHS = 2


class Timing(NamedTuple):
    first: float  # seconds for a short first fit, with any compiling
    whole: float  # milliseconds
    steady: float  # microseconds a step
    loss: float

    def __str__(self) -> str:
        return f"{self.whole:,.0f} / {self.steady:,.0f}"


def is_marked(epoch: int, epochs: int) -> bool:
    """Whether a tool waits for the GPU and calls ``mark`` after this epoch, counted from 1."""
    return epoch in (WARM_EPOCHS, epochs)


def time_fit(fit: Callable[..., float], epochs: int, steps_an_epoch: int) -> Timing:
    """``fit(epochs, mark)`` returns its last loss. The best of three, after a first fit."""
    wholes, steadies, started = [], [], time.perf_counter()
    fit(WARM_EPOCHS + 1, lambda: None)
    first = time.perf_counter() - started
    for _ in range(3):
        marks = [time.perf_counter()]
        loss = fit(epochs, lambda marks=marks: marks.append(time.perf_counter()))
        wholes.append(time.perf_counter() - marks[0])
        steadies.append((marks[2] - marks[1]) / (epochs - WARM_EPOCHS) / steps_an_epoch)
    check(loss >= 0, f"a loss of {loss}")
    return Timing(first, 1e3 * min(wholes), 1e6 * min(steadies), loss)

"""Each epoch's order of the rows. It is drawn on the host, so every device gets the same one."""

from collections.abc import Generator, Iterator

import numpy as np

from ..backend import Array, Device
from ..backend.threads import in_order, one_ahead
from ..backend.twister import FEW_DRAWS, Twister, borrowed
from .batches import Order

_MANY_DRAWS = 2**18
Stretch = list[Twister]  # the state before some epochs, then after each


def _stretches(scout: Twister, rows: int, epochs: int) -> Iterator[Stretch]:
    """The first are short, since training waits for them."""
    draws = FEW_DRAWS
    while epochs:
        states = [scout.copy()]
        for _ in range(min(max(draws // rows, 1), epochs)):
            scout.skip(rows)
            states.append(scout.copy())
        yield states
        epochs, draws = epochs - len(states) + 1, min(2 * draws, _MANY_DRAWS)


def _drawn_ahead(
    order: Array, start: Twister, epochs: int, device: Device
) -> Iterator[tuple[Array, Twister]]:
    """A GPU can finish an epoch sooner than one thread can shuffle its rows."""
    rows = order.shape[0]

    def draw(states: Stretch) -> tuple[Array, Stretch]:
        twister, moves = states[0].copy(), np.empty((len(states) - 1, rows), np.int32)
        for epoch, move in enumerate(moves):
            move[:] = moves[epoch - 1] if epoch else np.arange(rows, dtype=np.int32)
            twister.shuffle(move)
        with device.own_queue():
            return device.integers(moves.ravel()), states[1:]

    for moves, states in one_ahead(in_order(draw, _stretches(start.copy(), rows, epochs), 8)):
        orders = device.take(order, moves)
        for epoch, state in enumerate(states):
            order = orders[epoch * rows : (epoch + 1) * rows]
            yield order, state


def shuffles(
    order: Order, random: np.random.RandomState, epochs: int, device: Device
) -> Generator[Array]:
    """Shuffling the last order, not a fresh range, is what reproduces scikit-learn's run.

    Close it after the last order that is used, to bring ``random`` up to date.
    """
    with borrowed(random, len(order) * epochs if len(order) < 2**31 else 0) as twister:
        if twister is None:
            for _ in range(epochs):
                yield (order := order[random.permutation(len(order))])
            return
        mixed = order.astype(np.int32)
        if device.runs_apart:
            for placed, state in _drawn_ahead(device.integers(mixed), twister, epochs, device):
                twister.key, twister.used = state.key, state.used
                yield placed
        else:
            for _ in range(epochs):
                twister.shuffle(mixed)
                yield mixed

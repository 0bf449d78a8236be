"""Each epoch's order of the rows. It is drawn on the host, so every device gets the same one."""

from collections.abc import Generator, Iterator
from itertools import pairwise

import numpy as np

from ...backend import Array, Device
from ...backend.host.twister import FEW_DRAWS, Twister, drawing_from, is_twister
from ...backend.threads import in_order, one_ahead
from ..batches import Order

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
    order: Array, random: np.random.RandomState, epochs: int, device: Device
) -> Iterator[Array]:
    """A GPU can finish an epoch sooner than one thread can shuffle its rows.

    So threads draw from copies of ``random``, which moves on only as each order is used. The
    orders end early if something else draws from it.
    """
    with drawing_from(random) as twister:
        rows, scout = order.shape[0], twister.copy()

    def draw(states: Stretch) -> tuple[Array, Stretch]:
        twister, moves = states[0].copy(), np.empty((len(states) - 1, rows), np.int32)
        for epoch, move in enumerate(moves):
            move[:] = moves[epoch - 1] if epoch else np.arange(rows, dtype=np.int32)
            twister.shuffle(move)
        with device.stream():
            return device.integers(moves.ravel()), states

    for moves, states in one_ahead(in_order(draw, _stretches(scout, rows, epochs), 8)):
        orders = device.take(order, moves)
        for epoch, (before, after) in enumerate(pairwise(states)):
            with drawing_from(random) as twister:
                if not twister.matches(before):
                    return
                twister.key, twister.used = after.key, after.used
            yield (order := orders[epoch * rows : (epoch + 1) * rows])


def shuffles(
    order: Order, random: np.random.RandomState, epochs: int, device: Device
) -> Generator[Array]:
    """Shuffling the last order, not a fresh range, is what reproduces scikit-learn's run."""
    rows, is_compiled = len(order), len(order) < 2**31 and is_twister(random)
    if is_compiled and device.runs_apart and rows * epochs >= FEW_DRAWS:
        placed = device.integers(order.astype(np.int32))
        for placed in _drawn_ahead(placed, random, epochs, device):  # noqa: B020
            yield placed
            epochs -= 1
        order = device.to_host(placed)
    for _ in range(epochs):
        if is_compiled and rows >= FEW_DRAWS:
            with drawing_from(random) as twister:
                twister.shuffle(order := order.astype(np.int32))
        else:
            order = order[random.permutation(rows)]
        yield order

"""Each epoch's order of the rows. It is drawn on the host, so every device gets the same one."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..backend.shuffling import shuffle
from .batches import Order


def _shuffled(order: Order, random: np.random.RandomState) -> Order:
    # Shuffling the last order, not a fresh range, is what reproduces scikit-learn's run.
    order = order.astype(np.int32 if len(order) < 2**31 else np.int64)
    shuffle(order, random)
    return order


def shuffles(order: Order, random: np.random.RandomState) -> Iterator[Order]:
    while True:
        order = _shuffled(order, random)
        yield order


def shuffles_ahead(order: Order, random: np.random.RandomState) -> Iterator[Order]:
    """The same orders, each drawn while the one before is in use."""
    ahead = np.random.RandomState(type(random._bit_generator)(0))

    def draw(order: Order, state: dict[str, object]) -> Order:
        ahead.set_state(state)
        return _shuffled(order, ahead)

    order = _shuffled(order, random)
    with ThreadPoolExecutor(1) as pool:
        while True:
            state = random.get_state(legacy=False)
            upcoming = pool.submit(draw, order, state)
            yield order
            if pickle.dumps(random.get_state(legacy=False)) == pickle.dumps(state):
                order = upcoming.result()
                random.set_state(ahead.get_state(legacy=False))
            else:  # someone else has drawn from it since
                order = _shuffled(order, random)

"""NumPy's legacy shuffle, draw for draw, at about twice its speed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_AT_ONCE = 2**15  # draws, which then stay in the cache
_FEW = 512


@kernel
def _swap(order: Any, draws: Any, last: int) -> int:
    """Fisher and Yates, down from ``last``. Returns how far it got with these draws."""
    mask, place, kept = np.uint32(0xFFFFFFFF), np.uint32(last), np.uint32(0)
    # A draw past the place is rejected. Sifting first leaves no branch to guess wrongly.
    for index in range(len(draws)):
        while place <= mask >> np.uint32(1):
            mask = np.uint32(mask >> np.uint32(1))
        draw = np.uint32(draws[index] & mask)
        draws[kept], accepted = draw, np.uint32(draw <= place)
        kept, place = np.uint32(kept + accepted), np.uint32(place - accepted)
    for index in range(kept):
        here, there = np.uint32(last - index), draws[index]
        order[here], order[there] = order[there], order[here]
    return int(place)


def shuffle(order: NDArray[Any], random: np.random.RandomState) -> None:
    """As ``random.shuffle(order)``, which is also where it leaves ``random``."""
    last = len(order) - 1
    while last > _FEW:
        # Each swap takes a draw or more, so none of these is one too many.
        draws = random.randint(2**32, size=min(last, _AT_ONCE), dtype=np.uint32)
        last = _swap(order, draws, last)
    random.shuffle(order[: last + 1])

"""Which products a model has been trained on, so that they are never used to score it."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.hashing import Hashes, combine, set_bits
from ..data.splits import Part
from ..data.store import Block

_BITS_A_ROW, _MOST_BYTES, _HASHES = 16, 2**24, 3


def _places(keys: Hashes, bits: NDArray[np.uint8]) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    places = np.array([combine(keys, keys, salt) for salt in range(_HASHES)]) % np.uint64(
        8 * len(bits)
    )
    return places >> np.uint64(3), np.uint8(1) << (places & np.uint64(7)).astype(np.uint8)


@dataclass(frozen=True)
class Unseen:
    """A Bloom filter for each training. It never takes an old product for a new one."""

    filters: tuple[NDArray[np.uint8], ...] = ()

    def after(self, part: Part) -> "Unseen":
        bits = np.zeros(min(part.rows * _BITS_A_ROW // 8 + 64, _MOST_BYTES), np.uint8)
        for keys in part.each(attrgetter("keys")):
            set_bits(bits, *map(np.ravel, _places(keys, bits)))
        return Unseen((*self.filters, bits))

    def keeps(self, block: Block) -> NDArray[np.bool_]:
        unseen = np.ones(len(block), np.bool_)
        for bits in self.filters:
            cells, masks = _places(block.keys, bits)
            unseen &= ~(bits[cells] & masks).all(axis=0)
        return unseen

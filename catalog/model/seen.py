"""Which products a model has been trained on, so that they are never used to score it."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ...backend.host.hashing import bloom_add, bloom_has
from ...data.arrays import Flags
from ...data.rows.block import Block
from ...data.rows.subsets import Subset

_BITS_A_SIGNATURE, _MOST_BYTES, _MOST_HASHES = 40, 2**25, 8


@dataclass(frozen=True)
class Unseen:
    """A Bloom filter of signatures for each training. It never takes an old product for new."""

    filters: tuple[NDArray[np.uint8], ...] = ()
    hashes: tuple[int, ...] = ()  # for each filter, how many bits a signature sets

    def after(self, subset: Subset) -> "Unseen":
        signatures = int(np.count_nonzero(subset.sample.signatures)) * subset.store.blocks
        bits = np.zeros(min(signatures * _BITS_A_SIGNATURE // 8 + 64, _MOST_BYTES), np.uint8)
        hashes = int(np.clip(8 * len(bits) / signatures * math.log(2), 1, _MOST_HASHES))
        for some in subset.each(attrgetter("signatures")):
            bloom_add(bits, some[some != 0], hashes)
        return Unseen((*self.filters, bits), (*self.hashes, hashes))

    def keeps(self, block: Block) -> Flags:
        seen, present = np.zeros(block.signatures.shape, np.bool_), block.signatures != 0
        for bits, hashes in zip(self.filters, self.hashes, strict=True):
            seen[present] |= bloom_has(bits, block.signatures[present], hashes)
        # A family is seen if any of its rows is.
        return ~np.isin(block.keys, block.keys[seen.any(axis=0)])

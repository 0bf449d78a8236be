"""The rows that members are trained on, as features."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.sparse_building import merge
from ..data.features import Encoded, Features, View
from ..data.splits import Part
from ..data.store import Block
from ..nets.embedding import MixedRows

Lesson = tuple[MixedRows, NDArray[np.int64]]  # one block's inputs and labels


def flattened(encoded: Encoded) -> MixedRows:
    """With the pieces of words multiplied out, so that each can be dropped and updated."""
    dense, sparse, pieces = encoded
    return MixedRows(dense, merge([sparse], *sparse.shape, pieces) if pieces else sparse)


class Course:
    """A block is encoded afresh at each visit, unless it is the only one."""

    def __init__(self, part: Part, features: Features, classes: int) -> None:
        self.part, self.features, self.classes = part, features, classes
        self.blocks = part.store.blocks
        self._lock = threading.Lock()
        self._kept: dict[View, Lesson] = {}

    @property
    def rows(self) -> int:
        return self.part.rows

    def class_sizes(self) -> NDArray[Any]:
        return self.part.class_sizes(self.classes)

    def encode(self, block: Block, view: View) -> Lesson:
        return flattened(self.features.transform(block.records, view)), block.labels

    def lesson(self, index: int, view: View) -> Lesson:
        if self.blocks > 1:
            return self.encode(self.part.block(index), view)
        with self._lock:
            if view not in self._kept:
                self._kept[view] = self.encode(self.part.sample, view)
            return self._kept[view]

    def __getstate__(self) -> dict[str, Any]:
        """A worker on a cluster is handed its block, and needs only to encode it."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("part", "_lock", "_kept")
        }

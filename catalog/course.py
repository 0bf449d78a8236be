"""The rows that members are trained on, as features."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.sparse_building import merge, multiply
from ..data.features import Detail, Encoded, Features
from ..data.splits import Part
from ..data.store import Block
from ..nets.embedding import MixedRows

Lesson = tuple[MixedRows, NDArray[np.int64]]  # one block's inputs and labels


def flattened(encoded: Encoded, features: Features, detail: Detail) -> MixedRows:
    """With the pieces of words multiplied out, so that each can be dropped and updated."""
    columns, tokens = features.widths(detail)
    parts = [encoded.sparse, *(multiply(*factors) for factors in encoded.pieces)]
    dense = np.ascontiguousarray(encoded.dense[:, :columns])
    return MixedRows(dense, merge(parts, len(dense), tokens))


class Course:
    """A block is encoded afresh at each visit, unless it is the only one."""

    def __init__(self, part: Part, features: Features, classes: int) -> None:
        self.part, self.features, self.classes = part, features, classes
        self.blocks = part.store.blocks
        self._lock = threading.Lock()
        self._kept: dict[Detail, Lesson] = {}

    @property
    def rows(self) -> int:
        return self.part.rows

    def class_sizes(self) -> NDArray[Any]:
        return np.bincount(self.part.sample.labels, minlength=self.classes) * self.blocks

    def encode(self, block: Block, detail: Detail) -> Lesson:
        return flattened(
            self.features.transform(block.records), self.features, detail
        ), block.labels

    def lesson(self, index: int, detail: Detail) -> Lesson:
        if self.blocks > 1:
            return self.encode(self.part.block(index), detail)
        with self._lock:
            if detail not in self._kept:
                self._kept[detail] = self.encode(self.part.sample, detail)
            return self._kept[detail]

    def __getstate__(self) -> dict[str, Any]:
        """A worker on a cluster is handed its block, and needs only to encode it."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("part", "_lock", "_kept")
        }

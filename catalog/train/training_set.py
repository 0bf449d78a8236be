"""The rows that members are trained on, as features."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backend.host.sparse_building import merge
from ...data.dataset.spec import DatasetSpec
from ...data.features.features import Encoded, Features, View
from ...data.rows.store import Block
from ...data.rows.subsets import Subset
from ...nets.embedding import MixedRows
from .column_dropout import Copies, with_copies


class EncodedBlock(NamedTuple):
    """One block's rows, and then their copies."""

    inputs: MixedRows
    labels: NDArray[np.int64]
    copies: Copies


def flattened(encoded: Encoded) -> MixedRows:
    """With the pieces of words multiplied out, so that each can be dropped and updated."""
    dense, sparse, pieces = encoded
    return MixedRows(dense, merge([sparse], *sparse.shape, pieces) if pieces else sparse)


class TrainingSet:
    """A block is encoded afresh at each visit, unless it is the only one."""

    def __init__(self, part: Subset, features: Features, survey: DatasetSpec) -> None:
        self.part, self.features = part, features
        self.schema, self.classes = survey.schema, len(survey.classes)
        self.blocks = part.store.blocks
        self._lock = threading.Lock()
        self._kept: dict[View, EncodedBlock] = {}

    @property
    def rows(self) -> int:
        return self.part.rows

    def class_sizes(self) -> NDArray[Any]:
        return self.part.class_sizes(self.classes)

    def encode(self, block: Block, view: View) -> EncodedBlock:
        records, copies = with_copies(block.records, self.schema, len(block))
        labels = np.append(block.labels, block.labels[copies.originals])
        return EncodedBlock(flattened(self.features.transform(records, view)), labels, copies)

    def encoded(self, index: int, view: View) -> EncodedBlock:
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

"""The rows that members are trained on, as features."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backend.host.sparse_building import stack
from ...data.arrays import Integers
from ...data.dataset.spec import DatasetSpec
from ...data.features.features import Features, View
from ...data.rows.block import Block
from ...data.rows.subsets import Subset
from ...nets.embedding import MixedRows
from ..model.member import flattened
from ..model.replay_buffer import ReplayBuffer
from .column_dropout import Copies, with_copies

_LEAST_NEW_SHARE = 0.1  # a handful of corrections is repeated up to this share of an epoch
_MOST_REPEATS = 20


class EncodedBlock(NamedTuple):
    """One block's rows, and then their copies."""

    inputs: MixedRows
    labels: Integers
    copies: Copies


class TrainingSet:
    """A block is encoded afresh at each visit, unless it is the only one."""

    def __init__(self, subset: Subset, features: Features, spec: DatasetSpec) -> None:
        self.subset, self.features = subset, features
        self.schema, self.n_classes = spec.schema, spec.target.n_classes
        self.blocks = subset.store.blocks
        self._lock = threading.Lock()
        self._kept: dict[View, EncodedBlock] = {}

    @property
    def rows(self) -> int:
        return self.subset.rows

    def class_sizes(self) -> NDArray[Any]:
        return self.subset.class_sizes(self.n_classes)

    def encode(self, block: Block, view: View) -> EncodedBlock:
        records, copies = with_copies(block.records, self.schema, len(block))
        labels = np.append(block.labels, block.labels[copies.originals])
        return EncodedBlock(flattened(self.features.transform(records, view)), labels, copies)

    def encoded(self, index: int, view: View) -> EncodedBlock:
        if self.blocks > 1:
            return self.encode(self.subset.block(index), view)
        with self._lock:
            if view not in self._kept:
                self._kept[view] = self.encode(self.subset.sample, view)
            return self._kept[view]

    def __getstate__(self) -> dict[str, Any]:
        """A worker on a cluster is handed its block, and needs only to encode it."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("subset", "_lock", "_kept")
        }


class ReplaySet(TrainingSet):
    """New rows, mixed with those of a replay buffer."""

    def __init__(
        self, subset: Subset, features: Features, spec: DatasetSpec, buffer: ReplayBuffer
    ) -> None:
        super().__init__(subset, features, spec)
        wanted = math.ceil(_LEAST_NEW_SHARE * len(buffer) / len(subset.sample))
        self.buffer, self.repeats = buffer, min(wanted, _MOST_REPEATS) or 1

    @property
    def rows(self) -> int:
        return self.repeats * self.subset.rows + len(self.buffer) * self.blocks

    def class_sizes(self) -> NDArray[Any]:
        remembered = np.bincount(self.buffer.labels, minlength=self.n_classes) * self.blocks
        return np.asarray(self.repeats * super().class_sizes() + remembered)

    def encode(self, block: Block, view: View) -> EncodedBlock:
        new, labels, copies = super().encode(block, view)
        old = self.buffer.inputs(self.features, view)
        rows = np.tile(np.arange(len(block)), self.repeats)
        copied = np.arange(len(block), len(labels))
        before, after = (
            MixedRows(new.dense[some], new.sparse.take(some)) for some in (rows, copied)
        )
        inputs = MixedRows(
            np.vstack([before.dense, old.dense, after.dense]),
            stack(stack(before.sparse, old.sparse), after.sparse),
        )
        return EncodedBlock(
            inputs, np.concatenate([labels[rows], self.buffer.labels, labels[copied]]), copies
        )

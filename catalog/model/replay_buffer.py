"""A sample of what a model was trained on, so that learning more does not erase it."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...backend import SparseRows
from ...backend.host.hashing import Hashes
from ...backend.host.sparse_building import stack
from ...data.arrays import Floats, Integers
from ...data.columns.schema import Schema
from ...data.features.features import Encoded, Features, View
from ...data.rows.block import Block
from ...data.rows.subsets import Subset
from ...nets.embedding import MixedRows
from .member import flattened

_ROWS, _ROWS_A_CLASS, _ENTRIES = 8000, 5, 600_000


def _choose(labels: NDArray[Any], room: int) -> Integers:
    """A few rows of every class, and then rows at random."""
    order = np.random.default_rng(0).permutation(len(labels))
    rank = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
    return order[np.argsort(np.minimum(rank, _ROWS_A_CLASS), kind="stable")][:room]


@dataclass(frozen=True)
class ReplayBuffer:
    """Numbers, and the numbers of tokens: it holds no readable text."""

    numbers: Floats  # (columns, rows)
    tokens: SparseRows
    labels: Integers
    keys: Hashes  # one of each row's signatures

    def __post_init__(self) -> None:
        self.tokens.to_scipy().check_format()  # compiled loops do not check their bounds

    @classmethod
    def of(cls, block: Block, features: Features, schema: Schema) -> "ReplayBuffer":
        n_classes = int(block.labels.max()) + 1
        block = block.take(_choose(block.labels, max(_ROWS, _ROWS_A_CLASS * n_classes)))
        # As in training, most rows are without their suspects.
        records = schema.blanked(
            block.records, np.outer(schema.suspects, np.arange(len(block)) % 5 > 0)
        )
        sparse = flattened(features.transform(records)).sparse
        exact, loosest = block.signatures[0], block.signatures[:2][-1]
        keys = np.where(loosest, loosest, exact)  # the second is shared with the row's variants
        buffer = cls(records.numbers, sparse, block.labels, keys)
        entries = sparse.offsets[1:] + np.arange(len(block)) * len(buffer.numbers)
        return buffer.take(
            np.arange(max(int(np.searchsorted(entries, _ENTRIES)), min(n_classes, len(block))))
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Integers) -> "ReplayBuffer":
        return ReplayBuffer(
            self.numbers[:, rows], self.tokens.take(rows), self.labels[rows], self.keys[rows]
        )

    def without(self, rows: Subset) -> "ReplayBuffer":
        """New rows replace what is remembered of their products, which may be a wrong label."""
        replaced = [np.isin(self.keys, some) for some in rows.each(attrgetter("signatures"))]
        return self.take(np.flatnonzero(~np.any(replaced, axis=0)))

    def renumbered(self, old: Features, new: Features) -> "ReplayBuffer":
        """For ``new``, which extends ``old``."""
        at, count = old.token_counts[0], len(new.tokens) - len(old.tokens)
        columns = self.tokens.columns + np.int32(count) * (self.tokens.columns >= at)
        return replace(
            self, tokens=replace(self.tokens, columns=columns, width=self.tokens.width + count)
        )

    def joined(self, other: "ReplayBuffer") -> "ReplayBuffer":
        both = ReplayBuffer(
            np.hstack([self.numbers, other.numbers]),
            stack(self.tokens, other.tokens),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.keys, other.keys]),
        )
        return both.take(_choose(both.labels, max(len(self), len(other), min(len(both), _ROWS))))

    def inputs(self, features: Features, view: View) -> MixedRows:
        dense = features.scaling.transform(self.numbers, features.dense_size)
        return flattened(view.of(Encoded(dense, self.tokens, [])))

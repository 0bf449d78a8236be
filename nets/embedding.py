"""A first layer for rows that are part dense and part sparse."""

from collections.abc import Sequence
from typing import NamedTuple

from ..backend import Array, Matrix, Namespace, SparseRows, fuse
from .dense import Dense
from .dropout import Dropout
from .layer import Layer, Workspace


class MixedRows(NamedTuple):
    dense: Array
    sparse: SparseRows
    # More sparse entries, as two factors: rows x words and words x features. Looking up each
    # distinct word once is quicker, and is used for predicting.
    factored: Sequence[tuple[SparseRows, SparseRows]] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.sparse.shape[0], self.dense.shape[1] + self.sparse.width


@fuse
def add(xp: Namespace, left: Matrix, right: Matrix) -> Matrix:
    return left + right


class Embedding(Layer):
    """``outputs = dense @ weight + bias + sparse @ table``.

    The table has a row for each sparse feature, and a batch touches few of them. So its
    gradient, ``sparse.T @ delta``, is kept as those two factors and never multiplied out.
    """

    def __init__(self, dense: Dense, table: Array, dropout: Dropout | None = None) -> None:
        self.dense, self.table, self.dropout = dense, table, dropout
        self.parameters = dense.parameters
        self.gradient_factors: tuple[SparseRows, Array]
        self._thinned: SparseRows

    def forward(self, inputs: MixedRows, space: Workspace) -> Array:
        sparse = inputs.sparse
        if space.training:
            sparse = self._thinned = (
                self.dropout.thin(sparse, space.step) if self.dropout else sparse
            )
        outputs = self.dense.forward(inputs.dense, space)
        looked_up = space.buffer(self, *outputs.shape)
        space.device.product(sparse, self.table, looked_up)
        add(outputs, looked_up)
        for words, features in inputs.factored:
            by_word = space.device.empty(words.width, outputs.shape[1])
            space.device.product(features, self.table, by_word)
            space.device.product(words, by_word, looked_up)
            add(outputs, looked_up)
        return outputs

    def differentiate(self, inputs: MixedRows, delta: Array, space: Workspace) -> None:
        self.dense.differentiate(inputs.dense, delta, space)
        self.gradient_factors = self._thinned, delta

    def backward(self, inputs: MixedRows, outputs: Array, delta: Array, space: Workspace) -> Array:
        raise TypeError("An embedding has no gradient at its inputs: it must be the first layer.")

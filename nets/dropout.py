"""Dropout (Srivastava et al., 2014), with masks that every device computes alike."""

from ..backend import Array, Column, Matrix, Namespace, Number, Row, SparseRows, fuse
from .layer import Layer, Workspace

_32_BITS = 0xFFFFFFFF


@fuse
def drop(
    xp: Namespace,
    values: Matrix,
    row: Column,
    unit: Row,
    step: int,
    key: int,
    cutoff: int,
    boost: float,
) -> Matrix:
    """Zero the values whose position hashes below ``cutoff``, and boost the rest."""
    bits = (row * 0x61C88647 + unit * 0x2545F491 + step * 0x68E31DA5 + key) & _32_BITS
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & _32_BITS
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & _32_BITS
    return xp.where(bits >= cutoff, values * boost, 0.0)


class Dropout(Layer):
    """Silence a random share of the inputs while training, keeping their expected sum."""

    def __init__(self, rate: float, seed: int) -> None:
        self._settings = seed * 0x7F4A7C15 & _32_BITS, int(rate * 2**32), 1 / (1 - rate)

    def forward(self, inputs: Array, space: Workspace) -> Array:
        if not space.training:
            return inputs
        outputs = space.copy(self, inputs)
        return self.backward(inputs, outputs, outputs, space)

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        # The same step gives the same mask, so it is never stored.
        rows, units = delta.shape
        drop(delta, space.indices(0, rows), space.indices(0, units), space.step, *self._settings)
        return delta

    def thin(self, rows: SparseRows, step: Number) -> SparseRows:
        """Drop entries of sparse rows."""
        return rows.mapped(drop, step, *self._settings)

"""Dropout (Srivastava et al., 2014), with masks that every device computes alike."""

import numpy as np

from ..backend import Array, Column, Matrix, Namespace, Row, SparseRows, fuse
from .layer import Layer, Workspace

_32_BITS = 0xFFFFFFFF


@fuse
def drop(
    xp: Namespace, values: Matrix, row: Column, unit: Row, key: int, cutoff: int, boost: float
) -> Matrix:
    """Zero the values whose position hashes below ``cutoff``, and boost the rest."""
    bits = (row * 0x61C88647 + unit * 0x2545F491 + key) & _32_BITS
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & _32_BITS
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & _32_BITS
    return xp.where(bits >= cutoff, values * boost, 0.0)


class Dropout(Layer):
    """Silence a random share of the inputs while training, keeping their expected sum."""

    def __init__(self, rate: float, seed: int) -> None:
        self.rate, self.seed = rate, seed

    def _mask(self, values: Array, rows: Array, units: Array, step: int) -> None:
        key = ((self.seed * 2**32 + step) * 0x9E3779B97F4A7C15 >> 32) & _32_BITS
        drop(values, rows, units, key, int(self.rate * 2**32), 1 / (1 - self.rate))

    def forward(self, inputs: Array, space: Workspace) -> Array:
        if not space.training:
            return inputs
        outputs = space.buffer(self, *inputs.shape)
        outputs[...] = inputs
        return self.backward(inputs, outputs, outputs, space)

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        # The same step gives the same mask, so it is never stored.
        rows, units = delta.shape
        self._mask(delta, space.indices(0, rows), space.indices(0, units), space.step)
        return delta

    def thin(self, rows: SparseRows, step: int) -> SparseRows:
        """Drop entries of sparse rows."""
        values = rows.values[None, :].copy()
        self._mask(values, np.arange(1), np.arange(values.shape[1]), step)
        return rows.with_values(values[0])

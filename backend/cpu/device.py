"""The primitives on NumPy, BLAS and Numba."""

from typing import Any

import array_api_compat.numpy
import numpy as np
from numpy.typing import NDArray

from ..device import Device, Rule
from ..formulas import Array, Number
from ..host.loops import specialise
from ..host.sparse import SparseRows
from ..threads import cores
from . import kernels, sweeps

_CACHE_LINE = 64


class CpuDevice(Device):
    def __init__(self, precision: str) -> None:
        super().__init__(array_api_compat.numpy, "cpu", precision)
        self.threads = cores()
        self._itemsize = np.dtype(precision).itemsize

    def array(self, values: Any) -> Array:
        if isinstance(values, SparseRows):
            return values
        return np.ascontiguousarray(values, self.dtype)

    def integers(self, values: Any) -> Array:
        return np.asarray(values, np.int64)

    def empty(self, *shape: int) -> Array:
        return np.empty(shape, self.dtype)

    def zeros(self, *shape: int) -> Array:
        # Starting on a cache line spares vector loads from straddling two.
        size = int(np.prod(shape))
        padded = np.zeros(size + _CACHE_LINE // self._itemsize, self.dtype)
        start = -padded.ctypes.data % _CACHE_LINE // self._itemsize
        return padded[start : start + size].reshape(shape)

    def holds(self, values: Any) -> bool:
        return True

    def take(self, rows: Array | SparseRows, picks: Array) -> Array:
        if isinstance(rows, SparseRows):
            return rows.take(picks)
        if rows.ndim == 2 and rows.size and rows.flags.c_contiguous:
            return kernels.take(rows, picks)
        return rows[picks]  # unlike take, it does not first copy an array that is stored by columns

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        if isinstance(rows, SparseRows):
            if rows.width != len(matrix):
                raise ValueError(f"Rows of {rows.width} inputs do not fit {len(matrix)} weights.")
            kernels.gather(*rows.parts, matrix, out)
        else:
            np.matmul(rows, matrix, out)

    def transposed_product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        if isinstance(rows, SparseRows):
            out.fill(0)
            kernels.scatter(*rows.parts, matrix, out)
        else:
            np.matmul(rows.T, matrix, out)

    def dot(self, left: Array, right: Array) -> Number:
        return kernels.dot(left, right)

    def row_max(self, matrix: Array, out: Array) -> None:
        kernels.row_max(matrix, out)

    def column_sum(self, matrix: Array, out: Array) -> None:
        kernels.column_sum(matrix, out)

    def update_rows(
        self, rule: Rule, table: Array, state: Array, rows: SparseRows, matrix: Array, rate: Number
    ) -> None:
        by_column = kernels.transpose(*rows.parts, rows.width)
        update = specialise(kernels.update_rows, rule, self.dtype)
        update(*by_column, matrix, table, state, rate)

    def sweep(
        self,
        rule: Rule,
        rows: Array | SparseRows,
        labels: Array,
        rates: Array,
        order: NDArray[np.int64],
        classes: Array,
        tables: Array,
        clock: int,
    ) -> int:
        """Correct a linear map one row at a time, and count the rows that changed it.

        ``tables[0]`` is the map, (inputs + 1, outputs), with its constant term last.
        ``rule(xp, score, label, class, rate)`` says how much of a row to add to an output's
        weights. ``tables[1]``, if present, gets the same changes times the number of rows
        seen before, counting from ``clock``.
        """
        if isinstance(rows, SparseRows):
            sweep = specialise(sweeps.sparse_sweep, rule, self.dtype)
            return int(sweep(rows.parts, labels, rates, order, classes, tables, clock))
        sweep = specialise(sweeps.dense_sweep, rule, self.dtype)
        transposed = tables.mT.copy()
        changed = sweep(rows, labels, rates, order, classes, transposed, clock)
        tables[...] = transposed.mT
        return int(changed)

"""The primitives on CuPy."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import array_api_compat.cupy
import cupy
import numpy as np
from numpy.typing import NDArray

from . import gpu_blas, gpu_tasks
from .device import Device, Rule
from .formulas import Array, Number
from .gpu_launch import submit
from .gpu_replay import Replay
from .gpu_sparse import GpuRows
from .gpu_streams import spare_stream, upload
from .scan import Scan
from .sparse import SparseRows
from .threads import cores

_MOST_THREADS = 16


class GpuDevice(Device):
    sweep_rows = 256
    chunk_rows = 16_384
    runs_apart = True

    def __init__(self, precision: str, tf32: bool = False) -> None:
        super().__init__(array_api_compat.cupy, cupy.cuda.Device(), precision)
        self.threads, self.tf32 = min(cores(), _MOST_THREADS), tf32
        self._scratch = threading.local()
        gpu_blas.wake(self.place.id)

    def _placed(self, values: Any, dtype: Any) -> Array:
        if isinstance(values, cupy.ndarray):
            return cupy.asarray(values, dtype, "C")
        return upload(np.asarray(values), dtype)

    def array(self, values: Any) -> Array:
        if isinstance(values, SparseRows):
            return values if self.holds(values) else GpuRows.from_host(values, self.dtype)
        return self._placed(values, self.dtype)

    def sparse(self, matrix: Any) -> SparseRows:
        if isinstance(matrix.data, cupy.ndarray):
            return GpuRows.from_cupy(matrix, self.dtype)
        return super().sparse(matrix)

    def integers(self, values: Any) -> Array:
        is_short = getattr(values, "dtype", None) == np.int32
        return self._placed(values, np.int32 if is_short else np.int64)

    def empty(self, *shape: int) -> Array:
        return cupy.empty(shape, self.dtype)

    def holds(self, values: Any) -> bool:
        return isinstance(values, cupy.ndarray | GpuRows)

    def has_room_for(self, size: int) -> bool:
        pool = cupy.get_default_memory_pool()
        free = self.place.mem_info[0] + pool.free_bytes()
        if limit := pool.get_limit():
            free = min(free, limit - pool.used_bytes())
        return bool(size < free / 2)

    def to_host(self, array: Array) -> NDArray[Any]:
        host: NDArray[Any] = cupy.asnumpy(array)
        return host

    @contextmanager
    def own_queue(self) -> Iterator[None]:
        with self.place, spare_stream() as stream, stream:
            try:
                yield
            finally:
                stream.synchronize()

    def scan(self) -> Scan:
        return Replay()

    def take(self, rows: Array | SparseRows, picks: Array) -> Array:
        if isinstance(rows, SparseRows):
            return rows.take(picks)
        out = cupy.empty((len(picks), *rows.shape[1:]), rows.dtype)
        submit(gpu_tasks.take(rows, picks, out))
        return out

    def product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        rows = self.array(rows)
        if rows.shape[1] != len(matrix):
            raise ValueError(f"Rows of {rows.shape[1]} inputs do not fit {len(matrix)} weights.")
        if isinstance(rows, GpuRows):
            submit(gpu_tasks.gather(rows.parts, matrix, out))
        elif gpu_tasks.is_small(len(rows), matrix.size):
            submit(gpu_tasks.product(rows, matrix, out))
        else:
            submit(gpu_blas.product(rows, matrix, out, self.tf32))

    def transposed_product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        rows = self.array(rows)
        if isinstance(rows, GpuRows):
            submit(gpu_tasks.clear(out), gpu_tasks.scatter(rows.parts, matrix, out))
        elif not out.size:
            return
        elif gpu_tasks.is_small(len(rows), out.size):
            submit(*gpu_tasks.transposed_product(rows, matrix, out))
        else:
            submit(gpu_blas.product(rows.T, matrix, out, self.tf32))

    def dot(self, left: Array, right: Array) -> Number:
        out = cupy.empty((), np.float64)
        submit(*gpu_tasks.dot(left, right, out))
        return out

    def row_max(self, matrix: Array, out: Array) -> None:
        submit(gpu_tasks.row_max(matrix, out))

    def column_sum(self, matrix: Array, out: Array) -> None:
        submit(*gpu_tasks.column_sum(matrix, out))

    def update_rows(
        self, rule: Rule, table: Array, state: Array, rows: SparseRows, matrix: Array, rate: Number
    ) -> None:
        updates = getattr(self._scratch, "updates", None)
        if updates is None or updates.changes.shape != table.shape:
            updates = self._scratch.updates = gpu_tasks.RowUpdates(table)
        submit(*updates.tasks(rule, table, state, self.array(rows).parts, matrix, rate))

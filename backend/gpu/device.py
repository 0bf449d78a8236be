"""The primitives on CuPy."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

import array_api_compat.cupy
import cupy
import numpy as np
from numpy.typing import NDArray

from ..device import Device, Rule
from ..formulas import Array, Namespace, Number
from ..host.sparse import SparseRows
from ..scan import Scan
from ..threads import cores
from . import blas, sparse_tasks, tasks
from .graphs import Replay
from .launch import submit
from .sparse import GpuRows
from .streams import spare_stream, upload

_MOST_THREADS = 16
_MOST_SORTED_ROWS = 2**15  # the sort's time grows with their square


def _add(xp: Namespace, state: Array, mean_square: Array, rate: Number) -> tuple[Array, float]:
    return state, -1.0


def _on_its_gpu[Method: Callable[..., Any]](method: Method) -> Method:
    """Each thread has its own current GPU, and a new thread starts on the first."""

    @wraps(method)
    def call(device: "GpuDevice", *arguments: Any) -> Any:
        with device.place:
            return method(device, *arguments)

    return cast(Method, call)


class GpuDevice(Device):
    sweep_rows = 256
    chunk_rows = 16_384
    runs_apart = True

    def __init__(self, precision: str, rounding: str | None = None) -> None:
        super().__init__(array_api_compat.cupy, cupy.cuda.Device(), precision)
        self.threads, self.rounding = min(cores(), _MOST_THREADS), rounding
        self._scratch = threading.local()
        blas.wake(self.place.id)

    @_on_its_gpu
    def _placed(self, values: Any, dtype: Any) -> Array:
        if isinstance(values, cupy.ndarray):
            return cupy.asarray(values, dtype, "C")
        return upload(np.asarray(values), dtype)

    @_on_its_gpu
    def array(self, values: Any) -> Array:
        if isinstance(values, SparseRows):
            return values if self.holds(values) else GpuRows.from_host(values, self.dtype)
        return self._placed(values, self.dtype)

    @_on_its_gpu
    def sparse(self, matrix: Any) -> SparseRows:
        if isinstance(matrix.data, cupy.ndarray):
            return GpuRows.from_cupy(matrix, self.dtype)
        return super().sparse(matrix)

    def integers(self, values: Any) -> Array:
        is_short = getattr(values, "dtype", None) == np.int32
        return self._placed(values, np.int32 if is_short else np.int64)

    @_on_its_gpu
    def empty(self, *shape: int) -> Array:
        return cupy.empty(shape, self.dtype)

    def holds(self, values: Any) -> bool:
        return isinstance(values, cupy.ndarray | GpuRows)

    @_on_its_gpu
    def has_room_for(self, size: int) -> bool:
        pool = cupy.get_default_memory_pool()
        free = self.place.mem_info[0] + pool.free_bytes()
        if limit := pool.get_limit():
            free = min(free, limit - pool.used_bytes())
        return bool(size < free / 2)

    @_on_its_gpu
    def to_host(self, array: Array) -> NDArray[Any]:
        host: NDArray[Any] = cupy.asnumpy(array)
        return host

    @contextmanager
    def stream(self) -> Iterator[None]:
        with self.place, spare_stream() as stream, stream:
            try:
                yield
            finally:
                stream.synchronize()

    def scan(self) -> Scan:
        return Replay()

    @_on_its_gpu
    def take(self, rows: Array | SparseRows, picks: Array) -> Array:
        if isinstance(rows, SparseRows):
            return rows.take(picks)
        out = cupy.empty((len(picks), *rows.shape[1:]), rows.dtype)
        submit(tasks.take(rows, picks, out))
        return out

    @_on_its_gpu
    def product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        rows = self.array(rows)
        if rows.shape[1] != len(matrix):
            raise ValueError(f"Rows of {rows.shape[1]} inputs do not fit {len(matrix)} weights.")
        if isinstance(rows, GpuRows):
            submit(sparse_tasks.gather(rows.parts, matrix, out))
        elif tasks.is_small(len(rows), matrix.size):
            submit(tasks.product(rows, matrix, out))
        else:
            submit(*blas.product(rows, matrix, out, self.rounding))

    @_on_its_gpu
    def transposed_product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        rows = self.array(rows)
        if isinstance(rows, GpuRows):
            unused = self.empty(len(out))
            submit(tasks.clear(out))
            for start in range(0, len(matrix), _MOST_SORTED_ROWS):
                stop = start + _MOST_SORTED_ROWS
                self.update_rows(
                    _add, out, unused, rows.between(start, stop), matrix[start:stop], 0
                )
        elif not out.size:
            return
        elif tasks.is_small(len(rows), out.size):
            submit(*tasks.transposed_product(rows, matrix, out))
        else:
            submit(*blas.product(rows.T, matrix, out, self.rounding))

    @_on_its_gpu
    def dot(self, left: Array, right: Array) -> Number:
        out = cupy.empty((), np.float64)
        submit(*tasks.dot(left, right, out))
        return out

    @_on_its_gpu
    def row_max(self, matrix: Array, out: Array) -> None:
        submit(tasks.row_max(matrix, out))

    @_on_its_gpu
    def column_sum(self, matrix: Array, out: Array) -> None:
        submit(*tasks.column_sum(matrix, out))

    @_on_its_gpu
    def update_rows(
        self, rule: Rule, table: Array, state: Array, rows: SparseRows, matrix: Array, rate: Number
    ) -> None:
        placed = self.array(rows)
        if not (placed.most_entries and table.size):
            return
        # Buffers that an interrupted call has left uncleared are never used again.
        updates = vars(self._scratch).pop("updates", None) or sparse_tasks.RowUpdates()
        submit(*updates.tasks(rule, table, state, placed.parts, placed.most_entries, matrix, rate))
        self._scratch.updates = updates

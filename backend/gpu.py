"""The primitives on CuPy: the portable ones, with cuBLAS and cuSPARSE for products."""

from typing import Any

import array_api_compat.cupy
import cupy
import cupyx.scipy.sparse
from numpy.typing import NDArray

from .device import Device
from .formulas import Array
from .sparse import SparseRows


class GpuDevice(Device):
    sweep_rows = 256

    def __init__(self, precision: str) -> None:
        super().__init__(array_api_compat.cupy, cupy.cuda.Device(), precision)

    def has_room_for(self, size: int) -> bool:
        free = self.place.mem_info[0] + cupy.get_default_memory_pool().free_bytes()
        return bool(size < free / 2)

    def to_host(self, array: Array) -> NDArray[Any]:
        host: NDArray[Any] = cupy.asnumpy(array)
        return host

    def _operand(self, rows: Array | SparseRows) -> Array:
        if not isinstance(rows, SparseRows):
            return self.array(rows)
        canonical = rows.to_scipy().copy()
        canonical.sum_duplicates()  # on the device this would wait for a sort
        return cupyx.scipy.sparse.csr_matrix(canonical)

"""cuBLAS's product, by NumPy, on raw addresses."""

import ctypes
from enum import Enum
from types import SimpleNamespace

import numpy as np
from cupy.cuda import Device, runtime
from cupy.cuda.stream import by_pointer

Operation = Enum("Operation", "N T")
ComputeType = Enum("ComputeType", "COMPUTE_32F COMPUTE_32F_FAST_TF32 COMPUTE_64F")
GemmAlgo = Enum("GemmAlgo", "DEFAULT")
_TYPES = {
    runtime.CUDA_R_32F: np.float32,
    runtime.CUDA_R_64F: np.float64,
    runtime.CUDA_R_16BF: np.uint16,
}
_handles = []


def create():
    _handles.append(SimpleNamespace(device=Device(), stream=None))
    return len(_handles) - 1


def set_stream(handle, stream):
    _handles[handle].stream = by_pointer[stream]


def set_workspace(handle, address, size):
    """NumPy needs none."""


def _matrix(address, kind, stride, rows, columns, turn=Operation.N):
    """Stored by columns, ``stride`` elements apart."""
    if turn == Operation.T:
        return _matrix(address, kind, stride, columns, rows).T
    if stride < rows:
        raise ValueError("CUBLAS_STATUS_INVALID_VALUE")
    size = np.dtype(_TYPES[kind]).itemsize
    memory = (ctypes.c_char * (size * stride * columns)).from_address(address)
    return np.ndarray((rows, columns), _TYPES[kind], memory, strides=(size, size * stride))


def _widened(matrix):
    is_bfloat16 = matrix.dtype == np.uint16
    return (matrix.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else matrix


def gemm_ex(
    handle, a_turn, b_turn, m, n, k, alpha, a, a_kind, a_stride, b, b_kind, b_stride,
    beta, c, c_kind, c_stride, arithmetic, algorithm,
):  # fmt: skip
    Device().check_holds(_handles[handle])
    assert [_matrix(each, c_kind, 1, 1, 1).item() for each in (alpha, beta)] == [1, 0]

    def multiply():
        left = _matrix(a, a_kind, a_stride, m, k, a_turn)
        right = _matrix(b, b_kind, b_stride, k, n, b_turn)
        _matrix(c, c_kind, c_stride, m, n)[...] = _widened(left) @ _widened(right)

    _handles[handle].stream.enqueue(multiply)

"""Large products, by cuBLAS. CuPy's own cannot be captured in a graph, nor choose TF32."""

import threading
from contextlib import suppress
from functools import cache
from typing import Any

import cupy
import numpy as np
from nvmath.bindings import cublas

from .formulas import Array
from .gpu_tasks import Task

STAGE = "cuBLAS"
_WORKSPACE_BYTES = 2**25
_TYPES: dict[Any, Any] = {
    np.dtype(np.float32): (cupy.cuda.runtime.CUDA_R_32F, cublas.ComputeType.COMPUTE_32F),
    np.dtype(np.float64): (cupy.cuda.runtime.CUDA_R_64F, cublas.ComputeType.COMPUTE_64F),
}
_ONE_AND_ZERO = {dtype: np.array([1, 0], dtype) for dtype in _TYPES}
_lock = threading.Lock()  # a handle holds one stream and one workspace at a time


@cache
def _handle(device: int) -> int:
    return int(cublas.create())


def _start(place: Any) -> None:
    with suppress(Exception), place, _lock:  # the first product reports any failure
        _handle(place.id)


@cache
def wake(device: int) -> None:
    """Starting CUDA and cuBLAS takes about a second, which can pass while the data is read."""
    threading.Thread(target=_start, args=[cupy.cuda.Device(device)]).start()


def workspace() -> Array:
    """Products that may run at the same time need one each."""
    return cupy.empty(_WORKSPACE_BYTES, np.uint8)


def product(left: Array, right: Array, out: Array, tf32: bool) -> Task:
    return Task(STAGE, (left, right, out, tf32), (out,))


def fills_the_gpu(task: Task) -> bool:
    left, right, *_ = task.arguments
    return bool(len(left) * right.size >= 2**30)


def _layout(matrix: Array) -> tuple[int, int]:
    """cuBLAS reads by columns, so it sees a matrix that is stored by rows as its transpose."""
    if matrix.flags.c_contiguous:
        return cublas.Operation.N, matrix.shape[1]
    return cublas.Operation.T, matrix.shape[0]


def multiply(tasks: list[Task], scratch: Array, stream: Any) -> None:
    for task in tasks:
        _multiply(task, scratch, stream)


def _multiply(task: Task, scratch: Array, stream: Any) -> None:
    left, right, out, tf32 = task.arguments
    (left_turn, left_stride), (right_turn, right_stride) = _layout(left), _layout(right)
    kind, arithmetic = _TYPES[out.dtype]
    if tf32 and out.dtype == np.float32:
        arithmetic = cublas.ComputeType.COMPUTE_32F_FAST_TF32
    (rows, width), one = out.shape, _ONE_AND_ZERO[out.dtype].ctypes.data
    with _lock:
        handle = _handle(cupy.cuda.runtime.getDevice())
        cublas.set_stream(handle, stream.ptr)
        cublas.set_workspace(handle, scratch.data.ptr, scratch.nbytes)
        cublas.gemm_ex(
            handle, right_turn, left_turn, width, rows, left.shape[1],
            one, right.data.ptr, kind, right_stride, left.data.ptr, kind, left_stride,
            one + out.itemsize, out.data.ptr, kind, width, arithmetic, cublas.GemmAlgo.DEFAULT,
        )  # fmt: skip

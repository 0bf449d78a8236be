"""Large products, by cuBLAS. CuPy's own cannot be captured in a graph, nor set a precision."""

import threading
from contextlib import suppress
from functools import cache
from typing import Any

import cupy
import numpy as np
from nvmath.bindings import cublas

from ..formulas import Array
from .tasks import Task, narrow

STAGE = "cuBLAS"
_WORKSPACE_BYTES = 2**25
_TYPES = {
    "f4": cupy.cuda.runtime.CUDA_R_32F,
    "f8": cupy.cuda.runtime.CUDA_R_64F,
    "u2": 14,  # CUDA_R_16BF, which CuPy does not name
}
_ONE_AND_ZERO = {kind: np.array([1, 0], kind) for kind in ("f4", "f8")}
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


def product(left: Array, right: Array, out: Array, rounding: str | None) -> list[Task]:
    """``rounding`` is "tf32" or "bf16" to shorten float32 operands. The sums stay float32."""
    is_single, depth, copying = out.dtype == np.float32, len(right), []
    if is_single and rounding == "bf16":
        (copy_left, left), (copy_right, right) = narrow(left), narrow(right)
        copying = [copy_left, copy_right]
    arguments = left, right, out, depth, is_single and rounding == "tf32"
    return [*copying, Task(STAGE, arguments, (out,))]


def fills_the_gpu(task: Task) -> bool:
    _, _, out, depth, _ = task.arguments
    return bool(out.size * depth >= 2**30)


def _layout(matrix: Array) -> tuple[int, int]:
    """cuBLAS reads by columns, so it sees a matrix that is stored by rows as its transpose."""
    if matrix.flags.c_contiguous:
        return cublas.Operation.N, matrix.shape[1]
    return cublas.Operation.T, matrix.shape[0]


def multiply(tasks: list[Task], scratch: Array, stream: Any) -> None:
    for task in tasks:
        _multiply(task, scratch, stream)


def _multiply(task: Task, scratch: Array, stream: Any) -> None:
    left, right, out, depth, tf32 = task.arguments
    (left_turn, left_stride), (right_turn, right_stride) = _layout(left), _layout(right)
    kind, out_kind = _TYPES[left.dtype.str[1:]], out.dtype.str[1:]
    arithmetic = "COMPUTE_32F_FAST_TF32" if tf32 else f"COMPUTE_{8 * out.itemsize}F"
    (rows, width), one = out.shape, _ONE_AND_ZERO[out_kind].ctypes.data
    with _lock:
        handle = _handle(cupy.cuda.runtime.getDevice())
        cublas.set_stream(handle, stream.ptr)
        cublas.set_workspace(handle, scratch.data.ptr, scratch.nbytes)
        cublas.gemm_ex(
            handle, right_turn, left_turn, width, rows, depth,
            one, right.data.ptr, kind, right_stride, left.data.ptr, kind, left_stride,
            one + out.itemsize, out.data.ptr, _TYPES[out_kind], width,
            cublas.ComputeType[arithmetic], cublas.GemmAlgo.DEFAULT,
        )  # fmt: skip

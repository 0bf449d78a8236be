"""CUDA streams, and moving large arrays to the GPU."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..formulas import Array
from ..threads import in_parallel

_PIECE_BYTES = 2**23
_COPYING_THREADS = 8

# CuPy keeps freed memory for the stream that used it, so streams are reused, never dropped.
_idle: defaultdict[int, list[Any]] = defaultdict(list)


@contextmanager
def spare_stream() -> Iterator[Any]:
    idle = _idle[cupy.cuda.runtime.getDevice()]
    try:
        stream = idle.pop()
    except IndexError:
        stream = cupy.cuda.Stream(non_blocking=True)
    try:
        yield stream
    finally:
        idle.append(stream)


def upload(values: NDArray[Any], dtype: DTypeLike) -> Array:
    """A large array goes in pieces, through pinned memory, which several threads fill at once."""
    out, stream = cupy.empty(values.shape, dtype), cupy.cuda.get_current_stream()
    if out.nbytes < 4 * _PIECE_BYTES:
        out.set(np.asarray(values, dtype, order="C"))
        stream.synchronize()  # so that any stream may use it
        return out
    rows = max(_PIECE_BYTES * len(out) // out.nbytes, 1)

    def send(start: int) -> None:
        piece = values[start : start + rows]
        with out.device:
            staged = cupyx.empty_pinned(piece.shape, dtype)
            staged[...] = piece
            out[start : start + rows].set(staged, stream)
            stream.record().synchronize()

    in_parallel(send, range(0, len(out), rows), _COPYING_THREADS)
    return out

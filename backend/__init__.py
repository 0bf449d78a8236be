"""Where arrays live and how work runs. Nothing here knows what a neural network is."""

from .device import Device
from .formulas import Array, Column, Matrix, Namespace, Number, Row, RowSum
from .fusing import fuse
from .host.sparse import SparseRows
from .selection import (
    BACKENDS,
    BackendError,
    device_of,
    is_foreign,
    is_gpu_sparse,
    select_device,
    to_host,
    visible_gpus,
    within_reach,
)

__all__ = [
    "BACKENDS",
    "Array",
    "BackendError",
    "Column",
    "Device",
    "Matrix",
    "Namespace",
    "Number",
    "Row",
    "RowSum",
    "SparseRows",
    "device_of",
    "fuse",
    "is_foreign",
    "is_gpu_sparse",
    "select_device",
    "to_host",
    "visible_gpus",
    "within_reach",
]

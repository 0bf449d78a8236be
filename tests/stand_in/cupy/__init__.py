"""A stand-in for the parts of CuPy that SmartCart calls. docs/gpu.md says what it can show."""

import sys
from types import ModuleType, SimpleNamespace

import numpy as np

from . import cuda
from ._array import ndarray, on_device
from .cuda.compiler import RawKernel


def _poisoned(values):
    """Memory that nothing has written is NaN, or an index far out of range."""
    values[...] = np.nan if values.dtype.kind == "f" else np.array(0x7F7F7F7F).astype(values.dtype)
    return ndarray(values)


def empty(shape, dtype=None, order="C"):
    return _poisoned(np.empty(shape, dtype, order))


def empty_like(like, dtype=None, order="K", subok=None, shape=None):
    return _poisoned(np.empty_like(like.values, dtype, order, shape=shape))


def array(values, dtype=None, copy=True, order="K"):
    if isinstance(values, ndarray) and values.device == cuda.Device():
        converted = np.array(values.values, dtype, copy=copy or None, order=order)
        return values if converted is values.values else ndarray(converted)
    converted = np.array(getattr(values, "values", values), dtype, order=order)
    if converted.dtype.kind not in "biufc":
        raise ValueError(f"Unsupported dtype {converted.dtype}")
    return ndarray(converted)


def asarray(values, dtype=None, order="K"):
    return array(values, dtype, False, order)


def asnumpy(values):
    return values.get() if isinstance(values, ndarray) else np.asarray(values)


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0, get_limit=lambda: 0)


def _borrow(module, namespace):
    """The rest are NumPy's."""
    for name in module.__all__:
        value = vars(module).get(name)
        is_plain = isinstance(value, type) or not callable(value) or name.endswith("dtype")
        if not name.startswith("_") and not isinstance(value, ModuleType | None):
            namespace.setdefault(name, value if is_plain else on_device(value))


for _module in np.fft, np.linalg:
    _name = _module.__name__.replace("numpy", "cupy")
    sys.modules[_name] = globals()[_name.partition(".")[2]] = ModuleType(_name)
    _borrow(_module, vars(sys.modules[_name]))
_borrow(np, globals())
__all__ = ["RawKernel", *(name for name in np.__all__ if name in globals() and name[0] != "_")]

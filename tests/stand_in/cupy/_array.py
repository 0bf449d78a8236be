"""An array that keeps its values in NumPy, and refuses what CuPy's refuses."""

from functools import wraps
from types import SimpleNamespace

import numpy as np

from .cuda import Device, get_current_stream


def _unwrapped(value):
    if isinstance(value, ndarray):
        Device().check_holds(value)
        return value.values
    if isinstance(value, np.ndarray) and value.ndim:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return type(value)(map(_unwrapped, value)) if type(value) in (list, tuple) else value


def _wrapped(value):
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value))
    return type(value)(map(_wrapped, value)) if type(value) in (list, tuple) else value


def on_device(function):
    """A NumPy function as one of CuPy's. A capture notes that it ran, but cannot replay it."""

    @wraps(function)
    def call(*arguments, **options):
        arguments, options = _unwrapped(arguments), {k: _unwrapped(v) for k, v in options.items()}
        if (stream := get_current_stream()).is_capturing():
            stream.enqueue(lambda: _refuse_to_replay(function))
        return _wrapped(function(*arguments, **options))

    return call


def _refuse_to_replay(function):
    raise NotImplementedError(f"The stand-in cannot replay {function}.")


def _viewing(function):
    def call(self, *arguments):
        return ndarray(function(self.values, *arguments), self.device)

    return call


def _fetching(convert):
    return lambda self: convert(self.get())


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, values, device=None):
        self.values, self.device = values, device or Device()
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __getattr__(self, name):
        if name in ("dtype", "flags", "itemsize", "nbytes", "ndim", "shape", "size", "strides"):
            return getattr(self.values, name)
        if name in ("all", "any", "argmax", "astype", "copy", "fill", "max", "min", "sum"):
            return on_device(getattr(np.ndarray, name)).__get__(self)
        raise AttributeError(name)

    T, mT = property(_viewing(np.transpose)), property(_viewing(np.matrix_transpose))
    reshape, ravel, view = map(_viewing, (np.ndarray.reshape, np.ravel, np.ndarray.view))
    __bool__, __float__, __int__ = map(_fetching, (bool, float, int))
    tolist, item = map(_fetching, (np.ndarray.tolist, np.ndarray.item))
    __setitem__ = on_device(np.ndarray.__setitem__)

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        index = index if isinstance(index, tuple) else (index,)
        if any(isinstance(part, ndarray | np.ndarray | list) for part in index):
            return on_device(np.ndarray.__getitem__)(self, index)
        has_ellipsis = any(part is ... for part in index)
        return ndarray(self.values[index if has_ellipsis else (*index, ...)], self.device)

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __array_ufunc__(self, ufunc, method, *operands, **options):
        result = on_device(getattr(ufunc, method))(*operands, **options)
        return options["out"][0] if "out" in options else result

    def __array_function__(self, function, types, arguments, options):
        import cupy

        return getattr(cupy, function.__name__)(*arguments, **options)

    def get(self):
        get_current_stream().synchronize()
        return self.values.copy()

    def set(self, values, stream=None):
        if (values.dtype, values.shape) != (self.dtype, self.shape):
            raise TypeError(f"{values.dtype} {values.shape} does not fit {self.dtype} {self.shape}")
        self.values[...] = values

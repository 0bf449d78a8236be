"""The ``cpu|gpu`` switch."""

import os
from functools import cache
from typing import Any

import numpy as np
from array_api_compat import array_namespace, device, is_array_api_obj, is_cupy_array
from numpy.typing import NDArray

from .cpu.device import CpuDevice
from .device import Device
from .formulas import Array


class BackendError(RuntimeError):
    """The requested backend cannot run on this machine."""


BACKENDS = ("cpu", "gpu", "gpu-tf32", "gpu-bf16")
_INSTALL = (
    'Install SmartCart with the extra for your CUDA version: pip install ".[cuda12]" or '
    'pip install ".[cuda13]".'
)
_cpu = cache(CpuDevice)


def visible_gpus() -> list[str]:
    """Each GPU, as CUDA_VISIBLE_DEVICES would name it. This takes none of their memory."""
    try:
        import cupy
    except ImportError as error:
        raise BackendError(
            f"The GPU backend needs CuPy, which is not installed. {_INSTALL}"
        ) from error
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise BackendError(
            f"CuPy is installed but found no working NVIDIA driver or GPU ({error}). "
            "Install the NVIDIA driver, and check that nvidia-smi lists a GPU."
        ) from error
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


def _gpu(precision: str, rounding: str | None = None) -> Device:
    visible_gpus()
    try:
        from .gpu.device import GpuDevice
    except ModuleNotFoundError as error:
        raise BackendError(f"The GPU backend needs nvmath-python ({error}). {_INSTALL}") from error
    return GpuDevice(precision, rounding)


def is_foreign(values: Any) -> bool:
    """Whether ``values`` is an array of a library other than NumPy."""
    return not isinstance(values, np.ndarray | np.generic) and bool(is_array_api_obj(values))


def is_gpu_sparse(values: Any) -> bool:
    return type(values).__module__.startswith("cupyx.")


def device_of(values: Any, precision: str = "float32") -> Device:
    """The device that holds ``values``. Anything but another library's array is on the CPU."""
    if not is_foreign(values):
        return _cpu(precision)
    if is_cupy_array(values):
        return _gpu(precision)
    return Device(array_namespace(values), device(values), precision)


def select_device(backend: str | None, like: Any = None, precision: str = "float32") -> Device:
    """The device for ``backend``: one of `BACKENDS`, or None to follow the array ``like``."""
    if backend is None:
        return device_of(like, precision)
    if backend == "cpu":
        return _cpu(precision)
    if backend in BACKENDS:
        return _gpu(precision, backend.partition("-")[2] or None)
    raise ValueError(f"backend must be one of {', '.join(BACKENDS)} or None, not {backend!r}.")


def to_host(array: Any) -> NDArray[Any]:
    return device_of(array).to_host(array)


def within_reach(values: Any, device: Device) -> Array:
    """``values`` as they are if they belong to the device's library, and otherwise on the host."""
    return values if is_foreign(values) and device_of(values).xp is device.xp else to_host(values)

from types import SimpleNamespace

from .device import Device, device_count
from .stream import Stream, get_current_stream

__all__ = ["Device", "Stream", "get_current_stream", "runtime"]

runtime = SimpleNamespace(
    CUDA_R_32F=0,
    CUDA_R_64F=1,
    CUDA_R_16BF=14,
    getDevice=lambda: Device().id,
    getDeviceCount=device_count,
)

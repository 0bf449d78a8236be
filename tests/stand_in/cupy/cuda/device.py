"""Two devices, of which each thread has a current one."""

import os
import threading


class _Current(threading.local):
    def __init__(self):
        self.ids = [0]


_current = _Current()


def device_count():
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0,1")
    if not visible:
        raise RuntimeError("cudaErrorNoDevice")
    return len(visible.split(","))


class Device:
    compute_capability = "90"
    mem_info = 2**33, 2**33

    def __init__(self, device=None):
        self.id = _current.ids[-1] if device is None else int(device)
        if self.id >= device_count():
            raise RuntimeError("cudaErrorInvalidDevice")

    def __int__(self):
        return self.id

    def __eq__(self, other):
        return isinstance(other, Device) and self.id == other.id

    def __hash__(self):
        return self.id

    def __enter__(self):
        _current.ids.append(self.id)
        return self

    def __exit__(self, *_):
        _current.ids.pop()

    def use(self):
        _current.ids[-1] = self.id

    def check_holds(self, thing):
        if thing.device != self:
            raise ValueError(f"It is on device {thing.device.id}, and device {self.id} is current.")

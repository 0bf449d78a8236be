"""CUDA C++, compiled for the host."""

import ctypes
import hashlib
import os
import random
import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from .device import Device
from .stream import get_current_stream

_HERE = Path(__file__).parent
_FLAGS = "-std=c++17 -shared -fPIC -pipe -w -fwrapv -fno-strict-aliasing -U_FORTIFY_SOURCE"
_coin = random.Random(0)


def _library(source, *flags):
    """Loaded so that calls hold the GIL: the emulated threads belong to one launch at a time."""
    folder = Path(os.environ["STAND_IN_CACHE"])
    path = folder / f"{hashlib.sha256(repr((source, _FLAGS, flags)).encode()).hexdigest()}.so"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            built = Path(scratch, "built.so")
            command = ["c++", *_FLAGS.split(), *flags, "-o", built, "-xc++", "-"]
            subprocess.run(command, input=source.encode(), check=True)
            built.replace(path)
    return str(path)


@cache
def _threads():
    path = _library((_HERE / "threads.cpp").read_text(), "-O2")
    launch = ctypes.PyDLL(path, ctypes.RTLD_GLOBAL).launch
    launch.restype = ctypes.c_bool
    return launch


def _slot(argument):
    if isinstance(argument, int | float):
        return struct.pack("d" if isinstance(argument, float) else "q", argument)
    Device().check_holds(argument)
    return struct.pack("P", argument.data.ptr)


class RawKernel:
    def __init__(self, code, name, options=()):
        self.code, self.name = code, name

    def compile(self):
        entry = f'extern "C" void entry(const long long* a) {{ call_with({self.name}, a); }}'
        source = "\n".join([(_HERE / "device_code.h").read_text(), self.code, entry])
        _threads()
        self._entry = ctypes.PyDLL(_library(source, "-O0", "-fvisibility-inlines-hidden")).entry

    def __call__(self, grid, block, args, stream=None):
        # A graph keeps these bytes alone: no array stays alive, and no number changes.
        slots = b"".join(map(_slot, args))

        def run():
            if not _threads()(self._entry, slots, *grid, *block, _coin.random() < 0.5):
                raise RuntimeError("Some threads wait at a barrier that the others never reach.")

        (stream or get_current_stream()).enqueue(run)

from types import SimpleNamespace

import numpy as np
import pytest


class Plannable(np.ndarray):
    """Enough like a CuPy array to plan kernels with."""

    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)


@pytest.fixture
def plannable():
    return lambda values: values.view(Plannable)


@pytest.fixture
def nvrtc():
    """Compiles CUDA C++ to machine code, which needs no GPU and no driver."""
    library = pytest.importorskip("cupy.cuda.nvrtc")

    def machine_code(source):
        program = library.createProgram(source, "fused.cu", (), ())
        try:
            library.compileProgram(program, ["--std=c++17", "-arch=sm_80"])
        except library.NVRTCError:
            pytest.fail(library.getProgramLog(program))
        return library.getCUBIN(program)

    return machine_code

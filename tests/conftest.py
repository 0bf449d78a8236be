import os

# Test processes run side by side, so each keeps to one BLAS thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from dataclasses import dataclass

import array_api_strict
import numpy as np
import pytest
from hypothesis import settings
from smartcart.backend import BackendError, device_of, select_device

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@dataclass(frozen=True)
class Library:
    """An array library, and the place in it where the tests put their arrays."""

    namespace: object
    place: object

    def asarray(self, values):
        return self.namespace.asarray(np.array(values), device=self.place)

    def device(self, precision="float64"):
        return device_of(self.asarray([0.0]), precision)


@pytest.fixture(params=["numpy", "strict", pytest.param("cupy", marks=pytest.mark.gpu)])
def xp(request):
    if request.param == "numpy":
        return Library(np, "cpu")
    if request.param == "strict":
        # A non-default device catches any array that is left on the host.
        return Library(array_api_strict, array_api_strict.Device("device1"))
    try:
        gpu = select_device("gpu")
    except BackendError as error:
        pytest.skip(str(error))
    return Library(gpu.xp, gpu.place)

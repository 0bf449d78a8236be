import subprocess
import sys
from types import SimpleNamespace

import pytest
from smartcart.backend import BackendError, select_device
from smartcart.nets import MLPClassifier


def test_the_gpu_without_cupy_says_what_to_install(monkeypatch):
    def refuse_cupy(name, *_):
        if name == "cupy":
            raise ModuleNotFoundError(name)

    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=refuse_cupy), *sys.meta_path])
    with pytest.raises(BackendError, match=r"CuPy, which is not installed.*cuda12"):
        MLPClassifier(backend="gpu").fit([[0], [1]], [0, 1])


def test_the_gpu_without_a_driver_says_so(monkeypatch):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    runtime = SimpleNamespace(getDeviceCount=no_driver)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=SimpleNamespace(runtime=runtime)))
    with pytest.raises(BackendError, match="NVIDIA driver"):
        select_device("gpu")


def test_an_unknown_backend_is_refused():
    with pytest.raises(ValueError, match="tpu"):
        select_device("tpu")


def test_importing_needs_no_cupy():
    code = "import sys, smartcart.catalog, smartcart.nets; sys.exit('cupy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

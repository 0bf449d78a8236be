import os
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


def test_the_gpu_without_a_driver_says_so():
    pytest.importorskip("cupy")
    code = "import smartcart.backend as backend; backend.select_device('gpu')"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"BackendError: CuPy is installed but found no working NVIDIA driver" in ended.stderr


def test_an_unknown_backend_is_refused():
    with pytest.raises(ValueError, match="tpu"):
        select_device("tpu")


def test_importing_needs_no_cupy():
    code = "import sys, smartcart.catalog, smartcart.nets; sys.exit('cupy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

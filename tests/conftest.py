import os

# Test processes run side by side, so each keeps to one BLAS or OpenMP thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import array_api_strict
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from smartcart.backend import BackendError, device_of, select_device
from smartcart.catalog import CatalogClassifier
from smartcart.data import make_catalog
from smartcart.scripts.app import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--stand-in", action="store_true", help="run the GPU's code on the host")


def pytest_configure(config):
    if config.getoption("--stand-in"):
        folder = str(Path(__file__).with_name("stand_in"))
        sys.path.insert(0, folder)
        # Dask's workers find it too.
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, os.environ.get("PYTHONPATH", folder)])
        os.environ["STAND_IN_CACHE"] = str(config.cache.mkdir("stand_in"))


def pytest_runtest_setup(item):
    if not item.config.getoption("--stand-in"):
        if item.get_closest_marker("stand_in"):
            pytest.skip("it needs --stand-in")
    elif not shutil.which("c++"):
        pytest.skip("the GPU's stand-in needs a C++ compiler: c++ is not on the PATH")
    elif item.get_closest_marker("hardware"):
        pytest.skip("it needs a real GPU")


@dataclass(frozen=True)
class Library:
    """An array library, and the place in it where the tests put their arrays."""

    namespace: object
    place: object

    def asarray(self, values):
        return self.namespace.asarray(np.array(values), device=self.place)

    def device(self, precision="float64"):
        return device_of(self.asarray([0.0]), precision)


OTHER_LIBRARIES = ["strict", pytest.param("cupy", marks=pytest.mark.gpu)]


def library_for(request):
    if request.param == "numpy":
        return Library(np, "cpu")
    if request.param == "strict":
        # A non-default device catches any array that is left on the host.
        return Library(array_api_strict, array_api_strict.Device("device1"))
    gpu = request.getfixturevalue("gpu")
    return Library(gpu.xp, gpu.place)


@pytest.fixture(params=["numpy", *OTHER_LIBRARIES])
def xp(request):
    return library_for(request)


@pytest.fixture(params=OTHER_LIBRARIES)
def other_xp(request):
    """For a test that takes NumPy's result as the right one."""
    return library_for(request)


@pytest.fixture
def gpu():
    try:
        return select_device("gpu")
    except BackendError as error:
        pytest.skip(str(error))


@pytest.fixture
def cupy(gpu):
    return sys.modules["cupy"]


class Shell:
    """Runs the command line in this process, in a folder of its own."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, line):
        self.monkeypatch.setattr(sys, "argv", ["smartcart", *shlex.split(line)])
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return SimpleNamespace(code=ended.value.code, **self.capsys.readouterr()._asdict())

    def ok(self, line):
        result = self(line)
        assert result.code == 0, result.err
        return result

    def json(self, line):
        return json.loads(self.ok(f"{line} --json").out)

    def refusal(self, line):
        result = self(line)
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), result
        return result.err


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(monkeypatch, capsys)


@pytest.fixture(scope="session")
def products():
    return make_catalog(1500, 6, text=True)


@pytest.fixture(scope="session")
def new_products():
    return make_catalog(3000, 6, text=True, seed=1)


@pytest.fixture(scope="session")
def classifier(products):
    return CatalogClassifier().fit(products.drop(columns="category"), products["category"])


def invented(count, seed, letters="abcdefghiklmnoprstu"):
    return ["".join(word) for word in np.random.default_rng(seed).choice(list(letters), (count, 7))]


@pytest.fixture(scope="session")
def stock():
    """Makes products with names of their own, of which the title's last word tells about 73%."""

    def make(rows, seed=0, language=0):
        random, nouns = np.random.default_rng([seed, 1]), np.array(invented(24, [language, 2]))
        label = random.integers(0, 6, rows)
        told = np.where(random.random(rows) < 0.68, label, random.integers(0, 6, rows))
        words = (
            random.choice(invented(40, [language, 3]), rows),
            invented(rows, [seed, language, 4]),
            nouns[4 * told + random.integers(0, 4, rows)],
        )
        titles = [" ".join(each) for each in zip(*words, strict=True)]
        return pd.DataFrame({"title": titles, "category": [f"class{n}" for n in label]})

    return make

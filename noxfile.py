"""Checks and benchmarks. `nox` alone runs every check."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nox

ROOT = Path(__file__).parent.resolve()
PACKAGES = ["backend", "catalog", "data", "nets", "scripts"]
PYTHONS = ["3.14", "3.15"]  # CatBoost, a peer in the benchmarks, has no build for the second
CUDA = os.environ.get("CUDA", "cuda13")
# `nox -j 2` runs two sessions at once, so each gets half the cores.
WORKERS = min((os.cpu_count() or 1) // 2, 4)
PYTEST = ["pytest", "-q", "-n", str(WORKERS if WORKERS > 1 else 0)]
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")

nox.options.sessions = ["lint", "types", "tests", "stand_in", "package", "gpu"]
nox.options.default_venv_backend = "uv|virtualenv"  # uv fills the environments much sooner
nox.options.allow_parallel = True
nox.options.reuse_venv = "yes"
nox.options.download_python = "never"


def install(session: nox.Session, *groups: str, extras: str = "") -> None:
    session.install("-e", f".{extras}", *nox.project.dependency_groups(PROJECT, *groups))


@contextmanager
def namespace_folder(session: nox.Session) -> Iterator[Path]:
    """Work in a copy laid out as it installs, since static tools cannot follow package-dir."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        for package in PACKAGES:
            shutil.copytree(ROOT / package, Path("smartcart", package))
        yield Path(folder)


@nox.session
def lint(session: nox.Session) -> None:
    """Style, and the direction of imports."""
    session.install(*nox.project.dependency_groups(PROJECT, "lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    with namespace_folder(session):
        session.run("lint-imports", str(ROOT / "pyproject.toml"))


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source."""
    session.install(
        *PROJECT["project"]["dependencies"], *nox.project.dependency_groups(PROJECT, "types")
    )
    options = [
        "--config-file",
        str(ROOT / "pyproject.toml"),
        "--cache-dir",
        str(ROOT / ".mypy_cache"),
    ]
    with namespace_folder(session):
        session.run("mypy", *options, "smartcart")


@nox.session(python=PYTHONS)
def tests(session: nox.Session) -> None:
    """Every test that needs no GPU."""
    install(session, "test", *["kernels"] * (sys.platform != "darwin"), extras="[dask]")
    session.run(*PYTEST, "-m", "not gpu", *session.posargs, env=ONE_THREAD)


@nox.session(python=PYTHONS[0])
def stand_in(session: nox.Session) -> None:
    """The GPU's code, compiled for the host. It needs a C++ compiler."""
    install(session, "test", extras="[dask]")
    session.run(*PYTEST, "-m", "gpu", "--stand-in", *session.posargs, env=ONE_THREAD)


@nox.session(allow_parallel=False)
def gpu(session: nox.Session) -> None:
    """The same tests on CuPy. Set CUDA=cuda12 for a CUDA 12 driver."""
    if shutil.which("nvidia-smi") is None:
        session.skip("no NVIDIA GPU was found: nvidia-smi is not on the PATH")
    install(session, "test", extras=f"[{CUDA}]")
    # Without this, a broken CuPy would skip every test and pass.
    session.run("python", "-c", "import smartcart.backend as b; b.select_device('gpu')")
    session.run("pytest", "-q", "-m", "gpu")


@nox.session(python=PYTHONS)
def package(session: nox.Session) -> None:
    """Build a wheel, install it, and run the main job away from the checkout."""
    session.install("build")
    with tempfile.TemporaryDirectory() as folder:
        # From a copy, since building writes into the source and another session may be building.
        skipped = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build")
        source = shutil.copytree(ROOT, Path(folder, "source"), ignore=skipped)
        session.run("python", "-m", "build", "--outdir", folder, str(source), silent=True)
        wheel = str(next(Path(folder).glob("*.whl")))
        session.install(wheel)
        session.install("--force-reinstall", "--no-deps", wheel)
        with session.chdir(folder):
            for command in (
                "generate products.csv --text",
                "generate new.csv --text --seed 1",
                "train products.csv --out shop.smartcart",
                "evaluate shop.smartcart new.csv",
                "predict shop.smartcart new.csv --out labelled.csv",
                "compare --report verdict.html",
            ):
                session.run("smartcart", *command.split(), silent=True)


@nox.session(python=PYTHONS[0], allow_parallel=False)
def bench(session: nox.Session) -> None:
    """Time SmartCart beside its peers: nox -s bench -- [DATA_FOLDER] [--only NAME ...]."""
    if any(argument.startswith("gpu") for argument in session.posargs):
        install(session, "bench", extras=f"[dask,{CUDA}]")
        session.install(f"jax[{CUDA}]")
    else:
        install(session, "bench", extras="[dask]")
    session.run("python", "-m", "benchmarks", *session.posargs)

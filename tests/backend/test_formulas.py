import importlib
import os
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
import smartcart.nets
from smartcart.backend import Matrix, Namespace, fuse, to_host
from smartcart.backend.formulas import Formula
from smartcart.backend.gpu.plan import Kernel, source_of
from smartcart.backend.gpu.tasks import formula_task

FORMULAS = {
    value.function.__name__: value
    for module in pkgutil.iter_modules(smartcart.nets.__path__)
    for value in vars(importlib.import_module(f"smartcart.nets.{module.name}")).values()
    if isinstance(value, Formula)
}
WHOLE_NUMBERS = {"row", "unit", "label", "classes"}


def operands_for(formula, precision):
    random = np.random.default_rng(0)
    shapes = {"matrix": (7, 37), "row": (37,), "column": (7,)}
    operands = []
    for name, role in formula.operands.items():
        if role in ("int", "float"):
            operands.append(2**31 if role == "int" else random.uniform(0.1, 0.9))
        elif name in WHOLE_NUMBERS:
            operands.append(random.integers(0, 5, shapes[role]))
        else:
            lowest = 0.1 if name in ("square", "total", "variance") else -2
            operands.append(random.uniform(lowest, 2, shapes[role]).astype(precision))
    return operands + [np.zeros(7, precision) for role in formula.results if role == "sum"]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 2e-5), ("float64", 1e-12)])
@pytest.mark.parametrize("name", sorted(FORMULAS))
def test_each_formula_agrees_with_its_unfused_form_on_numpy(xp, name, precision, tolerance):
    formula = FORMULAS[name]
    before, expected = operands_for(formula, precision), operands_for(formula, precision)
    actual = [xp.asarray(o) if isinstance(o, np.ndarray) else o for o in before]
    formula.unfused(*expected)
    formula(*actual)
    assert not all(map(np.array_equal, expected, before))
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(to_host(got), wanted, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_every_formula_compiles_for_a_gpu(plannable, nvrtc, precision):
    tasks = []
    for formula in FORMULAS.values():
        operands = [plannable(o) if np.ndim(o) else o for o in operands_for(formula, precision)]
        tasks.append(formula_task(formula, operands))
    assert nvrtc(source_of(Kernel.of([[task] for task in tasks]).outline))


@fuse
def exponential(xp: Namespace, x: Matrix) -> Matrix:
    return xp.exp(x)


@pytest.mark.parametrize(("precision", "limit"), [("float32", 87), ("float64", 708)])
def test_the_compiled_exponential_is_exact_to_rounding(precision, limit):
    x = np.linspace(-limit, limit, 100_001, dtype=precision)[None, :]
    expected = np.exp(x.astype(np.longdouble))
    exponential(x)
    assert np.abs(x / expected - 1).max() < 2 * np.finfo(precision).eps


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_the_compiled_exponential_keeps_infinity_and_nan(precision):
    x = np.array([[-np.inf, -1e30, 1e30, np.inf, np.nan] * 20], precision)
    exponential(x)
    np.testing.assert_array_equal(x, [[0, 0, np.inf, np.inf, np.nan] * 20])


SCALING = """
import numpy as np, settings
from settings import K
from smartcart.backend import Matrix, Namespace, fuse
from smartcart.backend.host.jit import inlined

@inlined
def helper(x):
    return x * K

@fuse
def scale(xp: Namespace, x: Matrix) -> Matrix:
    return {}

x = np.ones((1, 1))
scale(x)
print(x.item())
"""


@pytest.mark.parametrize("result", ["x * K", "x * settings.K", "helper(x)"])
def test_the_disk_cache_notices_a_changed_global(tmp_path, result):
    (tmp_path / "scaling.py").write_text(SCALING.format(result))
    command = [sys.executable, "-B", tmp_path / "scaling.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for factor in 2.0, 3.0, 2.0:
        (tmp_path / "settings.py").write_text(f"K = {factor}")
        assert float(subprocess.check_output(command, env=environment)) == factor
    assert len(list(tmp_path.rglob("*scale*.nbc"))) == 2  # the third run found the first's code

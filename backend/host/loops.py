"""Compile a formula into a loop over NumPy arrays."""

import types
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from . import scalars
from .jit import inlined, kernel

_MATH_VERSION = zlib.crc32(Path(scalars.__file__).read_bytes())
_ELEMENT = {"matrix": "{}[i, j]", "row": "{}[j]", "column": "{}_i", "float": "{}_", "int": "{}_"}


def on_scalars(function: Callable[..., Any], real: type) -> Callable[..., Any]:
    """Compile ``function`` for single numbers, with its float constants in precision ``real``."""
    code = function.__code__
    constants = tuple(real(c) if type(c) is float else c for c in code.co_consts)
    return inlined(types.FunctionType(code.replace(co_consts=constants), function.__globals__))


def _names_in(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _fingerprint(value: Any, names: set[str], path: tuple[int, ...] = ()) -> object:
    """All that compiling ``value`` would freeze. ``names`` are the attributes read of a module."""
    value = getattr(value, "py_func", value)  # a helper that Numba compiles
    if id(value) in path:
        return None
    path = (*path, id(value))
    match value:
        case types.FunctionType():
            names = _names_in(value.__code__)
            read = [value.__globals__.get(name) for name in sorted(names)]
            return _fingerprint((value.__code__, value.__defaults__, *read), names, path)
        case types.CodeType():
            return value.co_code, value.co_names, _fingerprint(value.co_consts, names, path)
        case types.ModuleType():
            return _fingerprint([vars(value).get(name) for name in sorted(names)], names, path)
        case tuple() | list():
            return [_fingerprint(item, names, path) for item in value]
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case None | int() | float() | complex() | str() | np.generic():
            return repr(value)
    return getattr(value, "__name__", type(value).__name__)


@cache
def specialise(
    template: Callable[..., Any], formula: Callable[..., Any], real: type
) -> Callable[..., Any]:
    """Compile ``template`` with its globals ``formula``, ``real`` and ``xp`` filled in."""
    names = {"formula": on_scalars(formula, real), "real": real, "xp": scalars}
    function = types.FunctionType(template.__code__, template.__globals__ | names)
    # Numba's disk cache watches only the template's file, so the name covers all else.
    frozen = _fingerprint((formula, template.__code__), set())
    version = zlib.crc32(repr(frozen).encode(), _MATH_VERSION)
    function.__qualname__ = f"{template.__name__}_{formula.__name__}_{real.__name__}_{version:x}"
    return kernel(function)


def loop_source(operands: dict[str, str], results: list[str]) -> str:
    """Write the loop that applies ``formula`` to each element of the operands."""
    names = iter(operands)
    sums = [f"sum{index}" for index, role in enumerate(results) if role == "sum"]
    first = next(iter(operands))
    rows = f"{first}.shape[0]" if operands[first] == "matrix" else "1"
    arguments = ", ".join(_ELEMENT[role].format(name) for name, role in operands.items())
    stores = [
        f"sum{index}_i += result{index}"
        if role == "sum"
        else f"{_ELEMENT[role].format(next(names))} = result{index}"
        for index, role in enumerate(results)
    ]
    outputs = ", ".join(f"result{index}" for index in range(len(results)))
    lines = [
        f"def loop({', '.join([*operands, *sums])}):",
        *(f"  {name}_ = real({name})" for name, role in operands.items() if role == "float"),
        *(f"  {name}_ = int({name})" for name, role in operands.items() if role == "int"),
        f"  for i in range({rows}):",
        *(f"    {name}_i = {name}[i]" for name, role in operands.items() if role == "column"),
        *(f"    {name}_i = real(0)" for name in sums),
        f"    for j in range({first}.shape[-1]):",
        f"      {outputs} = formula(xp, {arguments})",
        *(f"      {store}" for store in stores),
        *(f"    {name}[i] = {name}_i" for name in sums),
    ]
    return "\n".join(lines)


def compile_loop(
    formula: Callable[..., Any], operands: dict[str, str], results: list[str], real: type
) -> Callable[..., None]:
    scope: dict[str, Any] = {"__name__": __name__}
    exec(compile(loop_source(operands, results), __file__, "exec"), scope)
    return specialise(scope["loop"], formula, real)

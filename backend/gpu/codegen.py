"""Turn a formula into CUDA C++, by calling it on names in place of arrays."""

import zlib
from collections.abc import Callable
from functools import cache, partialmethod
from importlib.resources import files
from typing import Any, NamedTuple

from ..formulas import Formula

_OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "and": "&", "xor": "^", "rshift": ">>",
    "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=",
}  # fmt: skip
_FUNCTIONS = {
    "abs": "fabs({0})",
    "full_like": "{1}",
    "maximum": "{0} < {1} ? {1} : {0}",  # unlike fmax, it keeps NaN
    "minimum": "{0} > {1} ? {1} : {0}",
    "round": "rint({0})",
    "where": "{0} ? {1} : {2}",
} | {name: name + "({0})" for name in ("exp", "log", "log1p", "sqrt", "tanh")}


class Code(NamedTuple):
    name: str
    source: str


@cache
def written_code(name: str) -> Code:
    return Code(name, files(__package__).joinpath(name).read_text())


class _Tracer:
    """The ``xp`` that a formula sees. Each operation adds a line."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def define(self, pattern: str, *operands: Any) -> "_Term":
        term = _Term(self, f"t{len(self.lines)}")
        self.lines.append(f"const auto {term.name} = {pattern.format(*map(_spelt, operands))};")
        return term

    def __getattr__(self, function: str) -> Callable[..., "_Term"]:
        if function not in _FUNCTIONS:
            raise AttributeError(f"xp.{function} cannot be fused. Use {', '.join(_FUNCTIONS)}.")
        return lambda *operands: self.define(_FUNCTIONS[function], *operands)


class _Term:
    def __init__(self, tracer: _Tracer, name: str) -> None:
        self.tracer, self.name = tracer, name

    def apply(self, pattern: str, *others: Any) -> "_Term":
        return self.tracer.define(pattern, self, *others)

    def __neg__(self) -> "_Term":
        return self.apply("-{0}")

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on its operands. Use xp.where.")


for _method, _sign in _OPERATORS.items():
    setattr(_Term, f"__{_method}__", partialmethod(_Term.apply, f"{{0}} {_sign} {{1}}"))
    setattr(_Term, f"__r{_method}__", partialmethod(_Term.apply, f"{{1}} {_sign} {{0}}"))


def _spelt(operand: _Term | float) -> str:
    if isinstance(operand, _Term):
        return operand.name
    return f"real({operand!r})" if isinstance(operand, float) else f"whole({operand})"


def _listed(pattern: str, count: int) -> str:
    return ", ".join(pattern.format(index) for index in range(count))


@cache
def rule_code(function: Callable[..., Any]) -> Code:
    """A struct whose ``of<real>(...)`` applies ``function`` to single numbers."""
    tracer, count = _Tracer(), function.__code__.co_argcount - 1
    results = function(tracer, *(_Term(tracer, f"x{index}") for index in range(count)))
    results = results if isinstance(results, tuple) else (results,)
    returned = ", ".join(f"real({_spelt(result)})" for result in results)
    body = "\n    ".join([*tracer.lines, f"return {{{{{returned}}}}};"])
    name = f"{function.__name__}_{zlib.crc32(f'{count} {body}'.encode()):08x}"
    return Code(
        name,
        f"""
struct {name} {{
  template <class real, {_listed("class X{}", count)}>
  __device__ static Values<real, {len(results)}> of({_listed("X{0} x{0}", count)}) {{
    {body}
  }}
}};""",
    )


_ELEMENT = {"matrix": "a{}[at]", "row": "a{}[j]", "column": "a{}[i]"}
_NUMBER = {"float": "real(number(a{}))", "int": "whole(number(a{}))"}


@cache
def formula_code(formula: Formula) -> Code:
    """A stage that applies the formula to a tile. Vectors alone count as one column."""
    rule, roles = rule_code(formula.function), list(formula.operands.values())
    element = _ELEMENT | _NUMBER | ({"row": "a{}[at]"} if roles[0] == "row" else {})
    operands = ", ".join(element[role].format(index) for index, role in enumerate(roles))
    sums = formula.results.count("sum")
    kept, count = len(formula.results) - sums, len(roles) + sums
    stores = " ".join(f"a{index}[at] = v.at[{index}];" for index in range(kept))
    totals = " ".join(f"a{len(roles) + n}[i] = v.at[{kept + n}];" for n in range(sums))
    walk = (
        f"sum_rows<{kept}>(rows, width, compute, store, [&](whole i, auto v) {{ {totals} }})"
        if sums
        else "each_element(rows, width, compute, store)"
    )
    name = f"{rule.name}_{''.join(role[0] for role in roles)}{sums}"
    parameters = ["real* a0", *(f"A{index} a{index}" for index in range(1, count))]
    return Code(
        name,
        f"""
template <{", ".join(["class real", *(f"class A{index}" for index in range(1, count))])}>
__device__ void {name}(Rows rows, int width, {", ".join(parameters)}) {{
  auto compute = [&](whole at, whole i, int j) {{ return {rule.name}::of<real>({operands}); }};
  auto store = [&](whole at, auto v) {{ {stores} }};
  {walk};
}}""",
    )


@cache
def entries_code(formula: Formula) -> Code:
    """A stage for `SparseRows.mapped`."""
    rule, roles = rule_code(formula.function), list(formula.operands.values())[3:]
    types = "".join(f", class A{index}" for index in range(len(roles)))
    parameters = "".join(f", A{index} a{index}" for index in range(len(roles)))
    numbers = "".join(", " + _NUMBER[role].format(index) for index, role in enumerate(roles))
    return Code(
        f"{rule.name}_entries",
        f"""
template <class real{types}>
__device__ void {rule.name}_entries(
    Rows rows, real* out, const whole* spans, const real* values{parameters}) {{
  each_entry(rows, spans, [&](whole at, whole i, whole j) {{
    out[at] = {rule.name}::of<real>(values[at], i, j{numbers}).at[0];
  }});
}}""",
    )

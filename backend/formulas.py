"""Element-wise formulas, written once on the array API."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, get_args

import numpy as np
from array_api_compat import array_namespace

type Array = Any
type Namespace = Any
type Number = Any  # a Python number, or an array of no axes, which needs no wait for a device

# A formula's annotations say how each operand lines up with the others.
type Matrix = Annotated[Array, "matrix"]  # (rows, columns)
type Row = Annotated[Array, "row"]  # (columns,), the same for every row
type Column = Annotated[Array, "column"]  # (rows,), the same for every column
type RowSum = Annotated[Array, "sum"]  # a result that is added up along each row


def _role(annotation: Any) -> str:
    return str(
        annotation.__name__ if annotation in (int, float) else get_args(annotation.__value__)[1]
    )


def _lined_up(operand: Any, role: str) -> Any:
    if role == "column":
        return operand[:, None]
    if isinstance(operand, int | float | np.generic):
        return int(operand) if role == "int" else float(operand)
    return operand


class Formula:
    """A function of ``xp`` and its operands, and how those line up. See `fuse`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @cached_property
    def operands(self) -> dict[str, str]:
        annotations = self.function.__annotations__
        return {name: _role(a) for name, a in annotations.items() if name not in ("xp", "return")}

    @cached_property
    def results(self) -> list[str]:
        returned = self.function.__annotations__["return"]
        several = getattr(returned, "__origin__", None) is tuple
        return [_role(result) for result in (get_args(returned) if several else [returned])]

    def unfused(self, *operands: Any) -> None:
        """Run the formula as plain array operations."""
        xp = array_namespace(operands[0])
        roles = self.operands.values()
        arguments = [
            _lined_up(operand, role) for operand, role in zip(operands, roles, strict=False)
        ]
        values = self.function(xp, *arguments)
        values = values if isinstance(values, tuple) else (values,)
        overwritten, sums = iter(operands), iter(operands[len(roles) :])
        for value, role in zip(values, self.results, strict=True):
            if role == "sum":
                next(sums)[...] = xp.sum(value, axis=1)
            else:
                next(overwritten)[...] = value

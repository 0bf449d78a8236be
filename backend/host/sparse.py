"""Sparse rows. The array API has no sparse type, so each device has its own way with these."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray

from ..formulas import Formula
from .jit import kernel
from .loops import specialise

Parts = tuple[Any, Any, Any]  # offsets, columns and values

# Filled in by `specialise`.
formula: Any = None
xp: Any = None


@dataclass(frozen=True, slots=True)
class SparseRows:
    """Compressed sparse rows. A row's entries may be unsorted, repeated or zero."""

    offsets: NDArray[np.int64]  # (rows + 1,)
    columns: NDArray[np.int32]  # (entries,)
    values: NDArray[Any]  # (entries,)
    width: int

    @classmethod
    def from_scipy(cls, matrix: Any, dtype: DTypeLike) -> Self:
        rows = scipy.sparse.csr_array(matrix)
        rows.check_format()  # the kernels do not check bounds
        return cls(
            np.require(rows.indptr, np.int64, ["C", "W"]),
            np.require(rows.indices, np.int32, ["C", "W"]),
            np.require(rows.data, dtype, ["C", "W"]),
            rows.shape[1],
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.width

    @property
    def parts(self) -> Parts:
        return self.offsets, self.columns, self.values

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.parts)

    def to_scipy(self) -> Any:
        return scipy.sparse.csr_array((self.values, self.columns, self.offsets), self.shape)

    def with_values(self, values: NDArray[Any]) -> "SparseRows":
        return replace(self, values=values)

    def mapped(self, formula: Formula, *numbers: float) -> "SparseRows":
        """With ``formula(value, row, place in the row, *numbers)`` for each entry's value."""
        real: type = self.values.dtype.type
        values = np.empty_like(self.values)
        roles = list(formula.operands.values())[3:]
        typed = (
            int(x) if role == "int" else real(x) for x, role in zip(numbers, roles, strict=True)
        )
        specialise(_map_entries, formula.function, real)(
            self.offsets, self.values, values, (*typed,)
        )
        return self.with_values(values)

    def between(self, start: int, stop: int) -> "SparseRows":
        offsets = self.offsets[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return SparseRows(
            offsets - offsets[0], self.columns[entries], self.values[entries], self.width
        )

    def take(self, rows: NDArray[np.int64]) -> "SparseRows":
        offsets = np.zeros(len(rows) + 1, np.int64)
        np.cumsum(self.offsets[rows + 1] - self.offsets[rows], out=offsets[1:])
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], self.values.dtype)
        _copy_rows(*self.parts, rows, columns, values)
        return SparseRows(offsets, columns, values, self.width)


@kernel
def _copy_rows(
    offsets: Any, columns: Any, values: Any, rows: Any, new_columns: Any, new_values: Any
) -> None:
    position = np.uint64(0)  # unsigned indices skip Numba's test for negative ones
    for row in rows:
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            new_columns[position] = columns[entry]
            new_values[position] = values[entry]
            position += np.uint64(1)


def _map_entries(offsets: Any, values: Any, out: Any, numbers: Any) -> None:
    for row in range(len(offsets) - 1):
        start = np.uint64(offsets[row])
        for place in range(offsets[row + 1] - offsets[row]):
            entry = start + np.uint64(place)
            out[entry] = formula(xp, values[entry], row, place, *numbers)

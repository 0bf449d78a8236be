"""Sparse rows in the GPU's memory."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cupy
import numpy as np

from ..formulas import Array, Formula
from ..host.sparse import SparseRows
from . import sparse_tasks, tasks
from .launch import submit
from .streams import upload


@dataclass(frozen=True, slots=True)
class GpuRows(SparseRows):
    """``offsets`` is (rows, 2): each row's start and stop. So choosing rows copies no entries."""

    longest: int  # entries in a row

    @classmethod
    def _of(cls, offsets: Array, columns: Array, values: Array, width: int) -> Self:
        spans = cupy.stack([offsets[:-1], offsets[1:]], axis=1)
        longest = int(cupy.diff(offsets).max()) if len(spans) else 0
        return cls(spans, columns, values, width, longest)

    @classmethod
    def from_host(cls, rows: SparseRows, dtype: Any) -> Self:
        offsets, columns = upload(rows.offsets, np.int64), upload(rows.columns, np.int32)
        return cls._of(offsets, columns, upload(rows.values, dtype), rows.width)

    @classmethod
    def from_cupy(cls, matrix: Any, dtype: Any) -> Self:
        rows = matrix.tocsr()
        offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
        # The kernels do not check bounds.
        strays = ((columns < 0) | (columns >= rows.shape[1])).any()
        if strays or offsets[0] < 0 or offsets[-1] > len(columns) or (cupy.diff(offsets) < 0).any():
            raise ValueError("The sparse matrix has indices that are out of range.")
        return cls._of(offsets, columns, cupy.ascontiguousarray(rows.data, dtype), rows.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets), self.width

    @property
    def most_entries(self) -> int:
        """Without waiting for the GPU. A batch of a small matrix may repeat its rows."""
        return min(len(self.offsets) * self.longest, max(len(self.values), 2**22))

    def between(self, start: int, stop: int) -> Self:
        return replace(self, offsets=self.offsets[start:stop])

    def take(self, rows: Array) -> Self:
        spans = cupy.empty((len(rows), 2), np.int64)
        submit(tasks.take(self.offsets, rows, spans))
        return replace(self, offsets=spans)

    def mapped(self, formula: Formula, *numbers: Any) -> Self:
        values = cupy.empty_like(self.values)
        submit(sparse_tasks.mapped(formula, self.parts, numbers, values))
        return replace(self, values=values)

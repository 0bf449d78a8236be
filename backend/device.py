"""The primitives, in plain array API. Each faster device overrides some and must agree."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from array_api_compat import to_device
from numpy.typing import NDArray

from .formulas import Array, Namespace, Number
from .host.sparse import SparseRows
from .scan import Scan

Rule = Callable[..., Any]


class Device:
    """An array library, a place in it, and a floating-point precision."""

    threads = 1  # how many pieces of work are worth running at once
    chunk_rows = 1024  # predicted at once: it bounds memory, and keeps outputs in the cache
    sweep_rows = 1  # how many rows a perceptron must take together to be quick
    runs_apart = False  # whether it has its own memory, and works while the host does

    def __init__(self, xp: Namespace, place: Any, precision: str) -> None:
        self.xp, self.place, self.precision = xp, place, precision
        self.dtype = getattr(xp, precision)

    def array(self, values: Any) -> Array:
        """Bring ``values`` here as real numbers, without a copy if they already are."""
        if isinstance(values, SparseRows):
            return values
        return self.xp.asarray(values, dtype=self.dtype, device=self.place)

    def sparse(self, matrix: Any) -> SparseRows:
        return SparseRows.from_scipy(matrix, self.precision)

    def holds(self, values: Any) -> bool:
        """Whether ``values`` can be used here as they are."""
        return not isinstance(values, np.ndarray)

    def has_room_for(self, size: int) -> bool:
        return True

    def rows(self, values: Any) -> Array:
        """Like `array`, but rows that are too many stay on the host, to be sent in parts."""
        if self.holds(values) or self.has_room_for(values.nbytes):
            return self.array(values)
        return values

    def integers(self, values: Any) -> Array:
        return self.xp.asarray(values, dtype=self.xp.int64, device=self.place)

    def zeros(self, *shape: int) -> Array:
        return self.xp.zeros(shape, dtype=self.dtype, device=self.place)

    def empty(self, *shape: int) -> Array:
        return self.xp.empty(shape, dtype=self.dtype, device=self.place)

    def full(self, size: int, value: float) -> Array:
        return self.xp.full(size, value, dtype=self.dtype, device=self.place)

    def counters(self, size: int) -> Array:
        """Zeros in float64, for long sums."""
        return self.xp.zeros(size, dtype=self.xp.float64, device=self.place)

    def to_host(self, array: Array) -> NDArray[Any]:
        if isinstance(array, np.ndarray):
            return array
        host = self.xp.__array_namespace_info__().default_device()
        return np.asarray(to_device(array, host))

    def snapshot(self, array: Array) -> NDArray[Any]:
        """On the host, where later changes to ``array`` do not reach it."""
        host = self.to_host(array)
        # With unified memory, even a GPU hands out a view.
        return host if self.runs_apart and host.flags.owndata else host.copy()

    def stream(self) -> AbstractContextManager[None]:
        """For work that needs nothing of other threads but their `array`s. It ends on leaving."""
        return nullcontext()

    def scan(self) -> Scan:
        return Scan()

    def take(self, rows: Array | SparseRows, picks: Array) -> Array:
        """``rows[picks]``, where both are here."""
        if isinstance(rows, SparseRows):
            return rows.take(self.to_host(picks))
        return self.xp.take(rows, picks, axis=0)

    def _operand(self, rows: Array | SparseRows) -> Array:
        return self.array(rows.to_scipy().toarray() if isinstance(rows, SparseRows) else rows)

    def product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        """``out = rows @ matrix``."""
        out[...] = self._operand(rows) @ matrix

    def transposed_product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        """``out = rows.T @ matrix``."""
        out[...] = self._operand(rows).T @ matrix

    def dot(self, left: Array, right: Array) -> Number:
        """The inner product, left on the device so that nothing has to wait for it."""
        return self.xp.astype(self.xp.sum(left * right), self.xp.float64)

    def row_max(self, matrix: Array, out: Array) -> None:
        out[...] = self.xp.max(matrix, axis=1)

    def column_sum(self, matrix: Array, out: Array) -> None:
        out[...] = self.xp.sum(matrix, axis=0)

    def update_rows(
        self, rule: Rule, table: Array, state: Array, rows: SparseRows, matrix: Array, rate: Number
    ) -> None:
        """Subtract a multiple of each row of ``rows.T @ matrix`` from that row of ``table``.

        ``rule(xp, state, mean_square, rate)`` gives a row's new state and its multiple. It
        must leave the state alone when the mean square is zero, so such rows can be skipped.
        """
        change = self.empty(*table.shape)
        self.transposed_product(rows, matrix, change)
        state[...], multiple = rule(self.xp, state, self.xp.mean(change * change, axis=1), rate)
        table -= multiple[:, None] * change

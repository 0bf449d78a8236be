"""The primitives, in plain array API. Each faster device overrides some and must agree."""

from collections.abc import Callable
from typing import Any

import numpy as np
from array_api_compat import to_device
from numpy.typing import NDArray

from .formulas import Array, Namespace
from .sparse import SparseRows

Rule = Callable[..., Any]


class Device:
    """An array library, a place in it, and a floating-point precision."""

    threads = 1  # how many pieces of work are worth running at once
    sweep_rows = 1  # how many rows a sweep must take together to be quick

    def __init__(self, xp: Namespace, place: Any, precision: str) -> None:
        self.xp, self.place, self.precision = xp, place, precision
        self.dtype = getattr(xp, precision)

    def array(self, values: Any) -> Array:
        """Bring ``values`` here as real numbers, without a copy if they already are."""
        if isinstance(values, SparseRows):
            return values
        return self.xp.asarray(values, dtype=self.dtype, device=self.place)

    def has_room_for(self, size: int) -> bool:
        return True

    def rows(self, values: Any) -> Array:
        """Like `array`, but rows that are too many stay on the host, to be sent batch by batch."""
        if isinstance(values, np.ndarray) and not self.has_room_for(values.nbytes):
            return np.ascontiguousarray(values, self.precision)
        return self.array(values)

    def integers(self, values: Any) -> Array:
        return self.xp.asarray(values, dtype=self.xp.int64, device=self.place)

    def zeros(self, *shape: int) -> Array:
        return self.xp.zeros(shape, dtype=self.dtype, device=self.place)

    def empty(self, *shape: int) -> Array:
        return self.xp.empty(shape, dtype=self.dtype, device=self.place)

    def to_host(self, array: Array) -> NDArray[Any]:
        if isinstance(array, np.ndarray):
            return array
        host = self.xp.__array_namespace_info__().default_device()
        return np.asarray(to_device(array, host))

    def take(self, matrix: Array, rows: Array) -> Array:
        return self.xp.take(matrix, rows, axis=0)

    def take_rows(
        self, rows: Array | SparseRows, chosen: NDArray[np.int64], placed: Array
    ) -> Array:
        """``chosen`` and ``placed`` are the same row numbers, on the host and here."""
        if isinstance(rows, np.ndarray):
            return rows.take(chosen, 0)
        return rows.take(chosen) if isinstance(rows, SparseRows) else self.take(rows, placed)

    def _operand(self, rows: Array | SparseRows) -> Array:
        return self.array(rows.to_scipy().toarray() if isinstance(rows, SparseRows) else rows)

    def product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        """``out = rows @ matrix``."""
        out[...] = self._operand(rows) @ matrix

    def transposed_product(self, rows: Array | SparseRows, matrix: Array, out: Array) -> None:
        """``out = rows.T @ matrix``."""
        out[...] = self._operand(rows).T @ matrix

    def dot(self, left: Array, right: Array) -> Array:
        """The inner product, left on the device so that nothing has to wait for it."""
        return self.xp.astype(self.xp.sum(left * right), self.xp.float64)

    def row_max(self, matrix: Array, out: Array) -> None:
        out[...] = self.xp.max(matrix, axis=1)

    def column_sum(self, matrix: Array, out: Array) -> None:
        out[...] = self.xp.sum(matrix, axis=0)

    def update_rows(
        self, rule: Rule, table: Array, state: Array, rows: SparseRows, matrix: Array, rate: float
    ) -> None:
        """Subtract a multiple of each row of ``rows.T @ matrix`` from that row of ``table``.

        ``rule(xp, state, mean_square, rate)`` gives a row's new state and its multiple. It
        must leave the state alone when the mean square is zero, so such rows can be skipped.
        """
        change = self.empty(*table.shape)
        self.transposed_product(rows, matrix, change)
        state[...], multiple = rule(self.xp, state, self.xp.mean(change * change, axis=1), rate)
        table -= multiple[:, None] * change

    def sweep(
        self,
        rule: Rule,
        rows: Array | SparseRows,
        labels: Array,
        rates: Array,
        order: NDArray[np.int64],
        classes: Array,
        tables: Array,
        clock: int,
        group: int,
    ) -> int:
        """Correct a linear map ``group`` rows at a time, and count the rows that changed it.

        ``tables[0]`` is the map, (inputs + 1, outputs), with its constant term last.
        ``rule(xp, score, is_label, rate)`` says how much of a row to add to each output's
        weights. ``tables[1]``, if present, gets the same changes times the number of rows
        seen before, counting from ``clock``.
        """
        xp, changed = self.xp, self.integers(0)
        placed = self.integers(order)
        change = self.empty(*tables.shape[1:])
        for start in range(0, len(order), group):
            stop = min(start + group, len(order))
            chosen, scores = placed[start:stop], self.empty(stop - start, tables.shape[2])
            batch = self.take_rows(rows, order[start:stop], chosen)
            self.product(batch, tables[0, :-1, :], scores)
            is_label = self.take(labels, chosen)[:, None] == classes
            steps = rule(xp, scores + tables[0, -1, :], is_label, self.take(rates, chosen)[:, None])
            self.transposed_product(batch, steps, change[:-1, :])
            self.column_sum(steps, change[-1, :])
            tables[0, ...] += change
            if tables.shape[0] > 1:
                tables[1, ...] += change * float(clock + start)
            changed += xp.count_nonzero(xp.any(steps != 0, axis=1))
        return int(changed)

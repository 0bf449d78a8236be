"""Rows cut into batches. Labels stay integers until a batch needs them as a matrix."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, Device, SparseRows
from .embedding import MixedRows

Rows = Array | SparseRows | MixedRows


class Batch(NamedTuple):
    inputs: Rows
    targets: Array  # (rows,) class numbers, or (rows, labels) of 0 and 1
    weights: Array  # (rows,), adding up to 1
    total_weight: float  # what they added up to before


def place(inputs: Rows, device: Device) -> Rows:
    if isinstance(inputs, MixedRows):
        return MixedRows(device.rows(inputs.dense), inputs.sparse)
    return device.rows(inputs)


def between(inputs: Rows, start: int, stop: int) -> Rows:
    if start == 0 and stop == inputs.shape[0]:
        return inputs
    if isinstance(inputs, MixedRows):
        return MixedRows(inputs.dense[start:stop, :], inputs.sparse.between(start, stop))
    return inputs.between(start, stop) if isinstance(inputs, SparseRows) else inputs[start:stop, :]


def take(inputs: Rows, rows: NDArray[np.int64], placed_rows: Array, device: Device) -> Rows:
    if isinstance(inputs, MixedRows):
        return MixedRows(
            device.take_rows(inputs.dense, rows, placed_rows), inputs.sparse.take(rows)
        )
    return device.take_rows(inputs, rows, placed_rows)


class Examples:
    """Inputs on a device, with their targets and weights."""

    def __init__(
        self, device: Device, inputs: Rows, targets: Any, weights: NDArray[Any] | None = None
    ) -> None:
        """``targets`` is an array of class numbers, or a SciPy CSR matrix for several labels."""
        self.device, self.inputs, self.targets = device, place(inputs, device), targets
        self.weights = np.ones(inputs.shape[0]) if weights is None else weights

    def __len__(self) -> int:
        return len(self.weights)

    def subset(self, rows: NDArray[np.int64]) -> "Examples":
        inputs = take(self.inputs, rows, self.device.integers(rows), self.device)
        return Examples(self.device, inputs, self.targets[rows], self.weights[rows])

    def batches(self, size: int, order: NDArray[np.int64] | None = None) -> Iterator[Batch]:
        """Batches of the rows listed in ``order``, or of all rows as they stand."""
        device, targets, weights = self.device, self.targets, self.weights
        if order is not None:
            placed_order, targets, weights = device.integers(order), targets[order], weights[order]
        count = len(weights)
        starts = np.arange(0, count, size)
        totals = np.add.reduceat(weights, starts)
        divisors = np.repeat(np.where(totals > 0, totals, 1), np.diff(starts, append=count))
        shares = device.array(weights / divisors)
        labels = device.integers(targets) if targets.ndim == 1 else None
        for start, total in zip(starts.tolist(), totals.tolist(), strict=True):
            if total <= 0:
                continue
            rows = slice(start, min(start + size, count))
            if order is None:
                inputs = between(self.inputs, start, rows.stop)
            else:
                inputs = take(self.inputs, order[rows], placed_order[rows], device)
            wanted = device.array(targets[rows].toarray()) if labels is None else labels[rows]
            yield Batch(inputs, wanted, shares[rows], total)

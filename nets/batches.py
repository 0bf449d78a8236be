"""Rows cut into batches. Labels stay integers until a batch needs them as a matrix."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ..backend import Array, Device, Number, SparseRows, select_device
from .embedding import MixedRows
from .layer import divide

Rows = Array | SparseRows | MixedRows
Order = NDArray[np.integer[Any]]

PART_BYTES = 2**27


class Batch(NamedTuple):
    inputs: Rows
    targets: Array  # (rows,) class numbers, or (rows, labels) of 0 and 1
    weights: Array  # (rows,), adding up to 1
    total_weight: Number  # what they added up to before


def _pieces(inputs: Rows) -> tuple[Array | SparseRows, ...]:
    return (inputs.dense, inputs.sparse) if isinstance(inputs, MixedRows) else (inputs,)


def _each_piece(change: Callable[..., Any], inputs: Rows, *arguments: Any) -> Rows:
    if isinstance(inputs, MixedRows):
        return MixedRows(change(inputs.dense, *arguments), change(inputs.sparse, *arguments))
    return change(inputs, *arguments)


def size_bytes(inputs: Rows) -> int:
    return sum(
        piece.nbytes if isinstance(piece, SparseRows) else 4 * math.prod(piece.shape)
        for piece in _pieces(inputs)
    )


def _between(rows: Array | SparseRows, start: int, stop: int) -> Array | SparseRows:
    return rows.between(start, stop) if isinstance(rows, SparseRows) else rows[start:stop, :]


def between(inputs: Rows, start: int, stop: int) -> Rows:
    is_all = start == 0 and stop == inputs.shape[0]
    return inputs if is_all else _each_piece(_between, inputs, start, stop)


def _placed(indicators: Any, device: Device) -> Any:
    """A large matrix is kept as SciPy's CSR, and is made dense some batches at a time."""
    size = 16 * math.prod(indicators.shape)  # in float64, and again once split for validation
    if scipy.sparse.issparse(indicators):
        return device.array(indicators.toarray()) if size <= PART_BYTES else indicators
    if size <= PART_BYTES or device.has_room_for(size):
        return device.array(indicators)
    return scipy.sparse.csr_array(device.to_host(indicators))


class Examples:
    """Inputs on a device, if they fit there, with their targets and weights."""

    def __init__(self, device: Device, inputs: Rows, targets: Any, weights: Array = None) -> None:
        """``targets`` is an array of class numbers, or a matrix of 0 and 1 for several labels."""
        self.device, self.inputs = device, _each_piece(device.rows, inputs)
        self.targets = device.integers(targets) if targets.ndim == 1 else _placed(targets, device)
        self.is_weighted = weights is not None
        self.weights = device.array(weights) if self.is_weighted else device.full(len(self), 1.0)
        self._equal_shares: dict[int, Array] = {}

    def __len__(self) -> int:
        return int(self.inputs.shape[0])

    def total_weight(self) -> float:
        return float(self.device.xp.sum(self.weights, dtype=self.device.xp.float64))

    def subset(self, rows: Array) -> "Examples":
        device, picks = self.device, self.device.integers(rows)

        def take(values: Any) -> Any:
            if scipy.sparse.issparse(values):
                return values[device.to_host(rows)]
            if device.holds(values):
                return device.take(values, picks)
            return select_device("cpu").take(values, device.to_host(rows))

        weights = take(self.weights) if self.is_weighted else None
        return Examples(device, _each_piece(take, self.inputs), take(self.targets), weights)

    def parts(self, size: int, order: Array | None) -> Iterator[tuple["Examples", Array]]:
        """The rows of ``order``, as examples that are wholly on the device and an order of them.

        Rows that are on the host, or have sparse labels, come some batches at a time.
        """
        device, order = self.device, np.arange(len(self)) if order is None else order
        if not scipy.sparse.issparse(self.targets) and all(map(device.holds, _pieces(self.inputs))):
            yield self, device.integers(order)
            return
        order = device.to_host(order)
        row_bytes = size_bytes(self.inputs) / len(self) + 4 * math.prod(self.targets.shape[1:])
        rows = size * max(int(PART_BYTES / row_bytes / size), 1)
        for start in range(0, len(order), rows):
            part = self.subset(order[start : start + rows])
            part.inputs = _each_piece(device.array, part.inputs)
            part.targets = part.targets_between(0, len(part))
            yield part, device.integers(np.arange(len(part)))

    def totals(self, size: int, order: Array) -> NDArray[np.float64]:
        """The weight of each batch."""
        device, xp, rows = self.device, self.device.xp, order.shape[0]
        if not self.is_weighted:
            return np.arange(rows, 0.0, -size).clip(max=size)
        padded = device.zeros(math.ceil(rows / size) * size)
        padded[:rows] = device.take(self.weights, order)
        return device.to_host(xp.sum(xp.reshape(padded, (-1, size)), axis=1, dtype=xp.float64))

    def batch(self, rows: Array, total_weight: Number) -> Batch:
        """The ``rows`` of one of the `parts`."""
        device, count = self.device, rows.shape[0]
        if self.is_weighted:
            shares = device.take(self.weights, rows)
            divide(shares, total_weight)
        elif (shares := self._equal_shares.get(count)) is None:
            shares = self._equal_shares[count] = device.full(count, 1 / count)
        inputs = _each_piece(device.take, self.inputs, rows)
        return Batch(inputs, device.take(self.targets, rows), shares, total_weight)

    def targets_between(self, start: int, stop: int) -> Array:
        if scipy.sparse.issparse(self.targets):
            return self.device.array(self.targets[start:stop].toarray())
        return self.targets[start:stop, ...]

    def batches(self, size: int) -> Iterator[Batch]:
        """All the rows as they stand, apart from any batch that weighs nothing."""
        totals = self.totals(size, self.device.integers(np.arange(len(self)))).tolist()
        for start, total in zip(range(0, len(self), size), totals, strict=True):
            if total > 0:
                rows = start, min(start + size, len(self))
                shares = self.weights[slice(*rows)] / total
                yield Batch(between(self.inputs, *rows), self.targets_between(*rows), shares, total)

"""The perceptron's way of learning: nudge the weights after each mistake."""

import numpy as np

from ..backend import Array, Column, Device, Matrix, Namespace, Number, Row, RowSum, fuse
from ..backend.cpu.device import CpuDevice
from .batches import Examples, Order
from .dense import Dense
from .layer import Workspace
from .objective import add_scaled


@fuse
def perceptron_rule(
    xp: Namespace, score: Matrix, label: Column, classes: Row, rate: Column
) -> Matrix:
    """How much of the row to add to the weights: rate * (target - prediction)."""
    one = xp.full_like(score, 1.0)
    target = xp.where(label == classes, one, -one)
    prediction = xp.where(score >= 0.0, one, -one)
    return rate * (target - prediction)


@fuse
def correction_size(xp: Namespace, corrections: Matrix) -> RowSum:
    return xp.abs(corrections)


@fuse
def count_mistakes(xp: Namespace, mistakes: Row, correction: Row) -> Row:
    return xp.where(correction > 0.0, mistakes + 1.0, mistakes)


class PerceptronLearner:
    """One perceptron for each class against the rest, all trained in the same pass."""

    def __init__(self, device: Device, tables: Array, rows_seen: int = 0) -> None:
        # tables[0] holds the weights, (inputs + 1, outputs), with the bias last. For averaging,
        # tables[1] adds up each change times its age, which spares a sum after every row.
        self.device, self.tables, self.rows_seen = device, tables, rows_seen
        self.classes = device.integers(np.arange(tables.shape[2]) if tables.shape[2] > 1 else [1])
        self._groups: dict[int, _Groups] = {}

    def run(self, examples: Examples, order: Order, rate: float, group: int = 1) -> int:
        """Pass over the rows once, and count those on which any perceptron was wrong."""
        device, mistakes = self.device, 0
        for part, rows in examples.parts(group, order):
            if group == 1 and isinstance(device, CpuDevice):
                data = part.inputs, part.targets, rate * part.weights, rows, self.classes
                mistakes += device.sweep(
                    perceptron_rule.function, *data, self.tables, self.rows_seen
                )
            else:
                if group not in self._groups:
                    self._groups[group] = _Groups(device, self.tables, self.classes, group)
                mistakes += self._groups[group].run(part, rows, rate, self.rows_seen)
            self.rows_seen += rows.shape[0]
        return mistakes

    def weights(self) -> Array:
        """The weights, or their mean over every row seen if that is kept."""
        if self.tables.shape[0] == 1:
            return self.tables[0, ...]
        return self.tables[0, ...] - self.tables[1, ...] / self.rows_seen


class _Groups:
    """Scores ``size`` rows together, then adds all their corrections."""

    def __init__(self, device: Device, tables: Array, classes: Array, size: int) -> None:
        self.device, self.classes, self.size = device, classes, size
        self.layer = Dense(tables[0, :-1, :], tables[0, -1, :])
        change = device.empty(*tables.shape[1:])
        self.layer.weight.gradient = change[:-1, :]
        self.layer.parameters[1].gradient = change[-1, :]
        self.change = device.xp.reshape(change, (-1,))
        self.tables = [device.xp.reshape(tables[n, ...], (-1,)) for n in range(tables.shape[0])]
        self.space, self.scan = Workspace(device, training=True), device.scan()
        self.mistakes = device.counters(size)

    def _correct(self, examples: Examples, rows: Array, *rates: Number) -> None:
        take, space, count = self.device.take, self.space, rows.shape[0]
        inputs, sizes = take(examples.inputs, rows), space.buffer("sizes", count)
        scores = self.layer.forward(inputs, space)
        labels, weights = take(examples.targets, rows), take(examples.weights, rows)
        perceptron_rule(scores, labels, self.classes, weights)
        self.layer.differentiate(inputs, scores, space)
        for table, rate in zip(self.tables, rates, strict=False):
            add_scaled(table, self.change, rate)
        correction_size(scores, sizes)
        count_mistakes(self.mistakes[:count], sizes)

    def run(self, examples: Examples, order: Array, rate: float, rows_seen: int) -> int:
        ages = rows_seen + np.arange(0, order.shape[0], self.size)
        self.mistakes[...] = 0.0
        rates = np.array([np.full(len(ages), rate), rate * ages], np.float64).T
        self.scan(self._correct, examples, order, self.size, rates)
        return int(self.device.xp.sum(self.mistakes))

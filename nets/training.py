"""The training loop: forward, backward, step."""

from collections.abc import Sequence

import numpy as np

from ..backend import Array, Namespace, Number, Row, fuse
from .batches import Examples
from .objective import Objective
from .optimizers import Optimizer
from .schedules import Schedule


@fuse
def tally(
    xp: Namespace, total: Row, loss: float, strength: float, squares: float, rows: float
) -> Row:
    return total + rows * (loss + 0.5 * strength * squares)


class Trainer:
    def __init__(
        self, objective: Objective, optimizers: Sequence[Optimizer], schedule: Schedule
    ) -> None:
        self.objective, self.optimizers, self.schedule = objective, optimizers, schedule
        self.steps = 0
        self._scan, self._total = objective.device.scan(), objective.device.counters(1)

    def _step(
        self,
        examples: Examples,
        rows: Array,
        number: Number,
        total_weight: Number,
        strength: Number,
        *rates: Number,
    ) -> None:
        objective = self.objective
        objective.space.step = number
        loss = objective.backpropagate(examples.batch(rows, total_weight))
        squares = objective.penalise(strength)
        for optimizer, rate in zip(self.optimizers, rates, strict=False):
            optimizer.step(rate)
        tally(self._total, loss, strength, squares, rows.shape[0])

    def run(
        self, examples: Examples, size: int, order: Array | None = None, pace: float = 1.0
    ) -> float:
        """Take a step for each ``size`` rows of ``order``, and return the objective's mean."""
        device, count = examples.device, 0
        self._total[...] = 0.0
        for part, rows in examples.parts(size, order):
            totals = part.totals(size, rows)
            if not totals.all():  # a batch that weighs nothing teaches nothing
                kept = np.flatnonzero(totals.repeat(size)[: rows.shape[0]])
                rows, totals = device.take(rows, device.integers(kept)), totals[totals > 0]
            # Whatever changes from step to step is worked out first, so no step waits for it.
            numbers = self.steps + np.arange(len(totals), dtype=np.float64)
            paces = pace * self.schedule.pace(numbers)
            rates = (optimizer.rates(paces, numbers + 1) for optimizer in self.optimizers)
            table = np.array([numbers, totals, self.objective.strength(totals), *rates]).T
            self._scan(self._step, part, rows, size, table)
            self.steps += len(totals)
            count += rows.shape[0]
        return float(device.to_host(self._total)[0]) / max(count, 1)

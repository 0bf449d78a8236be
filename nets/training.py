"""The training loop: forward, backward, step."""

from collections.abc import Iterable, Sequence

from .batches import Batch
from .objective import Objective
from .optimizers import Optimizer
from .schedules import Schedule


class Trainer:
    def __init__(
        self, objective: Objective, optimizers: Sequence[Optimizer], schedule: Schedule
    ) -> None:
        self.objective, self.optimizers, self.schedule = objective, optimizers, schedule
        self.steps = 0

    def run(self, batches: Iterable[Batch], pace: float = 1.0) -> float:
        """Take one step for each batch, and return the mean of the objective over their rows."""
        objective = self.objective
        total, rows = 0.0, 0
        for batch in batches:
            objective.space.step = self.steps
            loss = objective.backpropagate(batch) + objective.penalise(batch.total_weight)
            step_pace = pace * self.schedule.pace(self.steps)
            self.steps += 1
            for optimizer in self.optimizers:
                optimizer.step(step_pace, self.steps)
            total = total + loss * batch.weights.shape[0]
            rows += batch.weights.shape[0]
        return float(total) / max(rows, 1)

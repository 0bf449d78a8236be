"""Epochs of stochastic descent: shuffling, watching progress, and stopping."""

import copy
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batches import Examples, Order
from ..training import Trainer
from .diagnosis import check_finite, warn_if_rising, warn_unconverged
from .shuffles import shuffles


@dataclass(frozen=True)
class Epoch:
    """What a callback is told after each epoch."""

    number: int
    loss: float
    validation_loss: float | None = None
    validation_score: float | None = None


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    shuffle: bool
    rate: float
    tol: float
    patience: float
    slow_on_plateau: bool = False  # divide the rate by 5 instead of stopping
    power_t: float = 0.0  # divide the rate by the rows seen, to this power
    watch_validation: bool = False  # judge progress by the validation score, not the loss
    is_partial: bool = False


@dataclass
class History:
    """All that a paused run needs in order to carry on."""

    random: np.random.RandomState
    order: Order = field(default_factory=lambda: np.arange(0))
    steps: int = 0
    rows_seen: int = 0
    optimizer: dict[str, NDArray[Any]] = field(default_factory=dict)
    slowdown: float = 1.0
    best: float = -math.inf  # a validation score, or minus a loss
    stale_epochs: int = 0
    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    validation_scores: list[float] = field(default_factory=list)

    def copy(self) -> "History":
        lists = {name: list(value) for name, value in vars(self).items() if isinstance(value, list)}
        return replace(self, random=copy.deepcopy(self.random), **lists)  # type: ignore[arg-type]

    def forget_best(self) -> None:
        self.best, self.stale_epochs = -math.inf, 0

    def has_finished(self, progress: float, plan: Plan) -> bool:
        self.stale_epochs = 0 if progress >= self.best + plan.tol else self.stale_epochs + 1
        self.best = max(self.best, progress)
        if self.stale_epochs <= plan.patience:
            return False
        self.stale_epochs = 0
        if plan.slow_on_plateau and plan.rate * self.slowdown > 1e-6:
            self.slowdown /= 5
            return False
        return True


def descend(
    trainer: Trainer,
    examples: Examples,
    plan: Plan,
    history: History,
    validate: Callable[[], tuple[float, float]] | None = None,
    on_best: Callable[[], None] | None = None,
    on_epoch: Callable[[Epoch], bool | None] | None = None,
) -> int:
    """Train on from ``history``, updating it, and return the number of epochs run."""
    device, flat, state = examples.device, trainer.objective.flat, trainer.optimizers[-1].state
    shapes = (
        {name: array.shape for name, array in each.items()} for each in (state, history.optimizer)
    )
    if next(shapes) == next(shapes):  # else the solver or the biases have changed
        for name, values in history.optimizer.items():
            state[name][...] = device.array(values)
        trainer.steps = history.steps
    rows, epochs, finished = len(examples), 0, False
    start, order = history.order if len(history.order) == rows else np.arange(rows), None
    with closing(shuffles(start, history.random, plan.epochs, device)) as orders:
        while epochs < plan.epochs and not finished:
            order = next(orders) if plan.shuffle else None
            pace = history.slowdown / (history.rows_seen + 1) ** plan.power_t
            loss = trainer.run(examples, plan.batch_size, order, pace)
            epochs += 1
            history.rows_seen += rows
            history.losses.append(loss)
            check_finite(loss, len(history.losses))
            validation = validate() if validate else ()
            if validation:
                history.validation_losses.append(validation[0])
                history.validation_scores.append(validation[1])
            progress = history.validation_scores[-1] if plan.watch_validation else -loss
            if on_best and progress > history.best:
                on_best()
            finished = history.has_finished(progress, plan)
            if on_epoch and on_epoch(Epoch(len(history.losses), loss, *validation)):
                finished = True
    # The very last step is the only one whose result no loss has seen.
    check_finite(float(device.dot(flat.values, flat.values)), len(history.losses))
    history.order = history.order if order is None else device.to_host(order)
    history.steps = trainer.steps
    history.optimizer = {name: device.to_host(values) for name, values in state.items()}
    if not plan.is_partial:
        warn_if_rising(history.losses[-epochs:])
        if not finished:
            warn_unconverged(plan.epochs, "epochs")
    return epochs

"""Rules that turn gradients into changes of the parameters."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, Device, Namespace, Number, Row, fuse
from .embedding import Embedding
from .network import FlatParameters

Series = NDArray[np.float64]  # a number for each step


class Optimizer(ABC):
    rate: float
    state: dict[str, Array]  # what it remembers from one step to the next

    def rates(self, paces: Series, counts: Series) -> Series:
        """The rates of steps number ``counts``, from 1, at ``paces`` times the learning rate."""
        return paces * self.rate

    @abstractmethod
    def step(self, rate: Number) -> None: ...


@fuse
def momentum_step(
    xp: Namespace, weight: Row, velocity: Row, gradient: Row, rate: float, momentum: float
) -> tuple[Row, Row]:
    """Heavy-ball descent (Polyak, 1964)."""
    velocity = momentum * velocity - rate * gradient
    return weight + velocity, velocity


@fuse
def nesterov_step(
    xp: Namespace, weight: Row, velocity: Row, gradient: Row, rate: float, momentum: float
) -> tuple[Row, Row]:
    """Momentum that looks one step ahead (Sutskever et al., 2013)."""
    velocity = momentum * velocity - rate * gradient
    return weight + momentum * velocity - rate * gradient, velocity


class SGD(Optimizer):
    def __init__(
        self, flat: FlatParameters, device: Device, rate: float, momentum: float, nesterov: bool
    ) -> None:
        self.flat, self.rate, self.momentum = flat, rate, momentum
        self.formula = nesterov_step if nesterov else momentum_step
        self.state = {"velocity": device.zeros(*flat.values.shape)}

    def step(self, rate: Number) -> None:
        flat, velocity = self.flat, self.state["velocity"]
        self.formula(flat.values, velocity, flat.gradients, rate, self.momentum)


@fuse
def adam_step(
    xp: Namespace,
    weight: Row,
    mean: Row,
    square: Row,
    gradient: Row,
    rate: float,
    mean_gain: float,
    square_gain: float,
    epsilon: float,
) -> tuple[Row, Row, Row]:
    """Follow the gradient's running mean, in units of its running size (Kingma and Ba, 2015)."""
    mean = mean + mean_gain * (gradient - mean)
    square = square + square_gain * (gradient * gradient - square)
    return weight - rate * mean / (xp.sqrt(square) + epsilon), mean, square


class Adam(Optimizer):
    def __init__(
        self,
        flat: FlatParameters,
        device: Device,
        rate: float,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
    ) -> None:
        self.flat, self.rate, self.beta_1, self.beta_2 = flat, rate, beta_1, beta_2
        self.constants = float(1 - beta_1), float(1 - beta_2), float(epsilon)
        self.state = {name: device.zeros(*flat.values.shape) for name in ("mean", "square")}

    def rates(self, paces: Series, counts: Series) -> Series:
        # Both running means start at zero; this undoes that bias.
        return paces * self.rate * np.sqrt(1 - self.beta_2**counts) / (1 - self.beta_1**counts)

    def step(self, rate: Number) -> None:
        flat, state = self.flat, self.state
        adam_step(
            flat.values, state["mean"], state["square"], flat.gradients, rate, *self.constants
        )


@fuse
def shrink(xp: Namespace, weight: Row, share: float) -> Row:
    return weight - share * weight


class WeightDecay(Optimizer):
    """Shrink the weights directly, not through the gradient (Loshchilov and Hutter, 2019)."""

    def __init__(self, flat: FlatParameters, rate: float) -> None:
        self.flat, self.rate, self.state = flat, rate, {}

    def step(self, rate: Number) -> None:
        shrink(self.flat.weights, rate)


def adagrad_rule(xp: Namespace, history: Row, mean_square: Row, rate: float) -> tuple[Row, Row]:
    """Slow a row down as its squared gradients add up (Duchi et al., 2011)."""
    history = history + mean_square
    return history, rate / xp.sqrt(history)


class RowAdagrad(Optimizer):
    """Updates only the rows of an embedding's table that the batch touched."""

    def __init__(self, embedding: Embedding, device: Device, rate: float, start: float) -> None:
        self.embedding, self.device, self.rate = embedding, device, rate
        self.state = {"history": device.full(embedding.table.shape[0], start)}

    def step(self, rate: Number) -> None:
        table, (rows, delta) = self.embedding.table, self.embedding.gradient_factors
        history = self.state["history"]
        self.device.update_rows(adagrad_rule, table, history, rows, delta, rate)


def optimizers_for(
    solver: str,
    flat: FlatParameters,
    device: Device,
    rate: float,
    weight_decay: float = 0.0,
    momentum: tuple[float, bool] = (0.9, True),
    adam: tuple[float, ...] = (),
) -> list[Optimizer]:
    """Any weight decay, then the solver. ``momentum`` and ``adam`` are their last arguments."""
    decay: list[Optimizer] = [WeightDecay(flat, rate * weight_decay)] if weight_decay else []
    if solver == "adam":
        return [*decay, Adam(flat, device, rate, *adam)]
    return [*decay, SGD(flat, device, rate, *momentum)]

"""What every layer has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import Array, Device, Matrix, Namespace, Number, Row, fuse


@dataclass(slots=True, eq=False)
class Parameter:
    """An array that training adjusts, and the loss's gradient with respect to it."""

    value: Array
    penalised: bool = False
    gradient: Array = None


@fuse
def assign(xp: Namespace, out: Matrix, values: Matrix) -> Matrix:
    return values


@fuse
def divide(xp: Namespace, values: Row, divisor: float) -> Row:
    return values / divisor


class Workspace:
    """Buffers for the passes of one thread. Layers keep none, so threads can share a network."""

    def __init__(self, device: Device, training: bool = False) -> None:
        self.device, self.training = device, training
        self.step: Number = 0  # seeds the dropout masks
        self._buffers: dict[Any, Array] = {}

    def buffer(self, name: Any, *shape: int) -> Array:
        """An array of this shape and of any content; the same one each time it is asked for."""
        buffer = self._buffers.get((name, shape))
        if buffer is None:
            allocate = self.device.zeros if self.training else self.device.empty
            buffer = self._buffers[name, shape] = allocate(*shape)
        return buffer

    def copy(self, name: Any, values: Array) -> Array:
        buffer = self.buffer(name, *values.shape)
        assign(buffer, values)
        return buffer

    def indices(self, start: int, stop: int) -> Array:
        indices = self._buffers.get((start, stop))
        if indices is None:
            indices = self._buffers[start, stop] = self.device.integers(np.arange(start, stop))
        return indices


class Layer(ABC):
    """A function of a batch of rows that can also pass a gradient back through itself."""

    parameters: Sequence[Parameter] = ()

    @abstractmethod
    def forward(self, inputs: Any, space: Workspace) -> Array:
        """Compute the outputs, (rows, units)."""

    @abstractmethod
    def backward(self, inputs: Any, outputs: Array, delta: Array, space: Workspace) -> Array:
        """Turn ``delta``, the loss's gradient at the outputs, into its gradient at the inputs."""

    def differentiate(self, inputs: Any, delta: Array, space: Workspace) -> None:  # noqa: B027
        """Turn ``delta`` into the gradient of each parameter."""

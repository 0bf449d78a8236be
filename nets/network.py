"""A stack of layers, and backpropagation through it."""

import math
from collections.abc import Sequence
from typing import Any

from ..backend import Array, Device
from .layer import Layer, Workspace


class Network:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers

    def forward(self, inputs: Any, space: Workspace) -> list[Array]:
        """The inputs, then each layer's outputs. The last are the scores."""
        trace = [inputs]
        for layer in self.layers:
            trace.append(layer.forward(trace[-1], space))
        return trace

    def backward(self, trace: list[Array], delta: Array, space: Workspace) -> None:
        """The chain rule, from ``delta``, the loss's gradient at the scores, to each parameter."""
        for depth in reversed(range(len(self.layers))):
            layer = self.layers[depth]
            layer.differentiate(trace[depth], delta, space)
            if depth > 0:
                delta = layer.backward(trace[depth], trace[depth + 1], delta, space)


class FlatParameters:
    """Moves a network's parameters into one vector, so that an optimiser step is one call."""

    def __init__(self, network: Network, device: Device) -> None:
        parameters = [parameter for layer in network.layers for parameter in layer.parameters]
        parameters.sort(key=lambda parameter: not parameter.penalised)
        sizes = [math.prod(parameter.value.shape) for parameter in parameters]
        self.values, self.gradients = device.zeros(sum(sizes)), device.zeros(sum(sizes))
        start = penalised = 0
        for parameter, size in zip(parameters, sizes, strict=True):
            value, gradient = (
                device.xp.reshape(flat[start : start + size], parameter.value.shape)
                for flat in (self.values, self.gradients)
            )
            value[...] = parameter.value
            parameter.value, parameter.gradient = value, gradient
            start += size
            penalised += size * parameter.penalised
        self.weights, self.weight_gradients = self.values[:penalised], self.gradients[:penalised]

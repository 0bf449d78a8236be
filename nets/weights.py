"""A multilayer perceptron's weights on the host, and the network that they make."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..backend import Device
from .activations import ACTIVATIONS
from .batch_norm import BatchNorm
from .dense import Dense
from .dropout import Dropout
from .initializers import Initializer, initial_layer
from .layer import Layer
from .network import Network

Arrays = list[NDArray[Any]]


@dataclass(slots=True)
class Weights:
    coefs: Arrays
    intercepts: Arrays
    norms: Arrays  # for each hidden layer, if normalised: its scale, shift, mean and variance

    @classmethod
    def draw(
        cls,
        sizes: list[int],
        init: str | Initializer,
        random: np.random.RandomState,
        activation: str,
        with_bias: bool,
        batch_norm: bool,
        precision: str,
    ) -> Self:
        layers = [
            initial_layer(init, random, *shape, activation, with_bias, precision)
            for shape in pairwise(sizes)
        ]
        neutral = np.array([[1], [0], [0], [1]], precision)
        return cls(
            [weight for weight, _ in layers],
            [bias for _, bias in layers],
            [neutral.repeat(units, axis=1) for units in sizes[1:-1] if batch_norm],
        )

    @classmethod
    def copied_from(cls, network: Network, device: Device) -> Self:
        weights = cls([], [], [])
        for layer in network.layers:
            if isinstance(layer, Dense):
                coef = device.snapshot(layer.weight.value)
                bias = device.snapshot(layer.bias.value) if layer.bias else np.zeros_like(coef[0])
                weights.coefs.append(coef)
                weights.intercepts.append(bias)
            elif isinstance(layer, BatchNorm):
                parts = layer.scale.value, layer.shift.value, layer.mean, layer.variance
                weights.norms.append(np.stack([device.to_host(part) for part in parts]))
        return weights

    def arrays(self) -> Arrays:
        return [*self.coefs, *self.intercepts, *self.norms]

    def network(
        self,
        device: Device,
        activation: str,
        with_bias: bool = True,
        dropout: float = 0,
        seed: int = 0,
    ) -> Network:
        layers: list[Layer] = []
        for depth, (coef, intercept) in enumerate(zip(self.coefs, self.intercepts, strict=True)):
            if depth > 0:
                if self.norms:
                    layers.append(BatchNorm(*map(device.array, self.norms[depth - 1].copy())))
                layers.append(ACTIVATIONS[activation])
                if dropout:
                    layers.append(Dropout(dropout, seed + depth))
            layers.append(Dense(device.array(coef), device.array(intercept) if with_bias else None))
        return Network(layers)

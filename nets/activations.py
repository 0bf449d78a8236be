"""The bends between layers. Without them, any stack of layers is one linear map."""

from collections.abc import Callable
from dataclasses import dataclass

from ..backend import Array, Matrix, Namespace, fuse
from .layer import Layer, Workspace


@fuse
def relu(xp: Namespace, x: Matrix) -> Matrix:
    return xp.maximum(x, 0.0)


@fuse
def relu_gradient(xp: Namespace, delta: Matrix, output: Matrix) -> Matrix:
    return xp.where(output > 0.0, delta, 0.0)


@fuse
def sigmoid(xp: Namespace, x: Matrix) -> Matrix:
    small = xp.exp(-xp.abs(x))  # cannot overflow
    return xp.where(x < 0.0, small, 1.0) / (1.0 + small)


@fuse
def sigmoid_gradient(xp: Namespace, delta: Matrix, output: Matrix) -> Matrix:
    return delta * output * (1.0 - output)


@fuse
def tanh(xp: Namespace, x: Matrix) -> Matrix:
    return xp.tanh(x)


@fuse
def tanh_gradient(xp: Namespace, delta: Matrix, output: Matrix) -> Matrix:
    return delta * (1.0 - output * output)


def _unchanged(*operands: Array) -> None:
    """The identity, applied in place."""


@dataclass(frozen=True)
class Activation(Layer):
    """Works in place: each gradient is written in terms of the output, not the input."""

    function: Callable[..., None]
    gradient: Callable[..., None]

    def forward(self, inputs: Array, space: Workspace) -> Array:
        self.function(inputs)
        return inputs

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        self.gradient(delta, outputs)
        return delta


ACTIVATIONS = {
    "identity": Activation(_unchanged, _unchanged),
    "logistic": Activation(sigmoid, sigmoid_gradient),
    "tanh": Activation(tanh, tanh_gradient),
    "relu": Activation(relu, relu_gradient),
}

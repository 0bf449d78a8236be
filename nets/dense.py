"""The fully connected layer: outputs = inputs @ weight + bias."""

from ..backend import Array, Matrix, Namespace, Row, SparseRows, fuse
from .layer import Layer, Parameter, Workspace


@fuse
def add_bias(xp: Namespace, outputs: Matrix, bias: Row) -> Matrix:
    return outputs + bias


class Dense(Layer):
    def __init__(self, weight: Array, bias: Array | None) -> None:
        if bias is not None and bias.shape != weight.shape[1:]:  # compiled loops check no bounds
            raise ValueError(
                f"A bias of shape {bias.shape} does not fit weights of shape {weight.shape}."
            )
        self.weight = Parameter(weight, penalised=True)  # (inputs, units)
        self.bias = None if bias is None else Parameter(bias)  # (units,)
        self.parameters = [self.weight] if self.bias is None else [self.weight, self.bias]

    def forward(self, inputs: Array | SparseRows, space: Workspace) -> Array:
        outputs = space.buffer(self, inputs.shape[0], self.weight.value.shape[1])
        space.device.product(inputs, self.weight.value, outputs)
        if self.bias is not None:
            add_bias(outputs, self.bias.value)
        return outputs

    def differentiate(self, inputs: Array | SparseRows, delta: Array, space: Workspace) -> None:
        space.device.transposed_product(inputs, delta, self.weight.gradient)
        if self.bias is not None:
            space.device.column_sum(delta, self.bias.gradient)

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        input_delta = space.buffer(self.weight, *inputs.shape)
        space.device.product(delta, self.weight.value.T, input_delta)
        return input_delta

"""Batch normalisation (Ioffe and Szegedy, 2015)."""

from ..backend import Array, Matrix, Namespace, Row, fuse
from .layer import Layer, Parameter, Workspace, divide

EPSILON = 1e-5
MOMENTUM = 0.1


@fuse
def deviation(xp: Namespace, out: Matrix, x: Matrix, mean: Row) -> Matrix:
    return (x - mean) * (x - mean)


@fuse
def follow(xp: Namespace, running: Row, latest: Row, factor: float, momentum: float) -> Row:
    return running + momentum * (factor * latest - running)


@fuse
def standardise(xp: Namespace, x: Matrix, mean: Row, variance: Row, epsilon: float) -> Matrix:
    return (x - mean) / xp.sqrt(variance + epsilon)


@fuse
def rescale(xp: Namespace, out: Matrix, standard: Matrix, scale: Row, shift: Row) -> Matrix:
    return standard * scale + shift


@fuse
def multiply(xp: Namespace, out: Matrix, left: Matrix, right: Matrix) -> Matrix:
    return left * right


@fuse
def standardise_gradient(
    xp: Namespace,
    delta: Matrix,
    standard: Matrix,
    shift_gradient: Row,
    scale_gradient: Row,
    scale: Row,
    variance: Row,
    rows: float,
    epsilon: float,
) -> Matrix:
    """Each row also moves the batch's mean and variance, hence the subtracted term."""
    moved = (shift_gradient + standard * scale_gradient) / rows
    return scale / xp.sqrt(variance + epsilon) * (delta - moved)


def _column_mean(matrix: Array, out: Array, space: Workspace) -> Array:
    space.device.column_sum(matrix, out)
    divide(out, matrix.shape[0])
    return out


class BatchNorm(Layer):
    """Standardise each unit over the batch, then give it a learned scale and shift."""

    def __init__(self, scale: Array, shift: Array, mean: Array, variance: Array) -> None:
        self.scale, self.shift = Parameter(scale), Parameter(shift)
        self.mean, self.variance = mean, variance  # running estimates, for predicting
        self.parameters = [self.scale, self.shift]

    def forward(self, inputs: Array, space: Workspace) -> Array:
        """Standardises ``inputs`` in place, which is what the backward pass needs."""
        (rows, units), mean, variance = inputs.shape, self.mean, self.variance
        outputs = space.buffer(self, rows, units)
        if space.training:
            mean = _column_mean(inputs, space.buffer(self.shift, units), space)
            deviation(outputs, inputs, mean)
            variance = _column_mean(outputs, space.buffer(self, units), space)
            if rows > 1:
                follow(self.mean, mean, 1.0, MOMENTUM)
                follow(self.variance, variance, rows / (rows - 1), MOMENTUM)  # unbiased
        standardise(inputs, mean, variance, EPSILON)
        rescale(outputs, inputs, self.scale.value, self.shift.value)
        return outputs

    def differentiate(self, inputs: Array, delta: Array, space: Workspace) -> None:
        slopes = space.buffer(self.scale, *delta.shape)
        multiply(slopes, delta, inputs)
        space.device.column_sum(slopes, self.scale.gradient)
        space.device.column_sum(delta, self.shift.gradient)

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        rows, units = inputs.shape
        by_unit = self.shift.gradient, self.scale.gradient, self.scale.value
        standardise_gradient(delta, inputs, *by_unit, space.buffer(self, units), rows, EPSILON)
        return delta

"""Batch normalisation (Ioffe and Szegedy, 2015)."""

from ..backend import Array, Matrix, Namespace, Row, fuse
from .layer import Layer, Parameter, Workspace

EPSILON = 1e-5
MOMENTUM = 0.1


@fuse
def standardise(xp: Namespace, x: Matrix, mean: Row, variance: Row, epsilon: float) -> Matrix:
    return (x - mean) / xp.sqrt(variance + epsilon)


@fuse
def standardise_gradient(
    xp: Namespace, delta: Matrix, standard: Matrix, mean_delta: Row, mean_slope: Row, gain: Row
) -> Matrix:
    """Each row also moves the batch's mean and variance, hence the two subtracted terms."""
    return gain * (delta - mean_delta - standard * mean_slope)


class BatchNorm(Layer):
    """Standardise each unit over the batch, then give it a learned scale and shift."""

    def __init__(self, scale: Array, shift: Array, mean: Array, variance: Array) -> None:
        self.scale, self.shift = Parameter(scale), Parameter(shift)
        self.mean, self.variance = mean, variance  # running estimates, for predicting
        self.parameters = [self.scale, self.shift]

    def forward(self, inputs: Array, space: Workspace) -> Array:
        """Standardises ``inputs`` in place, which is what the backward pass needs."""
        xp, (rows, units) = space.device.xp, inputs.shape
        mean, variance = self.mean, self.variance
        if space.training:
            mean, variance = xp.mean(inputs, axis=0), space.buffer(self, units)
            variance[...] = xp.var(inputs, axis=0)
            if rows > 1:
                self.mean = self.mean + MOMENTUM * (mean - self.mean)
                unbiased = variance * (rows / (rows - 1))
                self.variance = self.variance + MOMENTUM * (unbiased - self.variance)
        standardise(inputs, mean, variance, EPSILON)
        return inputs * self.scale.value + self.shift.value

    def differentiate(self, inputs: Array, delta: Array, space: Workspace) -> None:
        space.device.column_sum(delta * inputs, self.scale.gradient)
        space.device.column_sum(delta, self.shift.gradient)

    def backward(self, inputs: Array, outputs: Array, delta: Array, space: Workspace) -> Array:
        rows, units = inputs.shape
        gain = self.scale.value / space.device.xp.sqrt(space.buffer(self, units) + EPSILON)
        mean_delta, mean_slope = self.shift.gradient / rows, self.scale.gradient / rows
        standardise_gradient(delta, inputs, mean_delta, mean_slope, gain)
        return delta

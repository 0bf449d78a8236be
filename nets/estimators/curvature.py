"""How sharply logistic regression's loss curves, at the start of training."""

from ...backend import Array, Column, Device, Matrix, Namespace, Row, SparseRows, fuse
from ..batches import Batch
from .lbfgs import Rescale

_MOST_CORRELATED = 256  # inputs; past this, their products cost more than they save


@fuse
def square_entry(xp: Namespace, value: Matrix, row: Column, place: Row) -> Matrix:
    return value * value


def _second_moments(device: Device, batch: Batch, with_bias: bool) -> Array:
    """The weighted mean of each product of two inputs; or, as a column, of each square alone."""
    xp, inputs, weights = device.xp, batch.inputs, batch.weights[:, None]
    rows, width = inputs.shape
    if isinstance(inputs, SparseRows) or width > _MOST_CORRELATED:
        if isinstance(inputs, SparseRows):
            squared = inputs.mapped(square_entry)
        else:
            squared = xp.square(device.array(inputs))
        moments = device.zeros(width + with_bias, 1) + 1
        device.transposed_product(squared, device.array(weights), moments[:width, :])
        return moments
    inputs = xp.concat([device.array(inputs), device.zeros(rows, int(with_bias)) + 1], axis=1)
    return inputs.T @ (inputs * weights)


def inverse_curvature(
    device: Device, batches: list[Batch], outputs: int, with_bias: bool, penalty: float
) -> Rescale:
    """Multiplying by it undoes the inputs' sizes and, if they are few, their correlations."""
    xp, total = device.xp, sum(batch.total_weight for batch in batches)
    moments = sum(_second_moments(device, b, with_bias) * (b.total_weight / total) for b in batches)
    curvature = xp.astype(moments, xp.float64) / max(outputs, 4)  # about p * (1 - p)
    size, floor = curvature.shape[0], penalty / total + 1e-12
    if curvature.shape[1] == 1:
        inverse, apply = device.array(1 / (curvature + floor)), xp.multiply
    else:
        # A share of the diagonal keeps it invertible when columns repeat each other.
        share = xp.finfo(device.dtype).eps ** 0.5
        diagonal = xp.eye(size, dtype=xp.float64, device=device.place) * (
            float(share) * curvature + floor
        )
        inverse, apply = device.array(xp.linalg.inv(curvature + diagonal)), xp.matmul
    return lambda vector: xp.reshape(apply(inverse, xp.reshape(vector, (size, outputs))), (-1,))

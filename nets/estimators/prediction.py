"""From a network's scores to answers."""

from collections.abc import Iterator

from ...backend import Array, Device, Namespace
from ..batches import Rows, between
from ..layer import Workspace
from ..network import Network


def scores_in_chunks(network: Network, inputs: Rows, space: Workspace) -> Iterator[Array]:
    """Each chunk of scores is overwritten by the next."""
    rows, chunk = inputs.shape[0], space.device.chunk_rows
    for start in range(0, rows, chunk):
        yield network.forward(between(inputs, start, min(start + chunk, rows)), space)[-1]


def decide(scores: Array, device: Device, multilabel: bool = False, cut: float = 0.0) -> Array:
    """The highest score wins; an output that stands alone says yes above ``cut``."""
    xp = device.xp
    if multilabel:
        return xp.astype(scores > cut, xp.int64)
    if scores.shape[1] == 1:
        return xp.astype(scores[:, 0] > cut, xp.int64)
    return xp.argmax(scores, axis=1)


def accuracy(answers: Array, truth: Array, weights: Array, xp: Namespace) -> float:
    """The weighted share of rows that are right. With several labels a row, all must be."""
    right = (
        answers == truth
        if truth.ndim == 1
        else xp.all(answers == xp.astype(truth, answers.dtype), axis=1)
    )
    weight_right = xp.sum(xp.where(right, weights, 0.0), dtype=xp.float64)
    return float(weight_right / xp.sum(weights, dtype=xp.float64))

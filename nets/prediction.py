"""From a network's scores to answers."""

from collections.abc import Iterator

from ..backend import Array, Device
from .batches import Rows, between
from .layer import Workspace
from .network import Network

CHUNK_ROWS = 1024  # bounds memory, and keeps each layer's outputs in the cache


def scores_in_chunks(network: Network, inputs: Rows, space: Workspace) -> Iterator[Array]:
    """Each chunk of scores is overwritten by the next."""
    rows = inputs.shape[0]
    for start in range(0, rows, CHUNK_ROWS):
        yield network.forward(between(inputs, start, min(start + CHUNK_ROWS, rows)), space)[-1]


def decide(scores: Array, device: Device, multilabel: bool = False, cut: float = 0.0) -> Array:
    """The highest score wins; an output that stands alone says yes above ``cut``."""
    xp = device.xp
    if multilabel:
        return xp.astype(scores > cut, xp.int64)
    if scores.shape[1] == 1:
        return xp.astype(scores[:, 0] > cut, xp.int64)
    return xp.argmax(scores, axis=1)

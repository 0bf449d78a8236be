"""The text model's layers on a GPU against PyTorch's EmbeddingBag."""

from functools import partial
from typing import NamedTuple

import numpy as np
from smartcart.backend import SparseRows, select_device
from smartcart.nets.activations import ACTIVATIONS
from smartcart.nets.batches import Examples
from smartcart.nets.dense import Dense
from smartcart.nets.embedding import Embedding, MixedRows
from smartcart.nets.estimators.shuffles import shuffles
from smartcart.nets.losses import SoftmaxCrossEntropy
from smartcart.nets.network import Network
from smartcart.nets.objective import Objective
from smartcart.nets.optimizers import Adam, RowAdagrad
from smartcart.nets.schedules import Schedule
from smartcart.nets.training import Trainer

from . import gpu_pytorch
from .gpu_steps import BATCHES, STEPS_AN_EPOCH
from .gpu_timing import is_marked, time_fit
from .measure import Run, check, header, row

SIZES = 100_000, 256, 130  # tokens, units and classes
TOKENS_A_ROW, EPOCHS = 60, 8


class Rates(NamedTuple):
    dense: float = 3e-3
    table: float = 0.05
    history: float = 1e-8


def problem(rows):
    """Some tokens are far commoner than others, and the first gives the class."""
    draws = np.random.default_rng(0).random((rows, TOKENS_A_ROW), np.float32)
    tokens = ((SIZES[0] - 1) * np.square(draws * draws)).astype(np.int32)
    values = np.full(tokens.shape, TOKENS_A_ROW**-0.5, np.float32)
    return tokens, values, tokens[:, 0].astype(np.int64) % SIZES[2]


def fit_smartcart(tokens, values, y, sizes, rates, batch, epochs, mark):
    (vocabulary, width, classes), device = sizes, select_device("gpu")
    random, offsets = np.random.RandomState(0), np.arange(len(y) + 1) * TOKENS_A_ROW
    sparse = SparseRows(offsets, tokens.ravel(), values.ravel(), vocabulary)
    examples = Examples(device, MixedRows(np.zeros((len(y), 0)), sparse), y)
    first = Dense(device.zeros(0, width), device.full(width, 0.01))
    embedding = Embedding(first, device.zeros(vocabulary, width))
    weight = random.uniform(-1, 1, (width, classes)) / np.sqrt(width)
    layers = [embedding, ACTIVATIONS["relu"], Dense(device.array(weight), device.zeros(classes))]
    objective = Objective(Network(layers), SoftmaxCrossEntropy(), device)
    optimizers = [
        Adam(objective.flat, device, rates.dense),
        RowAdagrad(embedding, device, rates.table, rates.history),
    ]
    trainer = Trainer(objective, optimizers, Schedule())
    orders = shuffles(np.arange(len(y)), random, epochs, device)
    for epoch in range(1, epochs + 1):
        loss = trainer.run(examples, batch, next(orders))
        if is_marked(epoch, epochs):
            mark()
    return loss


TOOLS = {
    "SmartCart": fit_smartcart,
    "EmbeddingBag, sparse": partial(gpu_pytorch.fit_text, as_graph=False),
    "EmbeddingBag, graph": partial(gpu_pytorch.fit_text, as_graph=True),
}


def run(_: Run) -> None:
    print("\nMilliseconds for a whole fit of 200 steps / microseconds for a steady step.")
    header("Batch", *TOOLS, "Whole fit vs fastest peer", "Step vs fastest peer")
    for batch in BATCHES:
        data = problem(batch * STEPS_AN_EPOCH)
        ours, *peers = timings = [
            time_fit(partial(fit, *data, SIZES, Rates(), batch), EPOCHS, STEPS_AN_EPOCH)
            for fit in TOOLS.values()
        ]
        losses = [each.loss for each in timings]
        check(max(losses) < 0.9 * np.log(SIZES[2]), f"no learning: losses {losses}")
        whole = min(peer.whole for peer in peers) / ours.whole
        steady = min(peer.steady for peer in peers) / ours.steady
        row(f"{batch:,}", *timings, f"{whole:.1f}x", f"{steady:.1f}x")

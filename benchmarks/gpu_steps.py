"""MLPClassifier.fit on a GPU against PyTorch and JAX: float32 without TF32, Adam, equal steps."""

from functools import partial
from itertools import product

import jax
import numpy as np
from smartcart.nets import MLPClassifier

from . import gpu_pytorch, jax_peer
from .gpu_timing import is_marked, time_fit
from .measure import Run, check, geometric_mean, header, row
from .steps import SHAPES, problem

BATCHES, STEPS_AN_EPOCH = (256, 2048, 16_384), 25


def fit_smartcart(X, y, sizes, batch, epochs, mark, backend="gpu"):
    def watch(epoch):
        if is_marked(epoch.number, epochs):
            mark()

    options = {"max_iter": epochs, "n_iter_no_change": epochs, "random_state": 0}
    model = MLPClassifier(sizes[1:-1], batch_size=batch, backend=backend, **options)
    return model.fit(X, y, callback=watch).loss_


def fit_jax(X, y, sizes, batch, epochs, mark):
    state, X, y = jax_peer.start(X, y, sizes)
    for epoch in range(1, epochs + 1):
        state, losses = jax_peer.shuffled_epoch(state, X, y, epoch, batch)
        if is_marked(epoch, epochs):
            losses.block_until_ready()
            mark()
    return float(np.mean(np.asarray(losses)))


TOOLS = {
    "SmartCart": fit_smartcart,
    "With TF32": partial(fit_smartcart, backend="gpu-tf32"),
    "PyTorch": gpu_pytorch.fit_dense,
    "JAX": fit_jax,
}


def cases():
    """1,000 steps, and 200 on the largest shape."""
    for (sizes, *_), batch in product(SHAPES, BATCHES):
        epochs = 8 if sizes == SHAPES[-1][0] else 40
        yield f"{'-'.join(map(str, sizes))}, {batch:,}", sizes, batch, epochs


def run(_: Run) -> None:
    check(jax.default_backend() == "gpu", 'JAX sees no GPU. Install "jax[cuda13]".')
    jax.config.update("jax_default_matmul_precision", "highest")
    print("\nMilliseconds for a whole fit, from NumPy arrays / microseconds for a steady step.")
    against = "Fit vs PyTorch", "Fit vs compiled JAX", "Step vs fastest peer", "Step over products"
    header("Layers, batch", *TOOLS, "Products alone", *against)
    ratios, firsts = [], []
    for name, sizes, batch, epochs in cases():
        X, y = problem(sizes, batch * STEPS_AN_EPOCH)
        ours, tf32, *peers = timings = [
            time_fit(partial(fit, X, y, sizes, batch), epochs, STEPS_AN_EPOCH)
            for fit in TOOLS.values()
        ]
        check(max(each.loss for each in timings) < np.log(sizes[-1]) / 2, f"{name}: no learning")
        check(abs(ours.loss - tf32.loss) < 0.02, f"{name}: losses {ours.loss} and {tf32.loss}")
        products = gpu_pytorch.products_alone(sizes, batch)
        steady = min(peer.steady for peer in peers) / ours.steady
        ratios.append(
            [*(peer.whole / ours.whole for peer in peers), steady, ours.steady / products]
        )
        firsts.append([each.first for each in timings])
        row(name, *timings, f"{products:,.0f}", *(f"{ratio:.2f}x" for ratio in ratios[-1]))
    means = (f"{geometric_mean(each):.2f}x" for each in np.transpose(ratios)[:-1])
    row("Geometric mean", *[""] * (len(TOOLS) + 1), *means, "")
    header("A first fit of three epochs on a new shape, s", *TOOLS)
    for name, summary in ("Median", np.median), ("Longest", np.max):
        row(name, *(f"{seconds:.2f}" for seconds in summary(firsts, axis=0)))

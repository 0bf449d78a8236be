"""MLPClassifier.fit on a GPU against PyTorch and JAX: Adam, and equal steps."""

from functools import partial
from itertools import product

import jax
import numpy as np
from smartcart.nets import MLPClassifier

from . import gpu_pytorch, jax_peer
from .gpu_timing import is_marked, time_fit
from .measure import Run, check, geometric_mean, header, row
from .steps import SHAPES, problem

BATCHES, STEPS_AN_EPOCH, TEST_ROWS = (256, 2048, 16_384), 25, 50_000
AGAINST = "Fit vs PyTorch", "Fit vs compiled JAX", "Step vs fastest peer"


def _classifier(sizes, batch, epochs, backend):
    options = {"max_iter": epochs, "n_iter_no_change": epochs, "random_state": 0}
    return MLPClassifier(sizes[1:-1], batch_size=batch, backend=backend, **options)


def fit_smartcart(X, y, sizes, batch, epochs, mark, backend="gpu"):
    def watch(epoch):
        if is_marked(epoch.number, epochs):
            mark()

    return _classifier(sizes, batch, epochs, backend).fit(X, y, callback=watch).loss_


def fit_jax(X, y, sizes, batch, epochs, mark, dtype="float32"):
    state, X, y = jax_peer.start(X, y, sizes)
    for epoch in range(1, epochs + 1):
        state, losses = jax_peer.shuffled_epoch(state, X, y, epoch, batch, dtype)
        if is_marked(epoch, epochs):
            losses.block_until_ready()
            mark()
    return float(np.mean(np.asarray(losses)))


TOOLS = {"SmartCart": fit_smartcart, "PyTorch": gpu_pytorch.fit_dense, "JAX": fit_jax}
ROUNDING_TOOLS = {
    "SmartCart, TF32": partial(fit_smartcart, backend="gpu-tf32"),
    "SmartCart, bfloat16": partial(fit_smartcart, backend="gpu-bf16"),
    "PyTorch, bfloat16": partial(gpu_pytorch.fit_dense, bf16=True),
    "JAX, bfloat16": partial(fit_jax, dtype="bfloat16"),
}


def cases(shapes):
    """1,000 steps, and 200 on the largest shape."""
    for (sizes, *_), batch in product(shapes, BATCHES):
        epochs = 8 if sizes == SHAPES[-1][0] else 40
        yield f"{'-'.join(map(str, sizes))}, {batch:,}", sizes, batch, epochs


def _timings(tools, sizes, batch, epochs):
    X, y = problem(sizes, batch * STEPS_AN_EPOCH)
    timings = [
        time_fit(partial(fit, X, y, sizes, batch), epochs, STEPS_AN_EPOCH) for fit in tools.values()
    ]
    check(max(each.loss for each in timings) < np.log(sizes[-1]) / 2, f"{sizes}: no learning")
    return timings


def _ratios(ours, peers):
    steady = min(peer.steady for peer in peers) / ours.steady
    return [*(peer.whole / ours.whole for peer in peers), steady]


def _float32() -> None:
    header("Layers, batch", *TOOLS, "Products alone", *AGAINST, "Setting up, ms")
    ratios, firsts = [], []
    for name, sizes, batch, epochs in cases(SHAPES):
        ours, *peers = timings = _timings(TOOLS, sizes, batch, epochs)
        ratios.append(_ratios(ours, peers))
        firsts.append([each.first for each in timings])
        products = f"{gpu_pytorch.products_alone(sizes, batch):,.0f}"
        setting_up = ours.whole - ours.steady * epochs * STEPS_AN_EPOCH / 1e3
        row(name, *timings, products, *(f"{each:.2f}x" for each in ratios[-1]), f"{setting_up:.1f}")
    means = (f"{geometric_mean(each):.2f}x" for each in np.transpose(ratios))
    row("Geometric mean", *[""] * (len(TOOLS) + 1), *means, "")
    header("A first fit of three epochs on a new shape, s", *TOOLS)
    for name, summary in ("Median", np.median), ("Longest", np.max):
        row(name, *(f"{seconds:.2f}" for seconds in summary(firsts, axis=0)))


def _accuracies(sizes, batch, epochs):
    """On rows that were not trained on, in float32 and in bfloat16."""
    X, y = problem(sizes, batch * STEPS_AN_EPOCH + TEST_ROWS)
    for backend in "gpu", "gpu-bf16":
        model = _classifier(sizes, batch, epochs, backend).fit(X[TEST_ROWS:], y[TEST_ROWS:])
        yield model.score(X[:TEST_ROWS], y[:TEST_ROWS])


def _rounded() -> None:
    header("Layers, batch", *ROUNDING_TOOLS, *AGAINST, "Accuracy, float32 / bfloat16")
    for name, *case in cases(SHAPES[-1:]):
        _, ours, *peers = timings = _timings(ROUNDING_TOOLS, *case)
        exact, rounded = _accuracies(*case)
        check(abs(exact - rounded) < 0.01, f"{name}: accuracies {exact} and {rounded}")
        ratios = (f"{each:.2f}x" for each in _ratios(ours, peers))
        row(name, *timings, *ratios, f"{exact:.1%} / {rounded:.1%}")


def run(_: Run) -> None:
    check(jax.default_backend() == "gpu", 'JAX sees no GPU. Install "jax[cuda13]".')
    print("\nMilliseconds for a whole fit, from NumPy arrays / microseconds for a steady step.")
    with jax.default_matmul_precision("highest"):  # or it would use TF32
        _float32()
    _rounded()

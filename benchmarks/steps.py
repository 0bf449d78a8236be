"""MLPClassifier.fit against scikit-learn, PyTorch and JAX: float32, Adam, the same steps."""

from itertools import pairwise, product

import numpy as np
import sklearn.neural_network
from sklearn.metrics import log_loss
from smartcart.nets import MLPClassifier

from .measure import Run, check, header, row, settle, timed

ROUNDS = 7
SHAPES = [  # layers, batch, batches in an epoch, epochs
    ((5, 16, 3), 32, 50, 20),
    ((64, 64, 10), 200, 50, 20),
    ((32, 128, 128, 20), 256, 50, 20),
    ((784, 256, 10), 256, 50, 20),
    ((256, 1024, 1024, 50), 1024, 20, 5),
]


def problem(sizes, rows):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, sizes[0]), np.float32)
    return X, (X @ random.standard_normal((sizes[0], sizes[-1]))).argmax(axis=1)


def fit_pytorch(X, y, sizes, batch, epochs):
    import torch

    layers = [part for a, b in pairwise(sizes) for part in (torch.nn.Linear(a, b), torch.nn.ReLU())]
    network = torch.nn.Sequential(*layers[:-1])
    X, y = torch.from_numpy(X), torch.from_numpy(y)
    optimizer = torch.optim.Adam(network.parameters(), fused=True, weight_decay=1e-4 / batch)
    for _ in range(epochs):
        for rows in torch.randperm(len(X)).view(-1, batch):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(network(X[rows]), y[rows])
            loss.backward()
            optimizer.step()
    return loss.item()


def fit_jax(X, y, sizes, batch, epochs):
    """Each fit compiles, as a new shape would."""
    import jax

    from . import jax_peer

    jax.clear_caches()
    random, epoch = np.random.default_rng(0), jax.jit(jax_peer.epoch)
    state, X, y = jax_peer.start(X, y, sizes)
    for _ in range(epochs):
        state, losses = epoch(state, X, y, random.permutation(len(X)).reshape(-1, batch))
    return float(np.mean(np.asarray(losses)))


def products_alone(X, y, sizes, batch, epochs):
    """Only the matrix products that backpropagation needs."""
    values = [np.ones((batch, size), np.float32) for size in sizes]
    outputs = [array.copy() for array in values]
    weights = [np.ones(shape, np.float32) for shape in pairwise(sizes)]
    gradients = [array.copy() for array in weights]
    for _ in range(len(X) // batch * epochs):
        for depth, weight in enumerate(weights):
            np.matmul(values[depth], weight, outputs[depth + 1])
            np.matmul(values[depth].T, values[depth + 1], gradients[depth])
            if depth:
                np.matmul(values[depth + 1], weight.T, outputs[depth])


def fitter(kind, **options):
    def fit(X, y, sizes, batch, epochs):
        return kind(
            sizes[1:-1],
            batch_size=batch,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=0,
            **options,
        ).fit(X, y)

    return fit


def run(_: Run) -> None:
    tools = [
        fitter(MLPClassifier),
        fitter(sklearn.neural_network.MLPClassifier),
        fit_pytorch,
        fit_jax,
        products_alone,
    ]
    print(f"\nMicroseconds a step, over a whole fit; the best of {ROUNDS}, taken in turns.")
    header(
        "Layers, batch",
        "SmartCart",
        "scikit-learn",
        "PyTorch",
        "JAX",
        "Products alone",
        "vs scikit-learn",
        "vs fastest peer",
        "Time over products",
    )
    one_row = []
    for sizes, batch, batches, epochs in SHAPES:
        X, y = problem(sizes, batch * batches)
        times, results = [np.inf] * len(tools), [None] * len(tools)
        # In turns, so that a slow spell of the machine falls on every tool alike.
        for _, (index, tool) in product(range(ROUNDS), enumerate(tools)):
            settle()
            seconds, results[index] = timed(tool, X, y, sizes, batch, epochs)
            times[index] = min(times[index], seconds / (batches * epochs) * 1e6)
        ours, theirs = results[:2]
        losses = [log_loss(y, model.predict_proba(X)) for model in (ours, theirs)]
        check(abs(losses[0] - losses[1]) < 0.02, f"{sizes}: losses {losses}")
        check(max(results[2:4]) < np.log(sizes[-1]) / 2, f"{sizes}: a peer did not learn")
        ratios = times[1] / times[0], min(times[1:4]) / times[0], times[0] / times[4]
        name = f"{'-'.join(map(str, sizes))}, {batch}"
        row(name, *(f"{time:,.0f}" for time in times), *(f"{ratio:.2f}x" for ratio in ratios))
        one_row.append(
            (name, *(timed(model.predict, X[:1], repeats=2000)[0] for model in (ours, theirs)))
        )
    header("Predicting one row, µs", "SmartCart", "scikit-learn", "Speed")
    for name, ours, theirs in one_row:
        row(name, f"{ours * 1e6:.0f}", f"{theirs * 1e6:.0f}", f"{theirs / ours:.1f}x")

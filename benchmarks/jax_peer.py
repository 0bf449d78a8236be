"""JAX: Adam on a dense network, with one compiled scan for each epoch."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np


def _loss(weights, inputs, labels, dtype):
    inputs, layers = jax.tree.map(lambda array: array.astype(dtype), (inputs, weights))
    for weight, bias in layers[:-1]:
        inputs = jax.nn.relu(inputs @ weight + bias)
    scores = jax.nn.log_softmax((inputs @ layers[-1][0] + layers[-1][1]).astype("float32"))
    penalty = sum((weight**2).sum() for weight, _ in weights) * 0.5e-4 / len(labels)
    return penalty - jnp.take_along_axis(scores, labels[:, None], 1).mean()


def epoch(state, X, y, order, unroll=1, dtype="float32"):
    def step(state, rows):
        weights, mean, square, count = state
        loss, slope = jax.value_and_grad(_loss)(weights, X[rows], y[rows], dtype)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slope)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, slope)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        weights = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), weights, mean, square
        )
        return (weights, mean, square, count + 1), loss

    return jax.lax.scan(step, state, order, unroll=unroll)


@jax.jit(static_argnames=("batch", "dtype"))
def shuffled_epoch(state, X, y, number, batch, dtype):
    """For a GPU, which shuffles sooner than its host, and gains from unrolling."""
    order = jax.random.permutation(jax.random.key(number), len(X))
    return epoch(state, X, y, order.reshape(-1, batch), unroll=5, dtype=dtype)


def start(X, y, sizes):
    """The state and the data, on the device."""
    random = np.random.default_rng(0)
    weights = [
        (np.float32(random.uniform(-1, 1, (a, b)) * np.sqrt(6 / (a + b))), np.zeros(b, np.float32))
        for a, b in pairwise(sizes)
    ]
    zeros = jax.tree.map(np.zeros_like, weights)
    return jax.device_put(((weights, zeros, zeros, np.float32(1)), X, y))

"""Full-batch training by L-BFGS (Nocedal, 1980), which learns the loss's curvature as it goes."""

import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from ...backend import Array, Device
from ...backend.threads import single_threaded_scipy
from ..batches import Batch, Examples
from ..objective import Objective, add_scaled
from .diagnosis import check_finite, warn_unconverged

_MEMORY = 10


def large_batches(objective: Objective, examples: Examples) -> list[Batch]:
    widest = max(p.value.shape[-1] for layer in objective.network.layers for p in layer.parameters)
    # Each batch writes a whole gradient, so it must be large beside the parameters.
    size = max(256 * objective.device.chunk_rows, 2 * objective.flat.values.shape[0]) // widest
    return list(examples.batches(min(size, len(examples))))


def minimise(objective: Objective, examples: Examples, **options: float) -> tuple[int, float]:
    """With SciPy, whose line search copes with any loss. Returns the iterations and the loss."""
    device, flat, batches = objective.device, objective.flat, large_batches(objective, examples)

    def loss_and_gradient(values: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        flat.values[...] = device.array(values)
        return objective.over_all(batches), device.to_host(flat.gradients).astype(np.float64)

    start = device.to_host(flat.values).astype(np.float64)
    with single_threaded_scipy():
        result = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    check_finite(result.fun, result.nit)
    flat.values[...] = device.array(result.x)
    if result.status == 1:
        warn_unconverged(result.nit, "iterations")
    elif result.status == 2 and device.precision == "float64":
        # In float32 the line search routinely ends this way, at the limit of its precision.
        message = f"L-BFGS stopped early ({result.message}). Standardise the inputs."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return int(result.nit), float(result.fun)


Rescale = Callable[[Array], Array]
Memory = deque[tuple[Array, Array, float]]  # recent steps, their changes of gradient, and products


def _downhill(gradient: Array, memory: Memory, rescale: Rescale, device: Device) -> Array:
    """Minus the gradient, times the inverse of the curvature that the recent steps imply."""
    direction, shares = -gradient, []
    for step, change, product in reversed(memory):
        shares.append(float(device.dot(step, direction)) / product)
        add_scaled(direction, change, -shares[-1])
    direction = rescale(direction)
    if memory:
        _, change, product = memory[-1]
        direction *= product / float(device.dot(change, rescale(change)))
    for (step, change, product), share in zip(memory, reversed(shares), strict=True):
        add_scaled(direction, step, share - float(device.dot(change, direction)) / product)
    return direction


def minimise_convex(
    objective: Objective, batches: list[Batch], rescale: Rescale, limit: int, tol: float
) -> int:
    """On the device, for a bowl-shaped loss. Returns the iterations.

    ``rescale`` multiplies a vector by a guess at the inverse curvature. A good guess saves most
    of the iterations.
    """
    device, flat, memory = objective.device, objective.flat, Memory(maxlen=_MEMORY)
    xp, loss = device.xp, objective.over_all(batches)
    rounding = float(np.finfo(device.precision).eps)
    for iteration in range(limit):
        check_finite(loss, iteration)
        if max(float(xp.max(flat.gradients)), -float(xp.min(flat.gradients))) <= tol:
            return iteration
        gradient, before = xp.asarray(flat.gradients, copy=True), loss
        step = _downhill(gradient, memory, rescale, device)
        promised = -float(device.dot(step, gradient))
        if not promised > rounding**1.5 * before:
            return iteration
        add_scaled(flat.values, step, 1.0)
        # Step back until the loss falls by some of what the slope promised (Armijo, 1966).
        while (
            not (loss := objective.over_all(batches))
            <= before * (1 + 8 * rounding) - 1e-4 * promised
        ):
            if not promised > rounding * before:
                add_scaled(flat.values, step, -1.0)
                return iteration
            add_scaled(flat.values, step, -0.7)
            step, promised = 0.3 * step, 0.3 * promised
        change = flat.gradients - gradient
        if (product := float(device.dot(step, change))) <= 0:
            return iteration + 1  # only rounding can make a bowl look flat
        memory.append((step, change, product))
    warn_unconverged(limit, "iterations")
    return limit

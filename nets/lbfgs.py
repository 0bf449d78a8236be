"""Full-batch training with SciPy's L-BFGS."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from .batches import Examples
from .diagnosis import check_finite, warn_unconverged
from .objective import Objective

_SCORES_AT_ONCE = 2**18


def minimise(objective: Objective, examples: Examples, **options: float) -> tuple[int, float]:
    """Leave the best parameters in the network, and return the iterations and the loss."""
    device, flat = objective.device, objective.flat
    widest = max(p.value.shape[-1] for layer in objective.network.layers for p in layer.parameters)
    # Each batch writes a whole gradient, so it must be large beside the parameters.
    size = max(_SCORES_AT_ONCE, flat.values.shape[0]) // widest
    batches = list(examples.batches(min(size, len(examples))))

    def loss_and_gradient(values: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        flat.values[...] = device.array(values)
        return objective.over_all(batches), device.to_host(flat.gradients).astype(np.float64)

    start = device.to_host(flat.values).astype(np.float64)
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

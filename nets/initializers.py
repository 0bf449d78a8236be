"""Starting weights. They are drawn on the host, so one seed gives one start on every device."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.host.twister import uniform

Initializer = Callable[[np.random.RandomState, int, int], NDArray[Any]]
NAMES = ("glorot_uniform", "he_normal", "zeros")


def glorot_bound(inputs: int, units: int, activation: str = "relu") -> float:
    """Uniform weights within it keep a signal's variance (Glorot and Bengio, 2010)."""
    return float(np.sqrt((2 if activation == "logistic" else 6) / (inputs + units)))


def initial_layer(
    init: str | Initializer,
    random: np.random.RandomState,
    inputs: int,
    units: int,
    activation: str,
    with_bias: bool,
    precision: str,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The weight, (inputs, units), and the bias, (units,), of one layer."""
    bias = np.zeros(units)
    if callable(init):
        weight = np.array(init(random, inputs, units))
        if weight.shape != (inputs, units):
            raise ValueError(f"init must return the shape {(inputs, units)}, not {weight.shape}.")
    elif init == "glorot_uniform":
        bound = glorot_bound(inputs, units, activation)
        weight = uniform(random, bound, (inputs, units), precision)
        bias = random.uniform(-bound, bound, units) if with_bias else bias
    elif init == "he_normal":  # He et al., 2015
        weight = random.standard_normal((inputs, units)) * np.sqrt(2 / inputs)
    else:
        weight = np.zeros((inputs, units))
    return weight.astype(precision, copy=False), bias.astype(precision)

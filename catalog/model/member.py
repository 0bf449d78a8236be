"""One trained network of a catalog model."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend import Column, Device, Matrix, Namespace, fuse
from ...data.features.features import Features
from ...nets.dense import Dense
from ...nets.dropout import Dropout
from ...nets.embedding import Embedding
from ...nets.network import Network
from ...nets.weights import Weights
from .recipes import Recipe

_LEVELS = 127


@fuse
def round_to_steps(xp: Namespace, values: Matrix, step: Column) -> Matrix:
    return xp.round(values / step) * step


def table_steps(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row, the least power of two by which all of it fits in 8 bits."""
    largest = np.maximum(table.max(axis=1), -table.min(axis=1))
    steps: NDArray[np.float32] = np.exp2(np.ceil(np.log2(np.maximum(largest, 1e-20) / _LEVELS)))
    return steps


@dataclass(frozen=True)
class Member:
    recipe: Recipe
    table: NDArray[np.float32]  # (tokens, units of the first layer)
    weights: Weights
    vote: float = 1.0  # what its scores are multiplied by

    @classmethod
    def untrained(cls, recipe: Recipe, features: Features, classes: int, seed: int) -> "Member":
        dense, _, tokens = recipe.view(features)
        sizes, random = [dense, *recipe.hidden, classes], np.random.default_rng(seed)
        coefs: list[NDArray[Any]] = []
        for inputs, units in pairwise(sizes):
            bound = np.sqrt(6 / (inputs + units) if coefs else bool(recipe.hidden) / (inputs + 1))
            coefs.append(random.uniform(-bound, bound, (inputs, units)).astype(np.float32))
        # The table starts at zero, so a small bias keeps every unit alive at the first step.
        biases = [np.full(units, 0.01, np.float32) for units in sizes[1:]]
        return cls(recipe, np.zeros((tokens, sizes[1]), np.float32), Weights(coefs, biases, []))

    def network(self, device: Device, seed: int | None = None) -> Network:
        """With a ``seed``, a copy for training, with dropout."""
        recipe, table = self.recipe, device.array(self.table)
        if seed is None:
            layers, thinning = self.weights.network(device, "relu").layers, None
        else:
            layers = self.weights.network(device, "relu", True, recipe.dropout, seed).layers
            thinning = Dropout(recipe.input_dropout, seed) if recipe.input_dropout else None
            table = device.zeros(*self.table.shape)
            if self.table.any():
                table[...] = device.array(self.table)
        assert isinstance(layers[0], Dense)
        return Network([Embedding(layers[0], table, thinning), *layers[1:]])

    def round_table(self) -> None:
        """Round to what a model file holds, so that saving changes no prediction."""
        round_to_steps(self.table, table_steps(self.table))

    @property
    def size_bytes(self) -> int:
        return self.table.size + sum(array.nbytes for array in self.weights.arrays())

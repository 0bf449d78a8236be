"""One trained network of a catalog model."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...backend import Column, Device, Matrix, Namespace, fuse
from ...backend.host.sparse_building import merge
from ...data.features.features import Encoded, Features
from ...nets.dense import Dense
from ...nets.dropout import Dropout
from ...nets.embedding import Embedding, MixedRows
from ...nets.initializers import glorot_bound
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
    def untrained(cls, recipe: Recipe, features: Features, n_classes: int, seed: int) -> "Member":
        dense, _, tokens = recipe.view(features)
        sizes, random = [dense, *recipe.hidden, n_classes], np.random.default_rng(seed)
        # The first layer's bound ignores its units. A linear model starts at zero.
        bounds = [math.sqrt(bool(recipe.hidden) / (dense + 1))]
        bounds += [glorot_bound(*shape) for shape in pairwise(sizes[1:])]
        layers = zip(bounds, pairwise(sizes), strict=True)
        coefs = [random.uniform(-bound, bound, shape).astype(np.float32) for bound, shape in layers]
        # The table starts at zero, so a small bias keeps every unit alive at the first step.
        biases = [np.full(units, 0.01, np.float32) for units in sizes[1:]]
        return cls(recipe, np.zeros((tokens, sizes[1]), np.float32), Weights(coefs, biases, []))

    def grown(self, old: Features, new: Features, n_classes: int) -> "Member":
        """With room for new classes, and for the tokens that ``new`` adds to ``old``."""
        weights, (before, after) = self.weights, map(self.recipe.view, (old, new))
        at = old.token_counts[0] - before.first_token
        table = np.insert(self.table, [at] * (after.tokens - before.tokens), 0, axis=0)
        more = (0, n_classes - len(weights.intercepts[-1]))
        coefs = [*weights.coefs[:-1], np.pad(weights.coefs[-1], ((0, 0), more))]
        intercepts = [*weights.intercepts[:-1], np.pad(weights.intercepts[-1], more, "mean")]
        table = table if self.recipe.hidden else np.pad(table, ((0, 0), more))
        return replace(self, table=table, weights=Weights(coefs, intercepts, []))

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


def flattened(encoded: Encoded) -> MixedRows:
    """With the pieces of words multiplied out, so that each can be dropped and updated."""
    dense, sparse, pieces = encoded
    return MixedRows(dense, merge([sparse], *sparse.shape, pieces) if pieces else sparse)

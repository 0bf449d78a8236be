"""Training one member, a block of rows at a time."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ...backend import Array, Device, SparseRows
from ...data.arrays import Integers
from ...nets.batches import Examples
from ...nets.dense import Dense
from ...nets.embedding import Embedding, MixedRows
from ...nets.losses import SoftmaxCrossEntropy
from ...nets.network import Network
from ...nets.objective import Objective
from ...nets.optimizers import RowAdagrad, optimizers_for
from ...nets.perceptron_rule import PerceptronLearner
from ...nets.schedules import Schedule
from ...nets.training import Trainer
from ...nets.weights import Weights
from ..model.member import Member

_WARMUP = 0.05


class Learner(ABC):
    position: int  # steps or rows so far

    def __init__(self, start: Member, device: Device) -> None:
        self.start, self.device = start, device

    @abstractmethod
    def examples(self, inputs: MixedRows, labels: NDArray[Any]) -> Examples:
        """These rows, ready to be visited. Any thread may call it."""

    @abstractmethod
    def visit(self, examples: Examples, order: Integers) -> float:
        """Learn from these rows, and return the mean loss on them."""

    @abstractmethod
    def arrays(self) -> list[Array]:
        """Everything that training changes, apart from `position`."""

    @abstractmethod
    def member(self) -> Member: ...

    def state(self) -> list[NDArray[Any]]:
        return [np.array([self.position]), *map(self.device.to_host, self.arrays())]

    def restore(self, state: list[NDArray[Any]]) -> None:
        self.position = int(state[0][0])
        for array, saved in zip(self.arrays(), state[1:], strict=True):
            array[...] = self.device.array(saved)


class GradientLearner(Learner):
    """Adam for the dense weights and Adagrad for the table, both slowing to a stop."""

    def __init__(
        self, start: Member, device: Device, seed: int, rows: int, sizes: NDArray[Any]
    ) -> None:
        super().__init__(start, device)
        recipe, network = start.recipe, start.network(device, seed)
        assert isinstance(network.layers[0], Embedding)
        self.embedding, self.batch_size = network.layers[0], recipe.batch_size(rows)
        self.class_weights = (sizes + 1.0) ** -recipe.balance
        objective = Objective(network, SoftmaxCrossEntropy(), device, smoothing=recipe.smoothing)
        # A row's gradient shrinks with the batch's size and is spread over the layer's units.
        history = recipe.table_patience / self.batch_size**2 / start.table.shape[1]
        rates = recipe.rate, recipe.weight_decay
        # Reversed, since the recipes were tuned with the decay after Adam's step.
        optimizers = optimizers_for("adam", objective.flat, device, *rates, adam=(0.9, 0.95))[::-1]
        if start.table.size:
            optimizers.append(RowAdagrad(self.embedding, device, recipe.table_rate, history))
        steps = recipe.epochs(rows) * math.ceil(rows / self.batch_size)
        self.trainer = Trainer(
            objective, optimizers, Schedule(int(_WARMUP * steps), "linear", steps)
        )
        self.position = 0

    def examples(self, inputs: MixedRows, labels: NDArray[Any]) -> Examples:
        weights = self.class_weights[labels] if self.start.recipe.balance else None
        return Examples(self.device, inputs, labels, weights)

    def visit(self, examples: Examples, order: Integers) -> float:
        # Equal batches: a last one of a few rows would take a large and noisy step.
        size = math.ceil(len(order) / math.ceil(len(order) / self.batch_size))
        self.trainer.steps = self.position
        loss = self.trainer.run(examples, size, order)
        self.position = self.trainer.steps
        return loss

    def arrays(self) -> list[Array]:
        remembered = (array for each in self.trainer.optimizers for array in each.state.values())
        return [self.trainer.objective.flat.values, self.embedding.table, *remembered]

    def member(self) -> Member:
        layers = self.trainer.objective.network.layers
        dense = Network(
            [self.embedding.dense, *(each for each in layers if isinstance(each, Dense))]
        )
        weights = Weights.copied_from(dense, self.device)
        return replace(self.start, table=self.device.to_host(self.embedding.table), weights=weights)


class MistakeLearner(Learner):
    """The averaged perceptron. Its loss is the share of rows that it got wrong."""

    def __init__(self, start: Member, device: Device) -> None:
        super().__init__(start, device)
        weights = np.vstack([start.weights.coefs[0], start.table, start.weights.intercepts[0]])
        self.perceptron = PerceptronLearner(device, device.zeros(2, *weights.shape))
        self.perceptron.tables[0, ...] = device.array(weights)
        self.position = 0

    def examples(self, inputs: MixedRows, labels: NDArray[Any]) -> Examples:
        joined = scipy.sparse.hstack(
            [scipy.sparse.csr_array(inputs.dense), inputs.sparse.to_scipy()]
        )
        return Examples(self.device, SparseRows.from_scipy(joined, np.float32), labels)

    def visit(self, examples: Examples, order: Integers) -> float:
        self.perceptron.rows_seen = self.position
        mistakes = self.perceptron.run(examples, order, 0.5, self.device.sweep_rows)
        self.position = self.perceptron.rows_seen
        return mistakes / len(order)

    def arrays(self) -> list[Array]:
        return [self.perceptron.tables]

    def member(self) -> Member:
        self.perceptron.rows_seen = self.position
        weights = self.device.to_host(self.perceptron.weights())
        dense = len(self.start.weights.coefs[0])
        layer = Weights([weights[:dense].copy()], [weights[-1].copy()], [])
        return replace(self.start, table=weights[dense:-1], weights=layer)


def learner_for(start: Member, rows: int, sizes: Integers, device: Device, seed: int) -> Learner:
    if start.recipe.is_perceptron:
        return MistakeLearner(start, device)
    return GradientLearner(start, device, seed, rows, sizes)

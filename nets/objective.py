"""What training minimises: the mean loss, plus a penalty on large weights."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..backend import Array, Column, Device, Matrix, Namespace, Number, Row, fuse
from .batches import Batch
from .layer import Workspace
from .losses import Loss
from .network import FlatParameters, Network


@fuse
def one_hot(
    xp: Namespace, targets: Matrix, label: Column, classes: Row, right: float, wrong: float
) -> Matrix:
    return xp.where(label == classes, right, xp.full_like(targets, wrong))


@fuse
def smooth(xp: Namespace, targets: Matrix, given: Matrix, share: float) -> Matrix:
    return given * (1.0 - share) + 0.5 * share


@fuse
def add_scaled(xp: Namespace, total: Row, term: Row, factor: float) -> Row:
    return total + factor * term


class Objective:
    """``(weighted sum of losses + penalty / 2 * sum of squared weights) / total weight``."""

    def __init__(
        self,
        network: Network,
        loss: Loss,
        device: Device,
        penalty: float = 0.0,
        smoothing: float = 0.0,
        data_weight: float | None = None,
    ) -> None:
        """With ``data_weight``, the penalty is divided by that and not by each batch's weight."""
        self.network, self.loss, self.device = network, loss, device
        self.penalty, self.smoothing, self.data_weight = penalty, smoothing, data_weight
        self.flat = FlatParameters(network, device)
        self.space = Workspace(device, training=True)

    def _targets(self, batch: Batch, outputs: int, space: Workspace) -> Array:
        """Label smoothing spreads a share of each target evenly (Szegedy et al., 2016)."""
        targets = space.buffer("targets", batch.targets.shape[0], outputs)
        if batch.targets.ndim == 2:
            smooth(targets, batch.targets, self.smoothing)
            return targets
        classes = space.indices(0, outputs) if outputs > 1 else space.indices(1, 2)
        wrong = self.smoothing / max(outputs, 2)
        one_hot(targets, batch.targets, classes, 1 - self.smoothing + wrong, wrong)
        return targets

    def _forward(self, batch: Batch, space: Workspace) -> tuple[Number, list[Array]]:
        trace = self.network.forward(batch.inputs, space)
        targets = self._targets(batch, trace[-1].shape[1], space)
        losses = self.loss.differentiate(trace[-1], targets, batch.weights, space)
        return self.device.dot(losses, batch.weights), trace

    def backpropagate(self, batch: Batch) -> Number:
        """The batch's mean loss. Its gradient is left in ``flat.gradients``."""
        mean_loss, trace = self._forward(batch, self.space)
        self.network.backward(trace, trace[-1], self.space)
        return mean_loss

    def strength(self, total_weight: Array) -> Array:
        """Of the penalty, beside the mean loss of rows of this weight."""
        return self.penalty / (np.full_like(total_weight, self.data_weight or total_weight))

    def penalise(self, strength: Number) -> Number:
        """The sum of the squared weights. The penalty's gradient is added to ``flat.gradients``."""
        if not self.penalty:
            return 0.0
        add_scaled(self.flat.weight_gradients, self.flat.weights, strength)
        return self.device.dot(self.flat.weights, self.flat.weights)

    def over_all(self, batches: Sequence[Batch]) -> float:
        """The objective, and its gradient, as if the batches were one."""
        weight = sum(batch.total_weight for batch in batches)
        if len(batches) == 1:
            loss = self.backpropagate(batches[0])
        else:
            loss, gradients = 0.0, self.space.buffer("gradients", *self.flat.gradients.shape)
            gradients[...] = 0.0
            for batch in batches:
                loss = loss + batch.total_weight / weight * self.backpropagate(batch)
                add_scaled(gradients, self.flat.gradients, batch.total_weight / weight)
            self.flat.gradients[...] = gradients
        strength = float(self.strength(weight))
        return float(loss + strength / 2 * self.penalise(strength))

    def validation_loss(self, batches: Iterable[Batch]) -> float:
        """The mean loss as the network predicts: no dropout, and no penalty."""
        space = Workspace(self.device)
        loss = weight = 0.0
        for batch in batches:
            loss = loss + batch.total_weight * self._forward(batch, space)[0]
            weight += batch.total_weight
        return float(loss / weight)

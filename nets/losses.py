"""How wrong a batch's scores are, and which way each should move.

A loss's `differentiate` overwrites the scores with the gradient of the weighted sum of the
rows' losses, and returns each row's loss.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from ..backend import Array, Column, Matrix, Namespace, Row, RowSum, fuse
from .activations import ACTIVATIONS, sigmoid
from .layer import Workspace

_ROUNDING = {name: float(np.finfo(name).eps) for name in ("float32", "float64")}


class Loss(ABC):
    @abstractmethod
    def differentiate(
        self, scores: Array, targets: Array, weights: Array, space: Workspace
    ) -> Array:
        """``scores`` and ``targets`` are (rows, outputs); ``weights`` is (rows,)."""

    @abstractmethod
    def activate(self, scores: Array, space: Workspace) -> None:
        """Turn scores into the network's outputs, in place."""


class CrossEntropy(Loss):
    """Minus the log of the probability given to the right answer."""

    def __init__(self, capped: bool = True) -> None:
        # A cap counts no probability as less than a rounding error, as scikit-learn's MLP does.
        self.capped = capped


@fuse
def exponentiate(
    xp: Namespace, scores: Matrix, peak: Column, targets: Matrix
) -> tuple[Matrix, RowSum, RowSum]:
    shifted = scores - peak  # softmax ignores a shift, and this one rules out overflow
    odds = xp.exp(shifted)
    return odds, odds, targets * shifted


@fuse
def softmax_gradient(
    xp: Namespace, odds: Matrix, total: Column, targets: Matrix, weight: Column
) -> Matrix:
    return weight * (odds / total - targets)


@fuse
def softmax_loss(xp: Namespace, target_score: Row, total: Row, ceiling: float) -> Row:
    return xp.minimum(xp.log(total) - target_score, ceiling)


@fuse
def odds_of(xp: Namespace, scores: Matrix, peak: Column) -> tuple[Matrix, RowSum]:
    odds = xp.exp(scores - peak)
    return odds, odds


@fuse
def normalise(xp: Namespace, odds: Matrix, total: Column) -> Matrix:
    return odds / total


class SoftmaxCrossEntropy(CrossEntropy):
    """For several classes, of which one is right."""

    def differentiate(
        self, scores: Array, targets: Array, weights: Array, space: Workspace
    ) -> Array:
        rows = scores.shape[0]
        peak, total = space.buffer("peak", rows), space.buffer("total", rows)
        losses = space.buffer("losses", rows)
        space.device.row_max(scores, peak)
        exponentiate(scores, peak, targets, total, losses)
        softmax_gradient(scores, total, targets, weights)
        ceiling = -math.log(_ROUNDING[space.device.precision]) if self.capped else math.inf
        softmax_loss(losses, total, ceiling)
        return losses

    def activate(self, scores: Array, space: Workspace) -> None:
        peak, total = space.device.empty(scores.shape[0]), space.device.empty(scores.shape[0])
        space.device.row_max(scores, peak)
        odds_of(scores, peak, total)
        normalise(scores, total)


@fuse
def residual(xp: Namespace, outputs: Matrix, targets: Matrix, weight: Column) -> Matrix:
    return weight * (outputs - targets)


@fuse
def sigmoid_loss(xp: Namespace, scores: Matrix, targets: Matrix) -> RowSum:
    return xp.maximum(scores, 0.0) - scores * targets + xp.log1p(xp.exp(-xp.abs(scores)))


@fuse
def capped_sigmoid_loss(xp: Namespace, outputs: Matrix, targets: Matrix, least: float) -> RowSum:
    yes, no = xp.maximum(outputs, least), xp.maximum(1.0 - outputs, least)
    return -targets * xp.log(yes) - (1.0 - targets) * xp.log(no)


class SigmoidCrossEntropy(CrossEntropy):
    """For outputs that each answer their own yes-or-no question."""

    def differentiate(
        self, scores: Array, targets: Array, weights: Array, space: Workspace
    ) -> Array:
        losses = space.buffer("losses", scores.shape[0])
        if not self.capped:
            sigmoid_loss(scores, targets, losses)
        sigmoid(scores)
        if self.capped:
            capped_sigmoid_loss(scores, targets, _ROUNDING[space.device.precision], losses)
        residual(scores, targets, weights)
        return losses

    def activate(self, scores: Array, space: Workspace) -> None:
        sigmoid(scores)


@fuse
def squared_error(
    xp: Namespace, outputs: Matrix, targets: Matrix, weight: Column
) -> tuple[Matrix, RowSum]:
    error = outputs - targets
    return weight * error, 0.5 * error * error


class SquaredError(Loss):
    """Half the squared error, after a "logistic" or "identity" activation."""

    def __init__(self, activation: str) -> None:
        self.activation = ACTIVATIONS[activation]

    def differentiate(
        self, scores: Array, targets: Array, weights: Array, space: Workspace
    ) -> Array:
        self.activate(scores, space)
        outputs, losses = space.copy("outputs", scores), space.buffer("losses", scores.shape[0])
        squared_error(scores, targets, weights, losses)
        self.activation.gradient(scores, outputs)
        return losses

    def activate(self, scores: Array, space: Workspace) -> None:
        self.activation.function(scores)

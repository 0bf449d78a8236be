"""Weighing the members of an ensemble, and turning its scores into honest confidence."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar

from ...backend.threads import single_threaded_scipy
from ...data.arrays import Floats
from .ensemble import Calibration, Scores, softmax, top_and_rest

_POWERS = np.geomspace(0.3, 1, 17, dtype=np.float32)


def fit_votes(scores: Scores, labels: NDArray[Any]) -> tuple[Floats, float]:
    """The multiples of each member's scores whose sum has the least log loss, and that loss.

    ``scores`` is (members, rows, classes).
    """
    members, rows = len(scores), np.arange(len(labels))
    flat, of_label = scores.reshape(members, -1), scores[:, rows, labels].mean(axis=1)
    pull = 2 / len(labels)  # towards equal votes, which matters only with few rows

    def loss_and_slope(votes: Floats) -> tuple[float, Floats]:
        probabilities = softmax((votes.astype(np.float32) @ flat).reshape(scores.shape[1:]))
        loss = -np.log(probabilities[rows, labels].astype(np.float64) + 1e-30).mean()
        slope = flat @ probabilities.ravel() / len(labels) - of_label
        offset = votes - 1 / members
        return loss + pull * offset @ offset / 2, slope + pull * offset

    start, bounds = np.full(members, 1 / members), [(0.0, 5.0)] * members
    options = {"maxiter": 20, "ftol": 1e-5}
    with single_threaded_scipy():
        result = minimize(loss_and_slope, start, jac=True, bounds=bounds, options=options)
    return result.x, float(result.fun)


def fit_confidence(scores: Scores, labels: NDArray[Any]) -> Calibration:
    """Fitted to whether the top class is right, which is what a confidence claims."""
    right = scores.argmax(axis=1) == labels
    # Platt's targets: a clean sweep of a few rows is no proof of certainty.
    target = np.where(right, (right.sum() + 1) / (right.sum() + 2), 0.0)

    def losses(log_factor: float) -> Floats:
        _, top, rest = top_and_rest(softmax(scores * np.float32(math.exp(log_factor))))
        log_odds = _POWERS[:, None] * np.log(top / rest)
        fit = np.logaddexp(0, log_odds).sum(axis=1) - log_odds @ target
        return np.asarray(fit + log_factor**2 + np.log(_POWERS) ** 2)

    best = minimize_scalar(
        lambda x: losses(x).min(), bounds=(-7, 3), method="bounded", options={"xatol": 0.01}
    )
    return Calibration(math.exp(best.x), float(_POWERS[losses(best.x).argmin()]))

"""Turning scores into confidence that means what it says, and deciding how much is enough."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import bdtr

from ..backend.threads import single_threaded_scipy
from .ensemble import Scores, softmax, top_and_rest

DEFAULT_THRESHOLD = 0.5
NEVER = 2.0  # a threshold that no confidence reaches
_RISK = 0.05
_POWERS = np.geomspace(0.3, 1, 17, dtype=np.float32)
_GRID = 1 / (1 + np.exp(-np.linspace(12, -5, 171)))  # thresholds, from strict to loose


def fit_votes(scores: Scores, labels: NDArray[Any]) -> tuple[NDArray[np.float64], float]:
    """The multiples of each member's scores whose sum has the least log loss, and that loss.

    ``scores`` is (members, rows, classes).
    """
    members, rows = len(scores), np.arange(len(labels))
    flat, of_label = scores.reshape(members, -1), scores[:, rows, labels].mean(axis=1)
    pull = 2 / len(labels)  # towards equal votes, which matters only with few rows

    def loss_and_slope(votes: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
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


def fit_confidence(scores: Scores, labels: NDArray[Any]) -> tuple[float, float]:
    """The factor on the scores, and the power on the top class's odds, that fit best.

    The first is temperature scaling (Guo et al., 2017) and the second is Platt's. Both are
    fitted to whether the top class is right, which is what a confidence claims.
    """
    right = scores.argmax(axis=1) == labels
    # Platt's targets: a clean sweep of a few rows is no proof of certainty.
    target = np.where(right, (right.sum() + 1) / (right.sum() + 2), 0.0)

    def losses(log_factor: float) -> NDArray[np.float64]:
        _, top, rest = top_and_rest(softmax(scores * np.float32(math.exp(log_factor))))
        log_odds = _POWERS[:, None] * np.log(top / rest)
        fit = np.logaddexp(0, log_odds).sum(axis=1) - log_odds @ target
        return np.asarray(fit + log_factor**2 + np.log(_POWERS) ** 2)

    best = minimize_scalar(
        lambda x: losses(x).min(), bounds=(-7, 3), method="bounded", options={"xatol": 0.01}
    )
    return math.exp(best.x), float(_POWERS[losses(best.x).argmin()])


@dataclass(frozen=True)
class ReviewRule:
    """Rows with a confidence below ``threshold`` go to a person."""

    threshold: float = DEFAULT_THRESHOLD
    precision: float | None = None  # what it was chosen to deliver
    coverage: float = 0.0  # the share of held-out rows that reached it

    @property
    def is_reachable(self) -> bool:
        return self.threshold < NEVER


def _trials(products: NDArray[Any], wrong: NDArray[np.bool_]) -> tuple[int, int]:
    """The products and their errors. Repeats tend to be right or wrong together, so count once."""
    repeats = np.bincount(products)
    count = int(np.count_nonzero(repeats))
    by_product, by_row = (wrong / repeats[products]).sum(), wrong.sum() * count / max(len(wrong), 1)
    return count, math.ceil(max(by_product, by_row) - 1e-9)


def precision_rule(
    confidence: NDArray[Any], right: NDArray[np.bool_], products: NDArray[Any], precision: float
) -> ReviewRule:
    """The loosest threshold that meets ``precision`` with 95% confidence.

    Thresholds are tested from strict to loose until one fails, which needs no correction for
    many tests (Angelopoulos et al., 2021). A few early errors can end that search, so with rows
    to spare, half the risk is kept for a second start further down.
    """
    product = np.unique(products, return_inverse=True)[1]
    flawless = math.log(_RISK) / math.log(precision)  # the fewest rows that could pass
    rows = int(product.max()) + 1
    starts = [max(flawless, min(3 * flawless, rows / 4)), *[rows / 5] * (rows >= 30 * flawless)]
    best, risk, share = ReviewRule(NEVER, precision), 0.0, _RISK / len(starts)
    for threshold in _GRID:
        accepted = confidence >= threshold
        count, errors = _trials(product[accepted], ~right[accepted])
        while starts and count >= starts[0]:
            risk, starts = risk + share, starts[1:]
        if risk:
            if bdtr(errors, count, 1 - precision) <= risk:
                best = ReviewRule(float(threshold), precision, float(accepted.mean()))
            else:
                risk = 0.0
    return best

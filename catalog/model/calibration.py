"""Turning scores into confidence that means what it says, and deciding how much is enough."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import bdtr

from ...backend.threads import single_threaded_scipy
from .ensemble import Scores, softmax, top_and_rest

DEFAULT_THRESHOLD = 0.5
NEVER = 2.0  # a threshold that no confidence reaches
_RISK = 0.05
_POWERS = np.geomspace(0.3, 1, 17, dtype=np.float32)
_GRID = 1 / (1 + np.exp(-np.linspace(12, 0, 241)))  # thresholds, from strict to the default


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


def _starts(confidence: NDArray[Any], products: int, precision: float) -> list[float]:
    """The numbers of products, each three times the last, that promise to pass the test."""
    flawless = math.log(_RISK) / math.log(precision)  # the fewest that could pass
    surest, starts = np.sort(confidence)[::-1], []
    for share in 0.9 / 3 ** np.arange(4)[::-1]:
        count, expected = share * products, surest[: math.ceil(share * len(surest))].mean()
        error = math.sqrt(precision * (1 - precision) / count)
        if count >= 2 * flawless and expected - precision >= 1.5 * error:
            starts.append(count)
    return starts or [flawless]


def precision_rule(
    confidence: NDArray[Any], right: NDArray[np.bool_], products: NDArray[Any], precision: float
) -> ReviewRule:
    """The loosest threshold, down to the default, that meets ``precision`` with 95% confidence.

    Thresholds are tested from strict to loose until one fails, which needs no correction for
    many tests (Angelopoulos et al., 2021). A few errors among the surest products could end that
    search by chance, so it starts at several places. They share the risk, and a run of passes
    keeps the shares of all the starts in it.
    """
    product = np.unique(products, return_inverse=True)[1]
    starts = _starts(confidence, int(product.max()) + 1, precision)
    best, risk, share = ReviewRule(NEVER, precision), 0.0, _RISK / len(starts)
    for threshold in _GRID:
        accepted = confidence >= threshold
        count, errors = _trials(product[accepted], ~right[accepted])
        # The last threshold is tested however few products reach it.
        while starts and (count >= starts[0] or threshold == _GRID[-1]):
            risk, starts = risk + share, starts[1:]
        if risk:
            if bdtr(errors, count, 1 - precision) <= risk:
                best = ReviewRule(float(threshold), precision, float(accepted.mean()))
            else:
                risk = 0.0
    return best

"""Choosing the threshold at which unreviewed answers reach a precision."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from ...data.arrays import Flags
from ..model.review_rule import NEVER, ReviewRule

_RISK = 0.05
_GRID = 1 / (1 + np.exp(-np.linspace(12, 0, 241)))  # thresholds, from strict to the default


def _products_and_errors(products: NDArray[Any], wrong: Flags) -> tuple[int, int]:
    """The products and their errors. Repeats tend to be right or wrong together, so count once."""
    repeats = np.bincount(products)
    count = int(np.count_nonzero(repeats))
    by_product, by_row = (wrong / repeats[products]).sum(), wrong.sum() * count / max(len(wrong), 1)
    return count, math.ceil(max(by_product, by_row) - 1e-9)


def _starts(confidence: NDArray[Any], products: int, precision: float) -> list[float]:
    """Where to start testing: counts of the surest products that are likely to pass."""
    flawless = math.log(_RISK) / math.log(precision)  # the fewest that could pass
    surest, starts = np.sort(confidence)[::-1], []
    for share in 0.9 / 3 ** np.arange(4)[::-1]:
        count, expected = share * products, surest[: math.ceil(share * len(surest))].mean()
        error = math.sqrt(precision * (1 - precision) / count)
        if count >= 2 * flawless and expected - precision >= 1.5 * error:
            starts.append(count)
    return starts or [flawless]


def precision_rule(
    confidence: NDArray[Any], right: Flags, products: NDArray[Any], precision: float
) -> ReviewRule:
    """The loosest threshold, down to the default, that meets ``precision`` with 95% confidence.

    Each threshold gets a binomial test, from strict to loose, until one fails. Tests in a fixed
    order need no correction for their number (Angelopoulos et al., 2021). But a few errors among
    the surest products would end the search early, so it restarts at several looser thresholds.
    The 5% risk is divided equally among the starts, and a start that is reached without a
    failure adds its share to the running search.
    """
    product = np.unique(products, return_inverse=True)[1]
    starts = _starts(confidence, int(product.max()) + 1, precision)
    best, risk, share = ReviewRule(NEVER, precision), 0.0, _RISK / len(starts)
    for threshold in _GRID:
        accepted = confidence >= threshold
        count, errors = _products_and_errors(product[accepted], ~right[accepted])
        # The last threshold is tested however few products reach it.
        while starts and (count >= starts[0] or threshold == _GRID[-1]):
            risk, starts = risk + share, starts[1:]
        if risk:
            if bdtr(errors, count, 1 - precision) <= risk:
                best = ReviewRule(float(threshold), precision, float(accepted.mean()))
            else:
                risk = 0.0
    return best

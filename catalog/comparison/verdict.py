"""Was a neural network needed? The statistics, and the answer in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, ndtri, stdtr, stdtrit

_LEVEL = 0.05


@dataclass(frozen=True)
class Gain:
    """One model's accuracy less another's."""

    size: float
    error: float  # its standard error
    p_value: float  # two-sided
    freedom: float = math.inf

    @property
    def _errors_wide(self) -> float:
        share = 1 - _LEVEL / 2
        return float(ndtri(share) if math.isinf(self.freedom) else stdtrit(self.freedom, share))

    @property
    def interval(self) -> tuple[float, float]:
        return (
            self.size - self._errors_wide * self.error,
            self.size + self._errors_wide * self.error,
        )

    @property
    def is_significant(self) -> bool:
        return self.size > 0 and self.p_value < _LEVEL

    def rows_to_settle(self, rows: int, margin: float) -> int:
        """It assumes that the gain stays as measured. The error falls with the root of the rows."""
        enough = max(self.size, margin - self.size) / self._errors_wide
        needed = rows * max((self.error / max(enough, 1e-4)) ** 2, 1.2)
        return int(float(f"{needed:.2g}"))


def gain_on_one_split(differences: NDArray[Any], products: NDArray[Any]) -> Gain:
    """``differences`` is 1, 0 or -1 for each row. Without repeats, this is McNemar's exact test.

    Repeats of a product tend to agree, so with them it is a t-test over the products' sums.
    """
    product, rows = np.unique(products, return_inverse=True)[1], len(differences)
    groups, size = int(product.max()) + 1, float(differences.mean())
    independent = max(float(differences.var()) * rows, 1.0)
    if groups == rows:
        wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
        p_value = min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)
        return Gain(size, math.sqrt(independent) / rows, p_value)
    spread, freedom = np.bincount(product, differences - size), max(groups - 1, 1)
    return _by_t_test(
        size, math.sqrt(max(float(spread @ spread) * groups / freedom, independent)) / rows, freedom
    )


def _by_t_test(size: float, error: float, freedom: int) -> Gain:
    return Gain(size, error, float(2 * stdtr(freedom, -abs(size) / error)), freedom)


def gain_over_folds(differences: Sequence[NDArray[Any]], test_to_train: float) -> Gain:
    """The corrected t-test of Nadeau and Bengio (2003): folds share most of their training rows."""
    means, rows = [float(fold.mean()) for fold in differences], [len(fold) for fold in differences]
    size, freedom = float(np.average(means, weights=rows)), len(means) - 1
    variance = max(float(np.var(means, ddof=1)), 1 / np.mean(rows) ** 2)  # at least one row's worth
    error = math.sqrt(variance * (1 / len(means) + test_to_train))
    return _by_t_test(size, error, freedom)


def _points(share: float) -> str:
    return f"{100 * share:.1f} points"


def decide(gain: Gain, margin: float, rows: int, rival: str) -> tuple[str, str, int | None]:
    """The verdict, the reason for it, and the rows that would settle it if it is open."""
    low, high = gain.interval
    found = (
        f"The network is {_points(abs(gain.size))} {'ahead of' if gain.size >= 0 else 'behind'} "
        f"the best linear model, {rival} (95% interval: {100 * low:+.1f} to {100 * high:+.1f})."
    )
    if high < margin:
        reason = f"Even at best, it would gain less than the margin of {_points(margin)}."
        return "not_needed", f"{found} {reason}", None
    if gain.is_significant:
        return "needed", f"{found} That is more than chance would give.", None
    needed = gain.rows_to_settle(rows, margin)
    reason = (
        f"{found} That is too close to call. Keep the linear model for now; about {needed:,} "
        "labelled rows in all would settle it."
    )
    return "inconclusive", reason, needed


HEADLINES = {
    "needed": "A neural network is needed.",
    "not_needed": "A neural network is not needed.",
    "inconclusive": "It is not yet clear whether a neural network is needed.",
    "failed": "The network failed to train, so there is no verdict.",
}

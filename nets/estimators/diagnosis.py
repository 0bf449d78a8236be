"""Naming the ways in which training goes wrong."""

import math
import warnings
from collections.abc import Iterable, Sequence

from sklearn.exceptions import ConvergenceWarning

from ...backend import Array, Namespace

_REMEDY = "Lower learning_rate_init, or standardise the inputs (for example with StandardScaler)."


class DivergenceError(ValueError):
    """The loss or the weights grew until they were no longer numbers."""


class CollapseWarning(UserWarning):
    """The trained network gives every row the same answer."""


def check_finite(value: float, epoch: int) -> None:
    if not math.isfinite(value):
        raise DivergenceError(f"Training diverged in epoch {epoch}: the loss overflowed. {_REMEDY}")


def warn_if_rising(losses: Sequence[float]) -> None:
    if losses[-1] > 10 * losses[0] and losses[-1] > 1:
        warnings.warn(
            f"Training diverged: the loss rose from {losses[0]:.3g} to {losses[-1]:.3g}. {_REMEDY}",
            ConvergenceWarning,
            stacklevel=5,
        )


def warn_unconverged(limit: int, unit: str) -> None:
    warnings.warn(
        f"Training had not converged after {limit} {unit}. Raise max_iter to train for longer.",
        ConvergenceWarning,
        stacklevel=5,
    )


def warn_if_collapsed(xp: Namespace, answers: Iterable[Array]) -> None:
    """``answers`` is lazy, so a healthy network is asked about only its first few rows."""
    first = None
    for chunk in answers:
        first = chunk[0, ...] if first is None else first
        if xp.any(chunk != first):
            return
    warnings.warn(
        "The network has collapsed: it gives every training row the same answer. Its units may "
        f"have died or saturated, or it may need more epochs. {_REMEDY} With rare classes, try "
        'class_weight="balanced".',
        CollapseWarning,
        stacklevel=3,
    )

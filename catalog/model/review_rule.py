"""What a model has measured of when its answers can go unreviewed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.arrays import Flags, Floats

DEFAULT_THRESHOLD = 0.5
NEVER = 2.0  # a threshold that no confidence reaches
IMPORTANT = 0.03  # a column is important if this much accuracy is lost without it


@dataclass(frozen=True)
class ReviewRule:
    """Rows with a confidence below ``threshold`` go to a person."""

    threshold: float = DEFAULT_THRESHOLD
    precision: float | None = None  # what it was chosen to deliver
    coverage: float = 0.0  # the share of held-out rows that reached it

    @property
    def is_reachable(self) -> bool:
        return self.threshold < NEVER


@dataclass(frozen=True)
class Safeguards:
    """What held-out products showed of the cases in which a confidence does not hold."""

    # The least familiarity of a title; that below which it is rare; and the median.
    familiarity: tuple[float, float, float]
    # The rest have an item for each column in use.
    usually_filled: Flags
    losses: Floats  # of accuracy, when it is blank
    thresholds: Floats  # of confidence, when it is blank

    def lacks_too_much(self, missing: Flags, precision: float | None) -> Flags:
        """The rows that miss an important column, or more columns than were tested together."""
        missed = missing & self.usually_filled[:, None]
        most = 1 if precision else max(self.usually_filled.sum() / 2, 1)
        return np.asarray((self.losses @ missed >= IMPORTANT) | (missed.sum(axis=0) > most))

    def unmet(self, missing: Flags, confidence: NDArray[Any]) -> Flags:
        """(columns, rows): the missing cells with which their row is not confident enough."""
        return np.asarray(missing & (confidence < self.thresholds[:, None]))

"""Everything that training leaves behind, and that a model file holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.survey import Survey
from .calibration import ReviewRule
from .ensemble import Ensemble
from .memory import Memory


@dataclass(frozen=True)
class TrainedModel:
    survey: Survey
    ensemble: Ensemble
    rule: ReviewRule
    class_sizes: NDArray[np.int64]
    memory: Memory
    accuracy: float  # on held-out rows
    macro_f1: float

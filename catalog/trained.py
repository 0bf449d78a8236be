"""Everything that training leaves behind, and that a model file holds."""

from dataclasses import dataclass

from ..data.survey import Survey
from .calibration import ReviewRule
from .ensemble import Ensemble
from .memory import Memory


@dataclass(frozen=True)
class TrainedModel:
    survey: Survey
    ensemble: Ensemble
    rule: ReviewRule
    memory: Memory
    accuracy: float  # on held-out rows
    macro_f1: float

"""Everything that training leaves behind, and that a model file holds."""

from dataclasses import dataclass

from ..data.survey import Survey
from .calibration import ReviewRule
from .ensemble import Ensemble
from .memory import Memory
from .scoring import Scorecard
from .seen import Unseen


@dataclass(frozen=True)
class TrainedModel:
    survey: Survey
    ensemble: Ensemble
    rule: ReviewRule
    memory: Memory
    unseen: Unseen
    scorecard: Scorecard  # on held-out rows, without their text

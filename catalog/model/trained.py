"""Everything that training leaves behind, and that a model file holds."""

from dataclasses import dataclass

from ...data.arrays import Integers
from ...data.dataset.spec import DatasetSpec
from .ensemble import Ensemble
from .replay_buffer import ReplayBuffer
from .review_rule import ReviewRule, Safeguards
from .scorecard import Scorecard
from .seen import Unseen


@dataclass(frozen=True)
class TrainedModel:
    spec: DatasetSpec
    ensemble: Ensemble
    rule: ReviewRule
    replay_buffer: ReplayBuffer
    unseen: Unseen
    scorecard: Scorecard | None  # on held-out rows, without their text; None if there were none
    safeguards: Safeguards | None  # None in a model of format 1
    class_sizes: Integers  # the catalog's mix, against which an update is judged
    effort: str

    @property
    def kind(self) -> str:
        return self.ensemble.members[0].recipe.model

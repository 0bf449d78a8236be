"""What a run found. The terminal, the JSON and the page are all drawn from this."""

from dataclasses import dataclass, field

from ...data.dataset.profile import Profile
from ..model.scorecard import Scorecard
from .insights import Confusion, Importance, Regions

TITLES = {
    "majority": "Commonest class",
    "perceptron": "Perceptron",
    "logistic": "Logistic regression",
    "logistic_binned": "Logistic, binned numbers",
    "mlp": "Neural network",
    "trees": "Boosted trees",
}


@dataclass(frozen=True)
class ModelResult:
    name: str
    scorecard: Scorecard
    fit_seconds: float | None = None
    size_bytes: int | None = None
    losses: list[float] = field(default_factory=list)

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def accuracy(self) -> float:
        return self.scorecard.accuracy

    @property
    def macro_f1(self) -> float:
        return self.scorecard.macro_f1


@dataclass(frozen=True, kw_only=True)
class Findings:
    headline: str
    explanation: list[str]
    models: dict[str, ModelResult] = field(default_factory=dict)
    featured: list[str] = field(default_factory=list)  # shown in detail; the last is the main one
    method: str = ""
    profile: Profile | None = None
    regions: Regions | None = None
    confusions: list[Confusion] = field(default_factory=list)
    importances: list[Importance] = field(default_factory=list)


@dataclass(frozen=True)
class Measurement:
    rows: int
    generate_seconds: float
    train_seconds: float
    predict_seconds: float
    peak_megabytes: float  # of the process, on the host
    accuracy: float

"""The networks that are worth trying on a catalog, and how each is trained.

A search space is a list of stages. Each stage is tried only if the one before it helped.
"""

import math
from dataclasses import dataclass, replace

from ...data.columns.schema import Schema
from ...data.features.features import Detail, Features, View

MODELS = ("mlp", "logistic", "logistic_binned", "perceptron")
EFFORTS = ("fast", "balanced", "best")
_USUAL_ROWS = 20_000


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    detail: Detail
    steps: int  # for a catalog of the usual size
    least_epochs: int = 2
    most_epochs: int = 100
    rate: float = 6e-3
    table_rate: float = 0.05
    table_patience: float = 10.0  # how much gradient a row of the table takes before it slows
    input_dropout: float = 0.0
    dropout: float = 0.0
    smoothing: float = 0.1
    weight_decay: float = 0.0
    balance: float = 0.0  # a row's weight is its class's size to minus this power
    copies: int = 1  # trained from different seeds, and averaged
    reads_text: bool = True
    is_perceptron: bool = False

    def view(self, features: Features) -> View:
        return features.view(self.detail, self.reads_text)

    @property
    def model(self) -> str:
        if self.is_perceptron or self.hidden:
            return "mlp" if self.hidden else "perceptron"
        return "logistic" if self.detail == Detail.PLAIN else "logistic_binned"

    def batch_size(self, rows: int) -> int:
        if rows < 500_000:
            return 64 if rows < 1500 else 128 if rows < 6000 else 256
        # Where the fewest epochs would make far more steps than planned, the batches grow.
        affordable = self.least_epochs * rows / self._steps(rows)
        return 512 if affordable < 1024 else 1024 if affordable < 2048 else 2048

    def _steps(self, rows: int) -> float:
        return self.steps * max(math.sqrt(rows / _USUAL_ROWS), 0.4)

    def epochs(self, rows: int) -> int:
        steps, per_epoch = self._steps(rows), math.ceil(rows / self.batch_size(rows))
        # However few the rows, a network needs some steps to get anywhere.
        most = max(self.most_epochs, math.ceil(min(steps, 200) / per_epoch))
        return min(max(round(steps / per_epoch), self.least_epochs), most)


SearchSpace = list[list[Recipe]]

_TEXT = Recipe(
    (256,), Detail.VALUES, 800, least_epochs=4, rate=3e-3, table_rate=0.25, table_patience=30,
    input_dropout=0.33, dropout=0.4, smoothing=0.1, balance=0.3,
)  # fmt: skip
_SMOOTH = Recipe((128, 128), Detail.PLAIN, 300, dropout=0.1)
_BRIEF = Recipe(
    (128, 128),
    Detail.VALUES,
    500,
    rate=1.5e-3,
    table_rate=0.2,
    input_dropout=0.1,
    dropout=0.3,
    smoothing=0.03,
)
_LONGER = replace(_SMOOTH, steps=1200, rate=1e-2, weight_decay=0.1)
_DEEP = Recipe((256, 256), Detail.BINS, 2200, rate=1e-2, dropout=0.15, weight_decay=0.2)
_WIDE = Recipe(
    (512,), Detail.PAIRS, 2000, table_rate=0.03, input_dropout=0.75, dropout=0.3, smoothing=0.05
)
_BRIEF_WIDE = replace(_WIDE, hidden=(192,), steps=700, input_dropout=0.6, dropout=0.1)
_QUICK = Recipe(
    (128, 128), Detail.PLAIN, 500, least_epochs=1, most_epochs=12, rate=1.5e-2, smoothing=0.05
)

# Rare words let a network memorise its rows before it has learnt from the other columns.
_BESIDE_TEXT = replace(_SMOOTH, steps=600, rate=1e-2, table_rate=0.2, reads_text=False)

_NUMBERS: dict[str, SearchSpace] = {
    "fast": [[_QUICK]],
    "balanced": [[_SMOOTH, _BRIEF], [_LONGER, _BRIEF_WIDE], [_DEEP, _WIDE]],
    "best": [
        [replace(_SMOOTH, copies=6), replace(_BRIEF, copies=6)],
        [replace(_LONGER, copies=4), replace(_BRIEF_WIDE, copies=4)],
        [
            replace(_DEEP, steps=3000, copies=4),
            replace(_WIDE, steps=3200, input_dropout=0.8, copies=4),
        ],
    ],
}
_WITH_TEXT: dict[str, SearchSpace] = {
    "fast": [
        [replace(_TEXT, hidden=(128,), steps=400, least_epochs=3, input_dropout=0.2, dropout=0.2)]
    ],
    "balanced": [[_TEXT]],
    "best": [
        [
            replace(
                _TEXT,
                steps=1600,
                least_epochs=8,
                input_dropout=0.5,
                dropout=0.5,
                table_rate=0.2,
                copies=4,
            )
        ]
    ],
}


def _linear(detail: Detail, has_text: bool) -> SearchSpace:
    """A linear model is regularised by stopping early, so longer runs are tried in turn."""
    if has_text:
        base = replace(
            _TEXT,
            hidden=(),
            detail=detail,
            rate=1e-2,
            table_rate=0.6,
            table_patience=10,
            dropout=0.0,
        )
        return [[base, replace(base, table_rate=0.2)]]
    base = Recipe((), detail, 300, rate=2e-2, table_rate=0.1, smoothing=0.0)
    longer = replace(base, steps=1200, rate=6e-2, table_rate=0.2)
    return [[base], [longer], [replace(longer, steps=4000, rate=0.2, most_epochs=300)]]


def search_space(model: str, effort: str, schema: Schema) -> SearchSpace:
    has_text = bool(schema.texts)
    beside = [_BESIDE_TEXT] * (has_text and len(schema.used) > len(schema.texts))
    if model == "perceptron":
        return [[Recipe((), Detail.PLAIN, 1000, most_epochs=20, is_perceptron=True)]]
    if model == "mlp":
        return [_WITH_TEXT[effort][0] + beside] if has_text else _NUMBERS[effort]
    detail = Detail.PLAIN if model == "logistic" else Detail.VALUES
    space = _linear(detail, has_text)
    return (
        [[*space[0], replace(_linear(detail, False)[0][0], reads_text=False)]] if beside else space
    )

"""How good a set of predictions is, added up a chunk at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.labels.taxonomy import levels_of

_BINS = 1000
_MISTAKES = 15
_Z = 1.96
_ENOUGH_TO_SHOW = 30


class Answers(NamedTuple):
    predicted: NDArray[np.int64]  # class numbers
    confidence: NDArray[np.float32]

    @classmethod
    def of(cls, probabilities: NDArray[Any]) -> "Answers":
        predicted = probabilities.argmax(axis=1)
        return cls(predicted, probabilities[np.arange(len(predicted)), predicted])

    @classmethod
    def join(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Mistake(NamedTuple):
    confidence: float
    product: str
    label: str
    predicted: str


class ClassScore(NamedTuple):
    name: str
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scorecard:
    classes: tuple[str, ...]
    confusion: NDArray[np.int64]  # (pairs, 3): label, prediction, rows
    by_confidence: NDArray[np.float64]  # (3, bins): rows, right ones, summed confidence
    mistakes: tuple[Mistake, ...]  # the most confident first
    roc_auc: float | None
    repeats: int = 1  # how often each row was predicted, under repeated cross-validation
    # The families among the rows, and the sum of their sizes' squares. None if each row is one.
    families: tuple[int, int] | None = None

    @property
    def rows(self) -> int:
        return round(int(self.confusion[:, 2].sum()) / self.repeats)

    @property
    def products(self) -> int:
        return round(self.families[0] / self.repeats) if self.families else self.rows

    @property
    def is_telling(self) -> bool:
        """Whether there are products enough for the accuracy to be shown without its interval."""
        return self._independent_rows >= _ENOUGH_TO_SHOW

    @property
    def _independent_rows(self) -> float:
        """Kish's effective sample size, if a family's rows are all right or all wrong."""
        return self.rows**2 * self.repeats / self.families[1] if self.families else self.rows

    def _agreement(self, group: NDArray[np.int64]) -> float:
        label, predicted, count = self.confusion.T
        return float(count[group[label] == group[predicted]].sum() / count.sum())

    @property
    def accuracy(self) -> float:
        return self._agreement(np.arange(len(self.classes)))

    @property
    def level_accuracies(self) -> list[float]:
        return [self._agreement(level.of_class) for level in levels_of(self.classes)]

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        share, rows = self.accuracy, max(self._independent_rows, 1)
        centre, reach = (
            share + _Z**2 / (2 * rows),
            _Z * math.sqrt(share * (1 - share) / rows + (_Z / rows / 2) ** 2),
        )
        return max((centre - reach) / (1 + _Z**2 / rows), 0.0), min(
            (centre + reach) / (1 + _Z**2 / rows), 1.0
        )

    @cached_property
    def per_class(self) -> list[ClassScore]:
        """For each class that was either a label or a prediction."""
        (label, predicted, count), size = self.confusion.T, len(self.classes)
        rows, guesses = np.bincount(label, count, size), np.bincount(predicted, count, size)
        hits = np.bincount(label, count * (label == predicted), size)
        return [
            ClassScore(
                name,
                round(n / self.repeats),
                hit / max(guessed, 1),
                hit / max(n, 1),
                2 * hit / (n + guessed),
            )
            for name, n, guessed, hit in zip(
                self.classes, rows.tolist(), guesses.tolist(), hits.tolist(), strict=True
            )
            if n + guessed
        ]

    @property
    def macro_f1(self) -> float:
        return float(np.mean([score.f1 for score in self.per_class]))

    @property
    def in_tenths(self) -> NDArray[np.float64]:
        tenths: NDArray[np.float64] = self.by_confidence.reshape(3, 10, -1).sum(axis=2)
        return tenths

    @property
    def calibration_error(self) -> float:
        rows, right, confidence = self.in_tenths
        return float(np.abs(right - confidence).sum() / rows.sum())

    def precision_by_coverage(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rows, right = self.by_confidence[:2, self.by_confidence[0] > 0][:, ::-1].cumsum(axis=1)
        return rows / rows[-1], right / rows


class Tally:
    """Its memory does not grow with the number of rows."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = list(classes)
        self._is_binary = len(classes) == 2
        self._pairs: Counter[int] = Counter()
        self._by_confidence = np.zeros((3, _BINS))
        # For each of two classes, its rows by the odds that were given to the second.
        self._by_odds = np.zeros((2, 2**14))
        self._mistakes: list[Mistake] = []
        self._families = np.zeros(2, np.int64)

    def add(
        self,
        labels: NDArray[Any],
        answers: Answers,
        describe: Callable[[int], str],
        families: NDArray[Any] | None = None,
    ) -> None:
        """``families`` has a key for each row. Without it, each row is a product."""
        sizes = np.unique(
            np.arange(len(labels)) if families is None else families, return_counts=True
        )[1]
        self._families += len(sizes), sizes @ sizes
        predicted, confidence = answers
        pairs, counts = np.unique(labels.astype(np.int64) << 32 | predicted, return_counts=True)
        self._pairs.update(dict(zip(pairs.tolist(), counts.tolist(), strict=True)))
        right, bins = (
            labels == predicted,
            np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64),
        )
        self._by_confidence += [
            np.bincount(bins, weight, _BINS) for weight in (None, right, confidence)
        ]
        if self._is_binary:
            sure = confidence.astype(np.float64).clip(0.5, 1 - 1e-7)
            odds = np.log(sure / (1 - sure)) * (2 * predicted - 1)
            places = ((odds / 34 + 0.5) * self._by_odds.shape[1]).astype(np.int64)
            np.add.at(self._by_odds, (labels[labels < 2], places[labels < 2]), 1)
        wrong = np.flatnonzero(~right)
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")][:_MISTAKES].tolist():
            names = self.classes[labels[row]], self.classes[predicted[row]]
            self._mistakes.append(Mistake(float(confidence[row]), describe(row), *names))
        distinct = {mistake[1:]: mistake for mistake in sorted(self._mistakes)}
        self._mistakes = sorted(distinct.values(), reverse=True)[:_MISTAKES]

    def scorecard(self, repeats: int = 1) -> Scorecard:
        confusion = [
            (pair >> 32, pair & 0xFFFFFFFF, rows) for pair, rows in sorted(self._pairs.items())
        ]
        no, yes = self._by_odds
        area = (
            float(yes @ (no.cumsum() - no / 2) / no.sum() / yes.sum())
            if no.any() and yes.any()
            else None
        )
        return Scorecard(
            tuple(self.classes),
            np.array(confusion, np.int64),
            self._by_confidence,
            tuple(self._mistakes),
            area,
            repeats,
            (int(self._families[0]), int(self._families[1])),
        )

"""How good a set of predictions is, added up a chunk at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.arrays import Floats, Integers
from ...data.labels.taxonomy import levels_of

_BINS = 1000
_MISTAKES = 15
_Z = 1.96
_ENOUGH_TO_SHOW = 30


class Answers(NamedTuple):
    predicted: Integers  # class numbers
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
    confusion: Integers  # (pairs, 3): label, prediction, rows
    by_confidence: Floats  # (3, bins): rows, right ones, summed confidence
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

    def _agreement(self, group: Integers) -> float:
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
        centre = share + _Z**2 / (2 * rows)
        reach = _Z * math.sqrt(share * (1 - share) / rows + (_Z / rows / 2) ** 2)
        scale = 1 + _Z**2 / rows
        return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)

    @cached_property
    def per_class(self) -> list[ClassScore]:
        """For each class that was either a label or a prediction."""
        (label, predicted, count), size = self.confusion.T, len(self.classes)
        rows, guesses = np.bincount(label, count, size), np.bincount(predicted, count, size)
        hits = np.bincount(label, count * (label == predicted), size)
        precision, recall = hits / np.maximum(guesses, 1), hits / np.maximum(rows, 1)
        f1, sizes = (
            2 * hits / np.maximum(rows + guesses, 1),
            np.rint(rows / self.repeats).astype(int),
        )
        columns = (each.tolist() for each in (sizes, precision, recall, f1))
        return list(compress(map(ClassScore, self.classes, *columns), rows + guesses))

    @property
    def macro_f1(self) -> float:
        return float(np.mean([score.f1 for score in self.per_class]))

    @property
    def in_tenths(self) -> Floats:
        tenths: Floats = self.by_confidence.reshape(3, 10, -1).sum(axis=2)
        return tenths

    @property
    def calibration_error(self) -> float:
        rows, right, confidence = self.in_tenths
        return float(np.abs(right - confidence).sum() / rows.sum())

    def precision_by_coverage(self) -> tuple[Floats, Floats]:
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
        families = np.arange(len(labels)) if families is None else families
        sizes = np.unique_counts(families).counts
        self._families += len(sizes), int(sizes @ sizes)
        predicted, confidence = answers
        pairs, counts = np.unique(labels.astype(np.int64) << 32 | predicted, return_counts=True)
        self._pairs.update(dict(zip(pairs.tolist(), counts.tolist(), strict=True)))
        right = labels == predicted
        bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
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
        (no, yes), area = self._by_odds, None
        if no.any() and yes.any():
            area = float(yes @ (no.cumsum() - no / 2) / no.sum() / yes.sum())
        return Scorecard(
            tuple(self.classes),
            np.array(confusion, np.int64),
            self._by_confidence,
            tuple(self._mistakes),
            area,
            repeats,
            (int(self._families[0]), int(self._families[1])),
        )

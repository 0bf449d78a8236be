"""Several tools on one task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, f1_score
from smartcart.catalog import CatalogClassifier

from .measure import Task, settle, timed


@dataclass(frozen=True)
class Outcome:
    accuracy: float  # in percent
    macro_f1: float
    seconds: float
    predict: Callable[[Any], Any]

    def __str__(self) -> str:
        return f"{self.accuracy:.2f} / {self.seconds:.1f} s"


def smartcart(task: Task, seed: int, effort: str = "balanced"):
    return CatalogClassifier(effort=effort, random_state=seed).fit(task.X, task.y).predict


def warm_up(task: Task) -> None:
    """Compiling happens once for an installation, so it is not part of a fit."""
    CatalogClassifier().fit(task.X[:3000], task.y[:3000]).predict(task.X[:600])


def outcome(tool: Callable[..., Any], task: Task, seeds: int = 1) -> Outcome:
    """The mean over the seeds."""
    scores = []
    for seed in range(seeds):
        settle()
        seconds, predict = timed(tool, task, seed)
        answers = np.asarray(predict(task.X_test), dtype=object)
        scores.append(
            (
                100 * accuracy_score(task.y_test, answers),
                100 * f1_score(task.y_test, answers, average="macro"),
                seconds,
            )
        )
    return Outcome(*np.mean(scores, axis=0), predict)

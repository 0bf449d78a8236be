"""Training a kind of model for each test of a split, and predicting the rows left out."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...backend.threads import in_parallel
from ..findings.results import TITLES, ModelResult
from ..model.ensemble import Ensemble
from ..model.scorecard import Answers
from ..train.holdout import MOST_HELD_OUT, split_to_compare
from ..train.run import Run
from ..train.scoring import calibrate_on, scorecard_of
from ..train.tuning import choose_recipes
from .trees import Trees
from .verdict import Gain, gain_on_one_split, gain_over_folds


@dataclass(frozen=True)
class Outcome:
    """Of one kind of model."""

    answers: list[Answers]  # for each test
    seconds: float  # of one fit, with its tuning
    size_bytes: int
    losses: list[float] = field(default_factory=list)
    first: Ensemble | None = None  # the model for the first test

    @classmethod
    def join(cls, folds: list["Outcome"], tuning_seconds: float = 0.0) -> "Outcome":
        seconds = tuning_seconds + sum(fold.seconds for fold in folds) / len(folds)
        return replace(folds[0], answers=[fold.answers[0] for fold in folds], seconds=seconds)


class CrossValidation:
    def __init__(self, run: Run) -> None:
        self.run, self.split = run, split_to_compare(run)
        self.held = [run.held_out(test, 2 * MOST_HELD_OUT) for test in self.split.tests]

    def _counter(self, model: str, steps: int) -> Callable[[], None]:
        done, progress = itertools.count(1), self.run.runner.progress
        progress(TITLES[model], 0)
        return lambda: progress(TITLES[model], next(done) / steps)

    def majority(self) -> Outcome:
        answers = []
        for training, block in zip(self.split.trainings, self.held, strict=True):
            shares = np.bincount(training.sample.labels) / len(training.sample)
            confidence = np.full(len(block), shares.max(), np.float32)
            answers.append(Answers(np.full(len(block), shares.argmax()), confidence))
        return Outcome(answers, 0.0, 0)

    def network(self, model: str) -> Outcome:
        """It is tuned and calibrated once, for all the tests."""
        run = self.run.quietly()
        split = self.split
        advance = self._counter(model, len(self.held) + 1)
        started, rows = time.perf_counter(), split.trainings[0].without(split.validation)
        choice = choose_recipes(run, model, rows, split.validation, f"{model}-try")
        tried = choice.tried or choice.fit({f"{model}-try": rows})[0]
        calibration = calibrate_on(run, tried.ensemble, split.validation)
        tuning_seconds = time.perf_counter() - started
        advance()

        def one_fold(index: int) -> Outcome:
            started = time.perf_counter()
            (trained,) = choice.fit({f"{model}-{index}": split.trainings[index]})
            ensemble = trained.ensemble.calibrated(calibration)
            seconds = time.perf_counter() - started
            answers = run.scorer(ensemble).answers(self.held[index].records)
            advance()
            return Outcome(
                [answers], seconds, ensemble.size_bytes, trained.losses, None if index else ensemble
            )

        folds = in_parallel(one_fold, range(len(self.held)), run.runner.device.threads)
        return Outcome.join(folds, tuning_seconds)

    def trees(self) -> Outcome:
        folds, advance = [], self._counter("trees", len(self.held))
        for training, block in zip(self.split.trainings, self.held, strict=True):
            started = time.perf_counter()
            trees = Trees(
                self.run.spec.as_new(training.collect(500_000)), self.run.runner.seed_for("trees")
            )
            seconds = time.perf_counter() - started
            folds.append(Outcome([trees.answers(block.records)], seconds, trees.size_bytes))
            advance()
        return Outcome.join(folds)

    def result(self, model: str, outcome: Outcome) -> ModelResult:
        card = scorecard_of(self.run.spec, self.held, outcome.answers, self.split.repeats)
        if model == "majority" and card.roc_auc is not None:
            card = replace(card, roc_auc=0.5)  # in each fold it gives every row the same odds
        return ModelResult(model, card, outcome.seconds, outcome.size_bytes, outcome.losses)

    def gain(self, better: Outcome, worse: Outcome) -> Gain:
        differences = [
            (ours.predicted == block.labels).astype(np.int64) - (theirs.predicted == block.labels)
            for ours, theirs, block in zip(better.answers, worse.answers, self.held, strict=True)
        ]
        if len(self.held) == 1:
            return gain_on_one_split(differences[0], self.held[0].keys)
        trained_on = sum(training.rows for training in self.split.trainings)
        return gain_over_folds(differences, sum(map(len, self.held)) / trained_on)

"""From stored rows to a calibrated ensemble and an honest score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...backend.threads import in_parallel
from ...data import CatalogError
from ...data.dataset.spec import DatasetSpec
from ...data.rows.store import Block
from ...data.rows.subsets import Subset
from ..model.calibration import ReviewRule, fit_confidence
from ..model.ensemble import Ensemble, Scorer
from ..model.recipes import SearchSpace
from ..model.scorecard import Scorecard, Tally
from ..review.fitting import HeldOut, fit_review
from ..review.reviewer import Safeguards
from .jobs import Job, JobRunner
from .tuning import (
    SCORES_AT_ONCE,
    TUNING_SHARE,
    Candidate,
    Choice,
    jobs_for,
    needs_tuning,
    training_set_for,
    tune,
    untuned,
)

FOLDS = 5
MOST_HELD_OUT = 30_000
_ENOUGH_TO_SCORE, _ENOUGH_FOR_A_THRESHOLD = 800, 10_000  # held-out products
_FEW_ROWS = 300
_WORTH_A_REFIT = 0.05  # the share of rows held out


@dataclass(frozen=True)
class Split:
    """Each test is scored by a trial model that was trained on all the other rows."""

    whole: Subset
    tests: list[Subset]

    @classmethod
    def of(
        cls,
        whole: Subset,
        survey: DatasetSpec,
        with_threshold: bool,
        runner: JobRunner,
        eligible: Subset | None = None,
    ) -> "Split":
        """Rows are held out from among the ``eligible`` ones, or from all."""
        eligible, seed = eligible or whole, None if survey.time else runner.seed_for("held out")
        wanted = (
            _ENOUGH_FOR_A_THRESHOLD if with_threshold else _ENOUGH_TO_SCORE
        ) / eligible.products
        if seed is not None and wanted > 1 / FOLDS and whole.store.blocks == 1:
            # A trial that lacks a tenth is nearer the final model than one that lacks a fifth. Use
            # tenths where five of them hold enough products, or where all ten are quick.
            in_tenths = wanted <= 0.5 and not with_threshold
            tests = eligible.folds(
                2 * FOLDS if in_tenths or whole.rows < _FEW_ROWS else FOLDS, seed
            )
            # With the final model, an odd number keeps a pair of cores busy.
            tests = tests[: FOLDS if in_tenths else 3 if wanted <= 2 / FOLDS else None]
        else:
            share = float(np.clip(max(wanted, 2000 / eligible.products), 0.1, 0.2))
            if eligible.rows * wanted < MOST_HELD_OUT:
                share = min(share, MOST_HELD_OUT / eligible.rows)
            tests = [eligible.split(share, seed)[0]]
        split = cls(whole, tests)
        if not (tests[0].rows and split.trainings[0].rows):
            alike = f'the same "{survey.time.name}", or {survey.key}' if survey.time else survey.key
            raise CatalogError(f"Every row has {alike}, so none can be held out for scoring.")
        return split

    @cached_property
    def trainings(self) -> list[Subset]:
        return [self.whole.without(test) for test in self.tests]

    def parts(self) -> dict[str, Subset]:
        """What to train on: the trials, then all the rows unless the trial lacks very few."""
        parts = {f"trial{index or ''}": part for index, part in enumerate(self.trainings)}
        wants_refit = self.tests[0].rows >= _WORTH_A_REFIT * self.whole.rows or len(parts) > 1
        return parts | ({"final": self.whole} if wants_refit else {})


@dataclass(frozen=True)
class Fitted:
    ensemble: Ensemble
    rule: ReviewRule
    safeguards: Safeguards | None
    scorecard: Scorecard | None  # None where no rows could give a fair score
    losses: list[float]
    remarks: list[str] = field(default_factory=list)
    accuracy_with_suspects: float | None = None


def calibration_on(
    blocks: Sequence[Block], ensembles: Sequence[Ensemble], runner: JobRunner
) -> tuple[float, float]:
    """The arguments of `Ensemble.calibrated`. Each block is new to its ensemble."""
    most = min(SCORES_AT_ONCE // ensembles[0].classes, MOST_HELD_OUT) // len(blocks)
    blocks = [block.thinned(most) for block in blocks]
    scores = [
        Scorer(ensemble, runner.device).all_scores(block.records)
        for ensemble, block in zip(ensembles, blocks, strict=True)
    ]
    return fit_confidence(np.concatenate(scores), np.concatenate([b.labels for b in blocks]))


def assess(
    trained: list[Candidate],
    split: Split,
    survey: DatasetSpec,
    precision: float | None,
    runner: JobRunner,
) -> Fitted:
    """``trained`` has a model for each of the split's parts."""
    trials, final = [each.ensemble for each in trained[: len(split.tests)]], trained[-1]
    whole_rows = [test.collect(2 * MOST_HELD_OUT) for test in split.tests]
    blocks = list(map(survey.as_new, whole_rows))
    calibration, tally = calibration_on(blocks, trials, runner), Tally(survey.classes.names)
    folds = [
        HeldOut(Scorer(trial.calibrated(*calibration), runner.device), block)
        for trial, block in zip(trials, blocks, strict=True)
    ]
    for fold, block in zip(folds, blocks, strict=True):
        describe = survey.describer(block.records, block.places)
        tally.add(block.labels, fold.answers, describe, block.keys)
    with_suspects = None
    if survey.schema.suspects.any():
        pairs = zip(folds, whole_rows, strict=True)
        right = [fold.scorer.answers(block.records) == block.labels for fold, block in pairs]
        with_suspects = float(np.concatenate(right).mean())
    return Fitted(
        final.ensemble.calibrated(*calibration),
        *fit_review(folds, survey.schema, precision),
        tally.scorecard(),
        final.losses,
        accuracy_with_suspects=with_suspects,
    )


def train_together(plans: list[list[Job]], runner: JobRunner) -> list[Candidate]:
    results = iter(runner.train([job for jobs in plans for job in jobs]))
    return [
        Candidate.of(jobs[0].training_set.features, [next(results) for _ in jobs]) for jobs in plans
    ]


def train_on(
    parts: dict[str, Subset], choice: Choice, survey: DatasetSpec, runner: JobRunner
) -> list[Candidate]:
    def plan(name: str) -> list[Job]:
        return jobs_for(
            name, training_set_for(parts[name], [recipe for recipe, _ in choice], survey), choice
        )

    return train_together(in_parallel(plan, list(parts), runner.device.threads), runner)


def fit_afresh(
    whole: Subset,
    survey: DatasetSpec,
    space: SearchSpace,
    precision: float | None,
    runner: JobRunner,
) -> Fitted:
    """Trial models are scored on rows that they never saw; the final one then learns from all."""
    split = Split.of(whole, survey, precision is not None, runner)
    choice, parts, trained = untuned(space), split.parts(), []
    if needs_tuning(space, split.trainings[0]):
        judging, training = split.trainings[0].split(TUNING_SHARE, runner.seed_for("tuning"))
        if judging.rows:
            choice, tried = tune("try", space, training, judging, survey, runner)
            # What tuning trained can serve as the trial, unless it saw only a sample.
            keeps_cores_busy = len(choice) > 1 and not survey.schema.of_kind("text")
            if list(parts) == ["trial", "final"] and whole.rows < 70_000 and keeps_cores_busy:
                trained, parts = [tried], {"final": whole}
    trained += train_on(parts, choice, survey, runner)
    return assess(trained, split, survey, precision, runner)

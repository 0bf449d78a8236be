"""Training a kind of model on each fold of a catalog, and predicting the rows left out."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ...backend.threads import in_parallel
from ...data import CatalogError
from ...data.dataset.dataset import Dataset
from ...data.dataset.spec import DatasetSpec
from ...data.rows.store import Block
from ...data.rows.subsets import Subset
from ..model.ensemble import Ensemble, Scorer
from ..model.recipes import search_space
from ..model.scorecard import Answers
from ..train.fitting import FOLDS, MOST_HELD_OUT, calibration_on, train_on
from ..train.jobs import JobRunner
from ..train.tuning import TUNING_SHARE, needs_tuning, tune, untuned
from .trees import Trees

_ENOUGH_FOR_ONE_SPLIT = 10_000


@dataclass(frozen=True)
class Design:
    """Which rows tune and calibrate the models, and which test them. No row does both."""

    tuning: Subset
    tests: list[Subset]
    trainings: list[Subset]
    repeats: int
    description: str

    @classmethod
    def of(cls, dataset: Dataset, runner: JobRunner) -> "Design":
        whole, survey = dataset.whole, dataset.survey
        tuning_seed, repeats = runner.seed_for("tuning"), 1
        has_many_products = whole.products >= 1000 or whole.store.blocks > 1
        if survey.time or (whole.rows >= _ENOUGH_FOR_ONE_SPLIT and has_many_products):
            seed = None if survey.time else runner.seed_for("held out")
            test, rest = whole.split(min(0.25, MOST_HELD_OUT / whole.rows), seed)
            tuning, tests = (
                rest.split(min(TUNING_SHARE, MOST_HELD_OUT / rest.rows), tuning_seed)[0],
                [test],
            )
            trainings, description = [rest], "one held-out set"
        else:
            tuning, rest = whole.split(TUNING_SHARE, tuning_seed)
            repeats = 4 if whole.rows <= 2000 and not dataset.has_text else 2
            tests = [
                fold
                for repeat in range(repeats)
                for fold in rest.folds(FOLDS, runner.seed_for(f"repeat {repeat}"))
            ]
            trainings = [whole.without(test) for test in tests]
            description = f"{FOLDS}-fold cross-validation, repeated {repeats} times"
        if not (tuning.rows and all(part.rows for part in tests) and len(tests) >= repeats * 2 - 1):
            raise CatalogError(
                "There are too few different products to compare models on. Add more rows."
            )
        return cls(tuning, tests, trainings, repeats, description)


@dataclass(frozen=True)
class Trial:
    answers: list[Answers]  # for each test
    seconds: float  # of one fit, with its tuning
    size_bytes: int
    losses: list[float] = field(default_factory=list)
    first: Ensemble | None = None  # the model for the first test


def try_network(
    model: str,
    effort: str,
    dataset: Dataset,
    design: Design,
    held: list[Block],
    runner: JobRunner,
    advance: Callable[[], None],
) -> Trial:
    survey = dataset.survey
    space = search_space(model, effort, survey.schema)
    started, training = time.perf_counter(), design.trainings[0].without(design.tuning)
    if needs_tuning(space, training):
        choice, tried = tune(f"{model}-try", space, training, design.tuning, survey, runner)
    else:
        choice = untuned(space)
        (tried,) = train_on({f"{model}-try": training}, choice, survey, runner)
    calibration = calibration_on(
        [survey.as_new(design.tuning.collect(MOST_HELD_OUT))], [tried.ensemble], runner
    )
    tuning_seconds = time.perf_counter() - started
    advance()

    def one_fold(index: int) -> Trial:
        started = time.perf_counter()
        (trained,) = train_on({f"{model}-{index}": design.trainings[index]}, choice, survey, runner)
        ensemble, seconds = trained.ensemble.calibrated(*calibration), time.perf_counter() - started
        answers = Scorer(ensemble, runner.device).confident(held[index].records)
        advance()
        return Trial(
            [answers], seconds, ensemble.size_bytes, trained.losses, None if index else ensemble
        )

    return _together(in_parallel(one_fold, range(len(held)), runner.device.threads), tuning_seconds)


def try_trees(
    survey: DatasetSpec, design: Design, held: list[Block], seed: int, advance: Callable[[], None]
) -> Trial:
    folds = []
    for training, block in zip(design.trainings, held, strict=True):
        started = time.perf_counter()
        trees = Trees(survey.as_new(training.collect(500_000)), seed)
        seconds = time.perf_counter() - started
        folds.append(Trial([trees.answers(block.records)], seconds, trees.size_bytes))
        advance()
    return _together(folds, 0.0)


def _together(folds: list[Trial], tuning_seconds: float) -> Trial:
    seconds = tuning_seconds + sum(fold.seconds for fold in folds) / len(folds)
    return Trial(
        [fold.answers[0] for fold in folds],
        seconds,
        folds[0].size_bytes,
        folds[0].losses,
        folds[0].first,
    )

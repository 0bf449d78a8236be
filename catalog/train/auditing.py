"""Finding the labels that are probably wrong."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...backend.threads import in_parallel
from ...data import CatalogError
from ...data.dataset.dataset import Dataset
from ...data.files.chunks import ROWS_A_PART, text_column
from ...data.files.source import Source
from ...data.labels.look_alikes import name_variants
from ...data.rows.subsets import Subset
from ..model.ensemble import Scorer
from ..model.recipes import search_space
from ..model.scorecard import Answers
from ..predict.predicting import free_names
from .fitting import FOLDS, MOST_HELD_OUT, calibration_on, train_on
from .jobs import JobRunner
from .settings import Settings
from .tuning import SCORES_AT_ONCE, TUNING_SHARE, Choice, needs_tuning, tune, untuned


@dataclass(frozen=True)
class Audit:
    suspects: pd.DataFrame  # the input columns and the suggestions, worst first
    labelled_rows: int
    variants: list[list[str]]  # groups of class names that look alike
    remarks: list[str]


def _suspects_in(
    fold: Subset, name: str, dataset: Dataset, choice: Choice, runner: JobRunner
) -> list[NDArray[Any]]:
    """Places, suggestions, their confidence, and the label's, from a model that never saw them."""
    survey, classes = dataset.survey, len(dataset.survey.classes)
    (trained,) = train_on({name: dataset.whole.without(fold)}, choice, survey, runner)
    sample = survey.as_new(fold.collect(MOST_HELD_OUT))
    calibration = calibration_on([sample], [trained.ensemble], runner)
    scorer, found, step = (
        Scorer(trained.ensemble.calibrated(*calibration), runner.device),
        [],
        SCORES_AT_ONCE // classes,
    )
    for block in map(survey.as_new, fold):
        for start in range(0, len(block), step):
            rows = block.take(np.arange(start, min(start + step, len(block))))
            probabilities = np.concatenate(
                scorer.map(rows.records, lambda _, e: scorer.probabilities(e))
            )
            suggested, confidence = Answers.of(probabilities)
            columns = (
                rows.places,
                suggested,
                confidence,
                probabilities[np.arange(len(rows)), rows.labels],
            )
            found.append([column[suggested != rows.labels] for column in columns])
    return list(map(np.concatenate, zip(*found, strict=True)))


def audit_source(source: Source, target: str, settings: Settings, runner: JobRunner) -> Audit:
    dataset = Dataset.read(source, target, settings.choices, runner.progress)
    whole, classes, quiet = dataset.whole, dataset.survey.classes, runner.quietly()
    folds = whole.folds(FOLDS, runner.seed_for("audit"))
    if len(folds) < 2:
        raise CatalogError(
            f"Every row has {dataset.survey.key}, so none can be checked against the others."
        )
    space = search_space("mlp", settings.effort, dataset.survey.schema)
    choice, done = untuned(space), itertools.count(1)
    if needs_tuning(space, whole):
        judging, training = whole.split(TUNING_SHARE, runner.seed_for("tuning"))
        choice = tune("try", space, training, judging, dataset.survey, runner)[0]

    def check(index: int) -> list[NDArray[Any]]:
        found = _suspects_in(folds[index], f"fold-{index}", dataset, choice, quiet)
        runner.progress("Checking labels", next(done) / len(folds))
        return found

    runner.progress("Checking labels", 0)
    results = in_parallel(check, range(len(folds)), runner.device.threads)
    places, suggested, confidence, own = map(np.concatenate, zip(*results, strict=True))
    order = np.argsort(own - confidence, kind="stable")
    tables = [
        chunk.clear_rows().set_axis(chunk.places())[np.isin(chunk.places(), places)]
        for chunk in source.chunks()
    ]
    table = pd.concat(tables).loc[places[order]]
    added = {
        "suggested": text_column(np.array(classes.names, dtype=object)[suggested[order]]),
        "suggested_confidence": confidence[order].astype(np.float64).round(4),
        "label_confidence": own[order].astype(np.float64).round(4),
        "source_row": places[order] % ROWS_A_PART,
    }
    names = free_names(added, table.columns)
    suspects = table.assign(**{names[name]: values for name, values in added.items()}).reset_index(
        drop=True
    )
    return Audit(
        suspects,
        dataset.census.spellings.total(),
        name_variants(classes.names),
        dataset.remarks(),
    )

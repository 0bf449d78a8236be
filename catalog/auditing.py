"""Finding the labels that are probably wrong."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..backend.threads import in_parallel
from ..data.files.chunks import ROWS_A_PART, text_column
from ..data.files.source import Source
from ..data.labels.look_alikes import name_variants
from ..data.labels.target import Target
from ..data.progress import Progress, unwatched
from ..data.rows.subsets import Subset
from ..data.values.names import free_names
from .model.ensemble import SCORES_AT_ONCE
from .model.scorecard import Answers
from .train.holdout import split_to_audit
from .train.run import Run
from .train.scoring import calibrate_on
from .train.settings import Settings
from .train.tuning import Choice, choose_recipes


@dataclass(frozen=True)
class Audit:
    mislabelled: pd.DataFrame  # the input columns and the suggestions, worst first
    labelled_rows: int
    variants: list[list[str]]  # groups of class names that look alike
    remarks: list[str]


def _disagreements(choice: Choice, name: str, training: Subset, test: Subset) -> list[NDArray[Any]]:
    """Of the test's rows that are predicted otherwise than labelled: their places, the
    predictions, their confidence, and the labels' confidence."""
    run, ensemble = choice.run, choice.fit({name: training})[0].ensemble
    scorer, found = run.scorer(ensemble.calibrated(calibrate_on(run, ensemble, test))), []
    step = SCORES_AT_ONCE // ensemble.n_classes
    for block in map(run.spec.as_new, test):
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


def audit_source(
    source: Source, target: Target, settings: Settings, progress: Progress = unwatched
) -> Audit:
    run = Run.start(source, target, settings, progress)
    split, classes, done = split_to_audit(run), run.spec.target.classes, itertools.count(1)
    choice = replace(choose_recipes(run, "mlp", run.whole), run=run.quietly())

    def check(index: int) -> list[NDArray[Any]]:
        found = _disagreements(choice, f"fold-{index}", split.trainings[index], split.tests[index])
        progress("Checking labels", next(done) / len(split.tests))
        return found

    progress("Checking labels", 0)
    results = in_parallel(check, range(len(split.tests)), run.runner.device.threads)
    places, suggested, confidence, own = map(np.concatenate, zip(*results, strict=True))
    order = np.argsort(own - confidence, kind="stable")
    tables = [
        chunk.clear_rows().set_axis(chunk.places())[np.isin(chunk.places(), places)]
        for chunk in source.chunks()
    ]
    table = pd.concat(tables).loc[places[order]]
    added = {
        "suggested": text_column(np.array(classes, dtype=object)[suggested[order]]),
        "suggested_confidence": confidence[order].astype(np.float64).round(4),
        "label_confidence": own[order].astype(np.float64).round(4),
        "source_row": places[order] % ROWS_A_PART,
    }
    names = free_names(added, table.columns)
    table = table.assign(**{names[name]: values for name, values in added.items()})
    return Audit(table, run.dataset.census.labelled, name_variants(classes), run.dataset.remarks())

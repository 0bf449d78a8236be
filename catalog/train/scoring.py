"""Calibrating and scoring ensembles, on rows that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...data.dataset.spec import DatasetSpec
from ...data.rows.block import Block
from ...data.rows.subsets import Subset
from ..model.calibration import fit_confidence
from ..model.ensemble import SCORES_AT_ONCE, Calibration, Ensemble
from ..model.review_rule import ReviewRule, Safeguards
from ..model.scorecard import Answers, Scorecard, Tally
from ..review.safeguards import Fold, fit_review
from .holdout import MOST_HELD_OUT, Split
from .run import Candidate, Run


@dataclass(frozen=True)
class Assessment:
    ensemble: Ensemble  # calibrated
    rule: ReviewRule
    safeguards: Safeguards | None
    scorecard: Scorecard | None  # None where no rows could give a fair score
    remarks: list[str] = field(default_factory=list)
    accuracy_with_suspects: float | None = None


def calibrate(run: Run, ensembles: Sequence[Ensemble], blocks: Sequence[Block]) -> Calibration:
    """One calibration for all the ensembles. Each block is new to its ensemble."""
    most = min(SCORES_AT_ONCE // ensembles[0].n_classes, MOST_HELD_OUT) // len(blocks)
    blocks = [block.thinned(most) for block in blocks]
    pairs = zip(ensembles, blocks, strict=True)
    scores = [run.scorer(ensemble).all_scores(block.records) for ensemble, block in pairs]
    return fit_confidence(np.concatenate(scores), np.concatenate([b.labels for b in blocks]))


def calibrate_on(run: Run, ensemble: Ensemble, rows: Subset) -> Calibration:
    return calibrate(run, [ensemble], [run.held_out(rows, MOST_HELD_OUT)])


def scorecard_of(
    spec: DatasetSpec, blocks: Sequence[Block], answers: Sequence[Answers], repeats: int = 1
) -> Scorecard:
    tally = Tally(spec.target.classes)
    for block, some in zip(blocks, answers, strict=True):
        tally.add(block.labels, some, spec.describer(block.records, block.places), block.keys)
    return tally.scorecard(repeats)


def assess(
    run: Run, split: Split, candidates: list[Candidate], precision: float | None
) -> Assessment:
    """``candidates`` has one for each of the split's subsets, so the final model is the last."""
    trials, spec = [each.ensemble for each in candidates[: len(split.tests)]], run.spec
    labelled = [test.collect(2 * MOST_HELD_OUT) for test in split.tests]
    blocks = list(map(spec.as_new, labelled))
    calibration = calibrate(run, trials, blocks)
    folds = list(map(Fold, (run.scorer(trial.calibrated(calibration)) for trial in trials), blocks))
    with_suspects = None
    if spec.schema.suspects.any():
        pairs = zip(folds, labelled, strict=True)
        right = [fold.scorer.predict(block.records) == block.labels for fold, block in pairs]
        with_suspects = float(np.concatenate(right).mean())
    return Assessment(
        candidates[-1].ensemble.calibrated(calibration),
        *fit_review(folds, spec.schema, precision),
        scorecard_of(spec, blocks, [fold.answers for fold in folds]),
        accuracy_with_suspects=with_suspects,
    )

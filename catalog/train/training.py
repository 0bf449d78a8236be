"""From a source to a model: read, hold out, fit, assess."""

import time
import zlib
from dataclasses import dataclass, replace
from functools import partial

from ...data.dataset.dataset import Dataset
from ...data.files.source import Source
from ...data.labels.target import Target
from ...data.progress import Progress, unwatched
from ..model.replay_buffer import ReplayBuffer
from ..model.seen import Unseen
from ..model.trained import TrainedModel
from .checkpoints import Checkpoints
from .holdout import Split, split_to_score
from .run import Candidate, Run
from .scoring import Assessment, assess
from .settings import TrainingSettings
from .tuning import choose_recipes
from .updating import Update, check_update

_MOST_ROWS_TO_REUSE = 70_000  # past this, tuning trains on a sample


@dataclass(frozen=True)
class Training:
    model: TrainedModel
    dataset: Dataset
    assessment: Assessment  # its scorecard has the text of the worst mistakes, unlike the model's
    losses: list[float]
    seconds: float


def _fit_afresh(run: Run, split: Split, model: str) -> list[Candidate]:
    choice, subsets = choose_recipes(run, model, split.trainings[0]), split.subsets()
    # What tuning trained can be the trial. That saves time only if the final model fills the cores.
    fills_cores = len(choice.recipes) > 1 and not run.spec.schema.texts
    is_one_trial = list(subsets) == ["trial", "final"]
    if choice.tried and fills_cores and is_one_trial and run.whole.rows < _MOST_ROWS_TO_REUSE:
        return [choice.tried, *choice.fit({"final": run.whole})]
    return choice.fit(subsets)


def _fingerprint(run: Run, settings: TrainingSettings, earlier: TrainedModel | None) -> int:
    """Checkpoints may be resumed only by a run that has the same one."""
    members = earlier.ensemble.members if earlier else ()
    start = [zlib.crc32(member.weights.coefs[-1].tobytes()) for member in members]
    return run.dataset.checksum(settings, start, run.whole.store.workers)


def train(
    source: Source,
    target: Target,
    settings: TrainingSettings,
    earlier: TrainedModel | None = None,
    progress: Progress = unwatched,
    checkpoints: Checkpoints | None = None,
) -> Training:
    """Trial models are scored on rows that they never saw. The final one learns from all."""
    started, precision = time.perf_counter(), settings.precision
    if earlier:
        check_update(earlier, target, settings)
        precision = precision or earlier.rule.precision
    run = Run.start(source, target, settings, progress, earlier.spec if earlier else None)
    if checkpoints:
        checkpoints.begin(partial(_fingerprint, run, settings, earlier))
        run.runner.checkpoints = checkpoints
    update = Update(run, earlier) if earlier else None
    split = update.split(bool(precision)) if update else split_to_score(run, bool(precision))
    candidates = update.fit(split) if update else _fit_afresh(run, split, settings.model)
    if update and not split.tests:
        assessment = update.untested(candidates[-1].ensemble, precision)
    else:
        assessment = assess(run, split, candidates, precision)
    features = assessment.ensemble.features
    buffer = ReplayBuffer.of(run.whole.broad_sample, features, run.spec.schema)
    model = TrainedModel(
        run.spec,
        assessment.ensemble,
        assessment.rule,
        update.remembered(features).joined(buffer) if update else buffer,
        (earlier.unseen if earlier else Unseen()).after(run.whole),
        assessment.scorecard and replace(assessment.scorecard, mistakes=()),
        assessment.safeguards,
        update.class_sizes(bool(split.tests)) if update else run.dataset.census.class_sizes(),
        settings.effort,
    )
    seconds = time.perf_counter() - started
    return Training(model, run.dataset, assessment, candidates[-1].losses, seconds)

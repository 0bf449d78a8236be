"""The whole job of training: read, fit, assess."""

import time
import zlib
from dataclasses import dataclass, replace

from ...data.dataset.dataset import Dataset
from ...data.files.source import Source
from ..model.recipes import search_space
from ..model.replay_buffer import ReplayBuffer
from ..model.seen import Unseen
from ..model.trained import TrainedModel
from .fitting import Fitted, fit_afresh
from .inheriting import prepare_more
from .jobs import JobRunner
from .settings import Settings
from .updating import catalog_sizes, fit_further


@dataclass(frozen=True)
class Training:
    model: TrainedModel
    dataset: Dataset
    fitted: Fitted  # its scorecard has the text of the worst mistakes, which a model never holds
    seconds: float


def train(
    source: Source,
    target: str,
    settings: Settings,
    runner: JobRunner,
    earlier: TrainedModel | None = None,
) -> Training:
    started = time.perf_counter()
    if earlier:
        dataset = prepare_more(source, target, earlier, settings, runner.progress)
    else:
        dataset = Dataset.read(source, target, settings.choices, runner.progress)
    whole, survey = dataset.whole, dataset.survey
    if runner.checkpoints:
        start = earlier and [
            zlib.crc32(member.weights.coefs[-1].tobytes()) for member in earlier.ensemble.members
        ]
        runner.checkpoints.begin(lambda: dataset.checksum(settings, start, whole.store.workers))
    if earlier:
        fitted, memory = fit_further(
            dataset, earlier, settings.precision or earlier.rule.precision, runner
        )
    else:
        space = search_space(settings.model, settings.effort, survey.schema)
        fitted = fit_afresh(whole, survey, space, settings.precision, runner)
        memory = ReplayBuffer.of(whole.broad_sample, fitted.ensemble.features, survey.schema)
    card = fitted.scorecard and replace(fitted.scorecard, mistakes=())
    model = TrainedModel(
        survey,
        fitted.ensemble,
        fitted.rule,
        memory,
        (earlier.unseen if earlier else Unseen()).after(whole),
        card,
        fitted.safeguards,
        catalog_sizes(dataset, earlier, is_broad=card is not None),
        settings.effort,
    )
    return Training(model, dataset, fitted, time.perf_counter() - started)

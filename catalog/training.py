"""The whole job of training: read, fit, assess."""

import time
import zlib
from dataclasses import dataclass, replace

from ..data.chunked import Chunked
from .continuing import catalog_sizes, fit_further
from .fitting import Fitted, fit_afresh
from .inheriting import prepare_more
from .memory import Memory
from .preparing import Prepared
from .recipes import menu_for
from .seen import Unseen
from .settings import Settings
from .trained import TrainedModel
from .workshop import Workshop


@dataclass(frozen=True)
class Training:
    model: TrainedModel
    prepared: Prepared
    fitted: Fitted  # its scorecard has the text of the worst mistakes, which a model never holds
    seconds: float


def train(
    source: Chunked,
    target: str,
    settings: Settings,
    workshop: Workshop,
    earlier: TrainedModel | None = None,
) -> Training:
    started = time.perf_counter()
    if earlier:
        prepared = prepare_more(source, target, earlier, settings, workshop.progress)
    else:
        prepared = Prepared.read(source, target, settings.choices, workshop.progress)
    whole, survey = prepared.whole, prepared.survey
    if workshop.checkpoints:
        start = earlier and [
            zlib.crc32(member.weights.coefs[-1].tobytes()) for member in earlier.ensemble.members
        ]
        workshop.checkpoints.begin(lambda: prepared.checksum(settings, start, whole.store.workers))
    if earlier:
        fitted, memory = fit_further(
            prepared, earlier, settings.precision or earlier.rule.precision, workshop
        )
    else:
        menu = menu_for(settings.model, settings.effort, survey.schema)
        fitted = fit_afresh(whole, survey, menu, settings.precision, workshop)
        memory = Memory.of(whole.broad_sample, fitted.ensemble.features, survey.schema)
    card = fitted.scorecard and replace(fitted.scorecard, mistakes=())
    model = TrainedModel(
        survey,
        fitted.ensemble,
        fitted.rule,
        memory,
        (earlier.unseen if earlier else Unseen()).after(whole),
        card,
        fitted.safeguards,
        catalog_sizes(prepared, earlier, is_broad=card is not None),
        settings.effort,
    )
    return Training(model, prepared, fitted, time.perf_counter() - started)

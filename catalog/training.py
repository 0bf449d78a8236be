"""The whole job of training: read, fit, assess."""

import time
import zlib
from dataclasses import dataclass, replace

from ..data.chunked import Chunked
from .continuing import fit_further, prepare_more
from .fitting import fit_afresh
from .memory import Memory
from .preparing import Prepared
from .recipes import menu_for
from .scoring import Scorecard
from .seen import Unseen
from .settings import Settings
from .trained import TrainedModel
from .workshop import Workshop


@dataclass(frozen=True)
class Training:
    model: TrainedModel
    prepared: Prepared
    scorecard: Scorecard  # on held-out rows
    losses: list[float]
    seconds: float
    remarks: list[str]


def train(
    source: Chunked,
    target: str,
    settings: Settings,
    workshop: Workshop,
    earlier: TrainedModel | None = None,
) -> Training:
    started = time.perf_counter()
    if earlier:
        prepared = prepare_more(source, target, earlier, settings.choices, workshop.progress)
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
        memory = Memory.of(whole.broad_sample, fitted.ensemble.features)
    unseen, card = (earlier.unseen if earlier else Unseen()).after(whole), fitted.scorecard
    model = TrainedModel(
        survey, fitted.ensemble, fitted.rule, memory, unseen, replace(card, mistakes=())
    )
    return Training(
        model, prepared, card, fitted.losses, time.perf_counter() - started, fitted.remarks
    )

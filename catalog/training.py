"""The whole job of training: read, fit, assess."""

import time
from dataclasses import dataclass

from ..data.chunked import Chunked
from .continuing import fit_further, prepare_more
from .fitting import fit_afresh
from .memory import Memory
from .preparing import Prepared
from .recipes import menu_for
from .scoring import Scorecard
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
    if workshop.checkpoints:
        workshop.checkpoints.begin(prepared.checksum((settings, earlier and earlier.accuracy)))
    survey = prepared.survey
    if earlier:
        fitted, memory = fit_further(prepared, earlier, settings.precision, workshop)
    else:
        menu = menu_for(settings.model, settings.effort, prepared.has_text)
        fitted = fit_afresh(prepared.whole, survey, menu, settings.precision, workshop)
        memory = Memory.of(prepared.whole.sample, fitted.ensemble.features)
    card = fitted.scorecard
    model = TrainedModel(survey, fitted.ensemble, fitted.rule, memory, card.accuracy, card.macro_f1)
    return Training(model, prepared, card, fitted.losses, time.perf_counter() - started)

"""Features and the networks that read them: records in, scores out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backend import Device, device_of
from ...backend.threads import in_parallel
from ...data.arrays import Integers
from ...data.features.features import Encoded, Features
from ...data.rows.records import Records
from ...nets.embedding import MixedRows
from ...nets.layer import Workspace
from ...nets.losses import SoftmaxCrossEntropy
from .member import Member
from .scorecard import Answers

Scores = NDArray[np.float32]  # (rows, classes)

SCORES_AT_ONCE = 2**22  # rows x classes, which bounds memory
_CHUNK_ROWS, _CHUNK_SCORES = 4096, SCORES_AT_ONCE // 2


def softmax(scores: Scores) -> Scores:
    """In place."""
    SoftmaxCrossEntropy().activate(scores, Workspace(device_of(scores)))
    return scores


def top_and_rest(probabilities: Scores) -> tuple[tuple[Any, Any], Scores, Scores]:
    """Zero each row's top probability; return where it was, it, and the sum of the others."""
    places = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    top, probabilities[places] = probabilities[places], 0
    return places, top, np.einsum("ij->i", probabilities) + np.float32(1e-30)


class Calibration(NamedTuple):
    factor: float  # on the scores: temperature scaling (Guo et al., 2017)
    odds_power: float  # on the top class's odds: Platt scaling


@dataclass(frozen=True)
class Ensemble:
    """Its scores are the sum of its members' scores, each times that member's vote."""

    features: Features
    members: tuple[Member, ...]
    odds_power: float = 1.0  # below 1, it draws the top probability towards a half

    def __post_init__(self) -> None:
        for member in self.members:  # compiled loops do not check their bounds
            first = member.weights.coefs[0]
            dense, _, tokens = member.recipe.view(self.features)
            if (len(first), *member.table.shape) != (dense, tokens, first.shape[1]):
                raise ValueError("The weights do not match the features.")

    @property
    def n_classes(self) -> int:
        return len(self.members[0].weights.intercepts[-1])

    @property
    def size_bytes(self) -> int:
        return 12 * len(self.features.tokens) + sum(member.size_bytes for member in self.members)

    def calibrated(self, calibration: Calibration) -> "Ensemble":
        factor, odds_power = calibration
        members = (replace(member, vote=member.vote * factor) for member in self.members)
        return Ensemble(self.features, tuple(members), odds_power)


class Scorer:
    """An ensemble on a device. It keeps nothing between calls, so threads can share it."""

    def __init__(self, ensemble: Ensemble, device: Device) -> None:
        self.ensemble, self.device = ensemble, device
        self._networks = [member.network(device) for member in ensemble.members]

    def each_member(self, encoded: Encoded) -> Iterator[Scores]:
        device, features = self.device, self.ensemble.features
        for member, network in zip(self.ensemble.members, self._networks, strict=True):
            dense, sparse, pieces = member.recipe.view(features).of(encoded)
            inputs = MixedRows(device.array(dense), sparse, pieces)
            yield device.to_host(network.forward(inputs, Workspace(device))[-1])

    def scores(self, encoded: Encoded) -> Scores:
        total = None
        for member, scores in zip(self.ensemble.members, self.each_member(encoded), strict=True):
            scores *= np.float32(member.vote)
            total = scores if total is None else np.add(total, scores, out=total)
        assert total is not None
        return total

    def probabilities(self, encoded: Encoded) -> Scores:
        probabilities = softmax(self.scores(encoded))
        places, top, rest = top_and_rest(probabilities)
        against = (rest / top) ** np.float32(self.ensemble.odds_power)
        probabilities *= (against / (1 + against) / rest)[:, None]
        probabilities[places] = 1 / (1 + against)
        return probabilities

    def map[Result](
        self, records: Records, finish: Callable[[Records, Encoded], Result]
    ) -> list[Result]:
        """Encode the records a chunk at a time, and pass each chunk to ``finish``."""
        rows = len(records)
        largest = min(_CHUNK_ROWS, _CHUNK_SCORES // self.ensemble.n_classes)
        # An even number for two cores, and the same cuts on any machine for the same rounding.
        chunks = 1 if rows < min(512, largest) else 2 * math.ceil(rows / largest / 2)

        def work(index: int) -> Result:
            chunk = records.between(rows * index // chunks, rows * (index + 1) // chunks)
            with self.device.stream():
                return finish(chunk, self.ensemble.features.transform(chunk))

        return in_parallel(work, range(chunks), self.device.threads)

    def all_scores(self, records: Records) -> Scores:
        return np.concatenate(self.map(records, lambda _, encoded: self.scores(encoded)))

    def answers(self, records: Records) -> Answers:
        """Each row's class, with its calibrated probability."""
        return Answers.join(self.map(records, lambda _, e: Answers.of(self.probabilities(e))))

    def predict(self, records: Records) -> Integers:
        return np.concatenate(self.map(records, lambda _, e: self.scores(e).argmax(axis=1)))

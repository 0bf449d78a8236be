"""Which answers go to a person, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.columns.schema import Schema
from ...data.features.features import Features
from ...data.rows.records import Records
from ..model.calibration import ReviewRule
from ..model.ensemble import Scorer
from ..model.replay_buffer import ReplayBuffer
from ..model.scorecard import Answers
from ..predict.drift import familiar_codes
from .number_ranges import NumberRanges

IMPORTANT = 0.03  # the accuracy that is lost without a column
RARE_SHARE = 0.1  # of a catalog's own titles that count as rare
_FOREIGN_BATCH = 0.55  # the share of rare titles, before sampling error
_PROBE = 3000
_USUAL_AGREEMENT = 0.8  # at least, of answers with and without a column, over their confidence
UNSURE, UNTESTED = "low confidence", "the model has not been shown to reach the precision"

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Safeguards:
    """What held-out products showed of the cases in which a confidence does not hold."""

    # The least familiarity of a title; that below which it is rare; and the median.
    familiarity: tuple[float, float, float]
    # The rest have an item for each column in use.
    usually_filled: Flags
    losses: NDArray[np.float64]  # of accuracy, when it is blank
    thresholds: NDArray[np.float64]  # of confidence, when it is blank

    def lacks_too_much(self, gaps: Flags, precision: float | None) -> Flags:
        """A precision was tested with one blank column at a time."""
        missed = gaps & self.usually_filled[:, None]
        most = 1 if precision else max(self.usually_filled.sum() / 2, 1)
        return np.asarray((self.losses @ missed >= IMPORTANT) | (missed.sum(axis=0) > most))

    def unmet(self, gaps: Flags, confidence: NDArray[Any]) -> Flags:
        """(columns, rows): the gaps that ask for more confidence than their row has."""
        return np.asarray(gaps & (confidence < self.thresholds[:, None]))


def new_values(records: Records, schema: Schema, features: Features) -> Flags:
    """(columns, rows): categories that training never met, which a model reads as blanks."""
    new = np.zeros((len(schema.used), len(records)), np.bool_)
    if schema.of_kind("category"):
        unknown = (records.codes != 0) & ~familiar_codes(records, features)
        for place, column in enumerate(schema.used):
            if column.kind == "category":
                new[place] = unknown[schema.index_of(column.name)]
    return new


class Assessed(NamedTuple):
    answers: Answers
    familiarity: NDArray[np.float32]

    @classmethod
    def join(cls, parts: Sequence["Assessed"]) -> "Assessed":
        answers, scores = zip(*parts, strict=True)
        return cls(Answers.join(answers), np.concatenate(scores))


class _Reasons:
    """The first reason that is given for a row stands."""

    def __init__(self, rows: int, schema: Schema) -> None:
        self.texts, self._is_open = np.full(rows, "", object), np.ones(rows, np.bool_)
        self._names = [column.name for column in schema.used]

    def give(self, rows: Flags, text: str) -> None:
        self.texts[np.flatnonzero(rows & self._is_open)] = text
        self._is_open &= ~rows

    def blame(self, order: NDArray[Any], *faults: tuple[Flags, str]) -> None:
        """Each fault is some cells and a template. The first column in ``order`` is named."""
        has_fault = np.any([cells.any(axis=1) for cells, _ in faults], axis=0)
        for place in order[has_fault[order]]:
            for cells, template in faults:
                self.give(cells[place], template.format(f'"{self._names[place]}"'))


class Reviewer:
    def __init__(
        self,
        scorer: Scorer,
        schema: Schema,
        rule: ReviewRule,
        safeguards: Safeguards | None,
        memory: ReplayBuffer,
    ) -> None:
        self.scorer, self.schema, self.rule, self.safeguards = scorer, schema, rule, safeguards
        self._ranges = NumberRanges(memory, schema)
        place = {column.name: index for index, column in enumerate(schema.used)}
        owners = schema.number_owners()
        self._places = np.array([place[owners[at].name] for at in self._ranges.indices], np.int64)

    def _odd_numbers(
        self, records: Records, answers: Answers, losses: NDArray[np.float64]
    ) -> tuple[Flags, Flags, Flags]:
        """(columns, rows): the cells that are far out, those of a shifted column, and those of one
        that also overturns the other columns' answers, as a range of dear products does not."""
        far, shifted = np.zeros((2, len(self.schema.used), len(records)), np.bool_)
        far[self._places] = self._ranges.far_out(records.numbers)
        rows, overturns = (
            np.arange(0, len(records), len(records) // _PROBE + 1),
            np.zeros(len(far), np.bool_),
        )

        def classes_without(place: int) -> NDArray[np.int64]:
            column = self._places[place]
            blank = self.schema.suspects | (np.arange(len(far)) == column)
            classes, sure = self.scorer.confident(self.schema.blanked(records.take(rows), blank))
            agrees = classes == answers.classes[rows]
            overturns[column] = agrees.mean() < _USUAL_AGREEMENT * sure.mean()
            return np.where(agrees | overturns[column], classes, -1)

        places = self._ranges.rescaled(
            records.numbers[:, rows], losses[self._places], classes_without
        )
        shifted[self._places[places]] = True
        return far, shifted, shifted & overturns[:, None]

    def _confidence_without(self, cells: Flags, records: Records, answers: Answers) -> NDArray[Any]:
        """An answer is only as sure as it would be with its doubtful cells blank."""
        confidence, rows = answers.confidence.astype(np.float64), np.flatnonzero(cells.any(axis=0))
        if len(rows):
            second = self.scorer.confident(self.schema.blanked(records.take(rows), cells[:, rows]))
            agreed = second.confidence * (second.classes == answers.classes[rows])
            confidence[rows] = np.minimum(confidence[rows], agreed)
        return confidence

    def _flag_titles(
        self, reasons: _Reasons, scores: NDArray[Any], bars: tuple[float, ...]
    ) -> None:
        least, rare, median = bars
        reasons.give(scores < least, f'"{self.schema.title}" is unlike those in training')
        titled = scores[~np.isnan(scores)]
        if len(titled) and (titled < rare).mean() > _FOREIGN_BATCH + 1 / len(titled) ** 0.5:
            reasons.give(scores < median, "most of these products are unlike those in training")

    def _flag_doubts(
        self, reasons: _Reasons, records: Records, assessed: Assessed, guards: Safeguards
    ) -> None:
        schema, answers, gaps = self.schema, assessed.answers, self.schema.gaps(records)
        far, shifted, rescaled = (
            each & ~gaps for each in self._odd_numbers(records, answers, guards.losses)
        )
        suspect, odd = ~gaps & schema.suspects[:, None], far | shifted
        new = new_values(records, schema, self.scorer.ensemble.features) & ~suspect
        confidence = self._confidence_without(odd | suspect, records, answers)
        too_low, order = confidence < self.rule.threshold, np.argsort(-guards.losses, kind="stable")
        was_sure = too_low & (answers.confidence >= np.float64(self.rule.threshold))
        lacking = guards.lacks_too_much(gaps | far | rescaled, self.rule.precision)
        at_fault = (lacking & guards.usually_filled[:, None]) | (
            guards.unmet(gaps | odd | new, confidence) & ~too_low
        )
        reasons.blame(
            order,
            (far & (at_fault | was_sure), "{} is far outside its usual range; check its unit"),
            (
                shifted & (at_fault | was_sure),
                "{} is unusually high or low in this batch; check its unit",
            ),
            (gaps & at_fault, "{} is blank"),
        )
        self._flag_titles(reasons, assessed.familiarity, guards.familiarity)
        reasons.blame(order, (new & at_fault, "{} has a value that was not in training"))
        reasons.blame(order, (suspect & was_sure, "the answer rests on {}, which may give it away"))

    def reasons(self, records: Records, assessed: Assessed) -> NDArray[Any]:
        """For each row, why it needs review, or an empty string."""
        reasons, confidence = _Reasons(len(records), self.schema), assessed.answers.confidence
        reasons.give(confidence == 0, "nothing in this row is familiar")
        if self.safeguards:
            self._flag_doubts(reasons, records, assessed, self.safeguards)
        too_low = confidence < np.float64(self.rule.threshold)
        reasons.give(too_low, UNSURE if self.rule.is_reachable else UNTESTED)
        return reasons.texts

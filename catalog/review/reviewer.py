"""Which answers go to a person, and why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.arrays import Flags, Floats, Integers
from ...data.columns.schema import Schema
from ...data.features.features import Features
from ...data.rows.records import Records
from ...data.subsampling import subsample
from ..model.ensemble import Scorer
from ..model.review_rule import Safeguards
from ..model.scorecard import Answers
from ..model.trained import TrainedModel
from .number_ranges import NumberRanges

RARE_SHARE = 0.1  # of a catalog's own titles that count as rare
_FOREIGN_BATCH = 0.55  # the share of rare titles, before sampling error
_PROBE = 3000
_USUAL_AGREEMENT = 0.8  # answers with and without a column agree this often, times confidence
UNSURE, UNTESTED = "low confidence", "the model has not been shown to reach the precision"


def new_values(records: Records, schema: Schema, features: Features) -> Flags:
    """(columns, rows): categories that training never met, which a model reads as blanks."""
    new = np.zeros((len(schema.used), len(records)), np.bool_)
    if places := [at for at, column in enumerate(schema.used) if column.encoder.is_category]:
        unknown = (records.codes != 0) & ~features.knows_codes(records)
        new[places] = unknown[[schema.index_of(schema.used[at].name) for at in places]]
    return new


class ScoredRows(NamedTuple):
    answers: Answers
    familiarity: NDArray[np.float32]

    @classmethod
    def join(cls, parts: Sequence["ScoredRows"]) -> "ScoredRows":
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
        """A fault is (columns, rows) flags and a message. A row names its first faulty column."""
        has_fault = np.any([cells.any(axis=1) for cells, _ in faults], axis=0)
        for place in order[has_fault[order]]:
            for cells, template in faults:
                self.give(cells[place], template.format(f'"{self._names[place]}"'))


class Reviewer:
    def __init__(self, model: TrainedModel, scorer: Scorer) -> None:
        schema, self.scorer = model.spec.schema, scorer
        self.schema, self.rule, self.safeguards = schema, model.rule, model.safeguards
        self._ranges = NumberRanges(model.replay_buffer, schema)
        self._places = schema.places["numbers"][self._ranges.indices]

    def _odd_numbers(
        self, records: Records, answers: Answers, losses: Floats
    ) -> tuple[Flags, Flags, Flags]:
        """Three flags for each (column, row): far out, shifted, and rescaled.

        A column is shifted if the whole batch's numbers are unusually high or low. It is rescaled
        if that also overturns the other columns' answers, as a new unit does and dear goods do not.
        """
        far, shifted = np.zeros((2, len(self.schema.used), len(records)), np.bool_)
        far[self._places] = self._ranges.far_out(records.numbers)
        rows, overturns = subsample(np.arange(len(records)), _PROBE), np.zeros(len(far), np.bool_)

        def predict_without(place: int) -> Integers:
            column = self._places[place]
            blank = self.schema.suspects | (np.arange(len(far)) == column)
            predicted, sure = self.scorer.answers(self.schema.blanked(records.take(rows), blank))
            agrees = predicted == answers.predicted[rows]
            overturns[column] = agrees.mean() < _USUAL_AGREEMENT * sure.mean()
            return np.where(agrees | overturns[column], predicted, -1)

        places = self._ranges.rescaled(
            records.numbers[:, rows], losses[self._places], predict_without
        )
        shifted[self._places[places]] = True
        return far, shifted, shifted & overturns[:, None]

    def _confidence_without(self, cells: Flags, records: Records, answers: Answers) -> NDArray[Any]:
        """An answer is only as sure as it would be with its doubtful cells blank."""
        confidence, rows = answers.confidence.astype(np.float64), np.flatnonzero(cells.any(axis=0))
        if len(rows):
            second = self.scorer.answers(self.schema.blanked(records.take(rows), cells[:, rows]))
            agreed = second.confidence * (second.predicted == answers.predicted[rows])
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
        self, reasons: _Reasons, records: Records, scored: ScoredRows, guards: Safeguards
    ) -> None:
        schema, answers, missing = self.schema, scored.answers, self.schema.missing(records)
        far, shifted, rescaled = (
            each & ~missing for each in self._odd_numbers(records, answers, guards.losses)
        )
        suspect, odd = ~missing & schema.suspects[:, None], far | shifted
        new = new_values(records, schema, self.scorer.ensemble.features) & ~suspect
        confidence = self._confidence_without(odd | suspect, records, answers)
        too_low, order = confidence < self.rule.threshold, np.argsort(-guards.losses, kind="stable")
        was_sure = too_low & (answers.confidence >= np.float64(self.rule.threshold))
        lacking = guards.lacks_too_much(missing | far | rescaled, self.rule.precision)
        at_fault = (lacking & guards.usually_filled[:, None]) | (
            guards.unmet(missing | odd | new, confidence) & ~too_low
        )
        reasons.blame(
            order,
            (far & (at_fault | was_sure), "{} is far outside its usual range; check its unit"),
            (
                shifted & (at_fault | was_sure),
                "{} is unusually high or low in this batch; check its unit",
            ),
            (missing & at_fault, "{} is blank"),
        )
        self._flag_titles(reasons, scored.familiarity, guards.familiarity)
        reasons.blame(order, (new & at_fault, "{} has a value that was not in training"))
        reasons.blame(order, (suspect & was_sure, "the answer rests on {}, which may give it away"))

    def reasons(self, records: Records, scored: ScoredRows) -> NDArray[Any]:
        """For each row, why it needs review, or an empty string."""
        reasons, confidence = _Reasons(len(records), self.schema), scored.answers.confidence
        reasons.give(confidence == 0, "nothing in this row is familiar")
        if self.safeguards:
            self._flag_doubts(reasons, records, scored, self.safeguards)
        too_low = confidence < np.float64(self.rule.threshold)
        reasons.give(too_low, UNSURE if self.rule.is_reachable else UNTESTED)
        return reasons.texts

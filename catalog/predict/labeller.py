"""Labelling parsed rows: the class, the confidence, and why to review it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend import select_device
from ...data.arrays import Flags, Floats
from ...data.features.features import Encoded
from ...data.files.file_source import FileSource
from ...data.labels.taxonomy import deepest_safe, levels_of
from ...data.rows.records import Records
from ...data.values.conventions import Conventions
from ..model.ensemble import Scorer, Scores
from ..model.scorecard import Answers
from ..model.trained import TrainedModel
from ..review.familiarity import familiarity
from ..review.reviewer import UNSURE, UNTESTED, Reviewer, ScoredRows
from .drift import Drift, nothing_to_go_on
from .explaining import explanations

Columns = dict[str, NDArray[Any]]


class Labeller:
    """Safe to share among threads."""

    def __init__(self, model: TrainedModel, backend: str) -> None:
        self.model, self.schema, self.backend = model, model.spec.schema, backend
        self.scorer = Scorer(model.ensemble, select_device(backend))
        self.classes = np.array(model.spec.target.classes, dtype=object)
        self.levels = levels_of(model.spec.target.classes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Labeller, (self.model, self.backend)  # each worker finds its own device

    def conventions(self, source: FileSource) -> Conventions:
        """Those that the first rows show, so that every worker reads its part the same way."""
        conventions = source.conventions()
        if not source.is_one_chunk:
            self.schema.records(source.first.clear_rows(), conventions)
        return conventions

    def drift(self, records: Records) -> Drift:
        return Drift.of(records, self.schema, self.model.ensemble.features)

    def _probabilities(self, records: Records, encoded: Encoded) -> tuple[Scores, Flags]:
        probabilities = self.scorer.probabilities(encoded)
        blank = nothing_to_go_on(records, encoded, self.model.ensemble.features, self.schema)
        # Rows with nothing to go on get nearly even odds, in the order of their scores.
        probabilities[blank] = 0.01 * probabilities[blank] + 0.99 / len(self.classes)
        return probabilities, blank

    def probabilities(self, records: Records) -> Scores:
        return np.concatenate(
            self.scorer.map(records, lambda *chunk: self._probabilities(*chunk)[0])
        )

    @cached_property
    def _reviewer(self) -> Reviewer:
        return Reviewer(self.model, self.scorer)

    def _scored(self, records: Records, probabilities: Scores, blank: Flags) -> ScoredRows:
        answers, features = Answers.of(probabilities), self.model.ensemble.features
        answers.confidence[blank] = 0
        return ScoredRows(answers, familiarity(records, answers.confidence, self.schema, features))

    def reviewed(self, records: Records) -> tuple[Answers, Flags]:
        """The answers, and which of them need review."""
        scored = ScoredRows.join(
            self.scorer.map(records, lambda r, e: self._scored(r, *self._probabilities(r, e)))
        )
        return scored.answers, self._reviewer.reasons(records, scored).astype(np.bool_)

    def _suggestions(self, probabilities: Scores, count: int) -> Columns:
        """Takes the best classes out of ``probabilities``, one after another."""
        columns, rows = {}, np.arange(len(probabilities))
        for rank in range(1, min(count, len(self.classes)) + 1):
            best = Answers.of(probabilities)
            probabilities[rows, best.predicted] = -1
            columns[f"suggestion_{rank}"] = self.classes[best.predicted]
            columns[f"suggestion_{rank}_confidence"] = _rounded(best.confidence)
        return columns

    def label(self, records: Records, top: int = 0, explain: bool = False) -> Columns:
        """The answer, its confidence, whether and why it needs review, and what else applies."""
        rule = self.model.rule

        def finish(chunk: Records, encoded: Encoded) -> tuple[ScoredRows, Columns]:
            probabilities, blank = self._probabilities(chunk, encoded)
            scored, columns = self._scored(chunk, probabilities, blank), {}
            if self.levels:
                # Only the leaves' threshold was tested, so a branch must also reach the precision.
                least = min(max(rule.threshold, rule.precision or 0), 0.999)
                columns["safe_level"] = deepest_safe(probabilities, self.levels, least)
            columns |= self._suggestions(probabilities, top)
            if explain:
                found = explanations(self.scorer, self.schema, chunk, scored.answers.predicted)
                columns["explanation"] = np.where(blank, "", np.array(found, dtype=object))
            return scored, columns

        each_scored, parts = zip(*self.scorer.map(records, finish), strict=True)
        scored = ScoredRows.join(each_scored)
        reasons = self._reviewer.reasons(records, scored)
        predicted, confidence = scored.answers
        columns = {
            "predicted": self.classes[predicted],
            "confidence": _rounded(confidence),
            "needs_review": reasons.astype(np.bool_),
            "review_reason": reasons,
        } | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self.levels:
            # A row that is flagged for anything but low confidence has no safe branch either.
            branch = np.where(np.isin(reasons, (UNSURE, UNTESTED)), columns["safe_level"], "")
            columns["safe_level"] = np.where(columns["needs_review"], branch, columns["predicted"])
        return columns


def _rounded(confidence: Scores) -> Floats:
    # Downwards, so that a row just under a threshold does not appear to have met it.
    return np.floor(confidence.astype(np.float64) * 1e4) / 1e4

"""Measuring the review rule and its safeguards on held-out products."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.arrays import Flags, Integers
from ...data.columns.schema import Schema
from ...data.rows.block import Block
from ..model.ensemble import Scorer
from ..model.review_rule import IMPORTANT, ReviewRule, Safeguards
from ..model.scorecard import Answers
from .familiarity import FAMILIAR, familiarity
from .precision import precision_rule
from .reviewer import RARE_SHARE, new_values

_UNFAMILIAR_SHARE = 0.03  # of the catalog's own products, that the title alone sends to review
_USUALLY_FILLED = 0.9
_MARGIN = 0.2  # of the errors that a precision allows
_MOST_GROUPS = 24
_PROBE_ROWS, _PRECISION_ROWS = 6000, 240_000  # over all the tests


@dataclass(frozen=True)
class Fold:
    """Rows, and a calibrated model that has never seen their families."""

    scorer: Scorer
    block: Block

    @cached_property
    def answers(self) -> Answers:
        return self.scorer.answers(self.block.records)


def _familiarity_bars(scores: NDArray[Any], is_sure: Flags) -> tuple[float, float, float]:
    titled = np.sort(scores[~np.isnan(scores)])
    sure = np.sort(scores[is_sure & ~np.isnan(scores)])
    if not len(titled):
        return -np.inf, -np.inf, -np.inf
    flagged = min(int(_UNFAMILIAR_SHARE * len(scores)), len(sure) // 2)
    least, rare = sure[flagged] if len(sure) else np.inf, titled[int(RARE_SHARE * len(titled))]
    return min(float(least), FAMILIAR), float(rare), float(titled[len(titled) // 2])


class _HeldOutRows:
    """The held-out rows of every fold, one after another."""

    def __init__(self, folds: Sequence[Fold], schema: Schema) -> None:
        self.folds, self.schema = folds, schema
        block = Block.join([fold.block for fold in folds])
        self.labels = block.labels
        self.keys = block.keys
        self.missing = schema.missing(block.records)
        predicted, self.confidence = Answers.join([fold.answers for fold in folds])
        self.right = predicted == self.labels
        each = [(f.block.records, f.answers.confidence, f.scorer.ensemble.features) for f in folds]
        self.familiarity = np.concatenate([familiarity(r, c, schema, f) for r, c, f in each])
        self.new = np.hstack([new_values(records, schema, f) for records, _, f in each])

    def without(self, columns: Flags, most: int) -> tuple[Integers, Answers]:
        """Up to ``most`` of the rows, and the answers for them when these columns are blank."""
        step, start, rows, answers = len(self.labels) // most + 1, 0, [], []
        for fold in self.folds:
            some = np.arange(0, len(fold.block), step)
            records = self.schema.blanked(fold.block.records.take(some), columns)
            answers.append(fold.scorer.answers(records))
            rows.append(start + some)
            start += len(fold.block)
        return np.concatenate(rows), Answers.join(answers)


class _BlankTest(NamedTuple):
    columns: Integers
    rows: Integers
    confidence: NDArray[np.float32]
    right: Flags
    loss: float  # of accuracy


def _blank_tests(held: _HeldOutRows, budget: int) -> list[_BlankTest]:
    """Blank each column in turn. In a wide table, blank groups, and halve those that matter."""
    ordinary = np.flatnonzero(~held.schema.suspects)
    tests: list[_BlankTest] = []
    waiting = deque(np.array_split(ordinary, min(len(ordinary), _MOST_GROUPS)))
    most = budget // max(len(waiting), 6)
    while waiting:
        group = waiting.popleft()
        rows, blanked = held.without(np.isin(np.arange(len(held.missing)), group), most)
        right = blanked.predicted == held.labels[rows]
        loss = max(float(held.right[rows].mean() - right.mean()), 0)
        if loss >= IMPORTANT and len(group) > 1 and len(tests) + len(waiting) < 3 * _MOST_GROUPS:
            waiting.extend(np.array_split(group, 2))
        else:
            tests.append(_BlankTest(group, rows, blanked.confidence, right, loss))
    return tests


def fit_review(
    folds: Sequence[Fold], schema: Schema, precision: float | None
) -> tuple[ReviewRule, Safeguards]:
    held, rule, columns = _HeldOutRows(folds, schema), ReviewRule(), len(schema.used)
    bars = _familiarity_bars(held.familiarity, held.confidence >= rule.threshold)
    usually_filled = held.missing.mean(axis=1) <= 1 - _USUALLY_FILLED
    guards = Safeguards(bars, usually_filled, np.zeros(columns), np.zeros(columns))
    tests = _blank_tests(held, _PRECISION_ROWS if precision else _PROBE_ROWS)
    for test in tests:
        guards.losses[test.columns] = test.loss / (
            1 if test.loss >= IMPORTANT else len(test.columns)
        )
    passes = ~(held.familiarity < bars[0]) & ~guards.lacks_too_much(held.missing, precision)
    if precision:
        rule = precision_rule(held.confidence * passes, held.right, held.keys, precision)
    for group, rows, confidence, right, _ in tests if precision and rule.is_reachable else ():
        assert precision
        intact = held.right[rows][(held.confidence * passes)[rows] >= rule.threshold]
        is_title = schema.title in [schema.used[place].name for place in group]
        confidence = confidence * (passes[rows] | is_title)
        kept = right[confidence >= rule.threshold]
        # Models vary in how they treat a blank that they seldom met, so it gets a margin.
        wanted = precision + (1 - precision) * _MARGIN * usually_filled[group].any()
        # No test is needed if precision falls less than halfway from its usual level to the goal.
        harmless = max(wanted, (precision + intact.mean()) / 2) if len(intact) else np.inf
        if not len(kept) or kept.mean() < harmless:
            found = precision_rule(confidence, right, held.keys[rows], wanted)
            guards.thresholds[group] = found.threshold
    unmet = guards.unmet(held.missing | held.new, held.confidence).any(axis=0)
    accepted = passes & ~unmet & (held.confidence >= np.float64(rule.threshold))
    return replace(rule, coverage=float(accepted.mean())), guards

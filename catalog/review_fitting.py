"""Measuring the review rule and its safeguards on held-out products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.schema import Schema
from ..data.store import Block
from .calibration import ReviewRule, precision_rule
from .ensemble import Scorer
from .familiarity import FAMILIAR, familiarity
from .review import RARE_SHARE, Safeguards, new_values
from .scoring import Answers

_UNFAMILIAR_SHARE = 0.03  # of the catalog's own products, that the title alone sends to review
_USUALLY_FILLED = 0.9
_MARGIN = 0.2  # of the errors that a precision allows
_MOST_TESTS = 24  # a wider table has its columns blanked in this many groups
_PROBE_ROWS, _PRECISION_ROWS = 6000, 240_000  # over all the tests


@dataclass(frozen=True)
class HeldOut:
    """Rows, and a calibrated model that has never seen their families."""

    scorer: Scorer
    block: Block

    @cached_property
    def answers(self) -> Answers:
        return self.scorer.confident(self.block.records)


def _familiarity_bars(
    scores: NDArray[Any], is_sure: NDArray[np.bool_]
) -> tuple[float, float, float]:
    titled = np.sort(scores[~np.isnan(scores)])
    sure = np.sort(scores[is_sure & ~np.isnan(scores)])
    if not len(titled):
        return -np.inf, -np.inf, -np.inf
    flagged = min(int(_UNFAMILIAR_SHARE * len(scores)), len(sure) // 2)
    least, rare = sure[flagged] if len(sure) else np.inf, titled[int(RARE_SHARE * len(titled))]
    return min(float(least), FAMILIAR), float(rare), float(titled[len(titled) // 2])


class _Evidence:
    """The held-out rows of every fold, one after another."""

    def __init__(self, folds: Sequence[HeldOut], schema: Schema) -> None:
        self.folds, self.schema = folds, schema
        block = Block.join([fold.block for fold in folds])
        self.labels, self.keys, self.gaps = block.labels, block.keys, schema.gaps(block.records)
        classes, self.confidence = Answers.join([fold.answers for fold in folds])
        self.right = classes == self.labels
        each = [(f.block.records, f.answers.confidence, f.scorer.ensemble.features) for f in folds]
        self.familiarity = np.concatenate([familiarity(r, c, schema, f) for r, c, f in each])
        self.new = np.hstack([new_values(records, schema, f) for records, _, f in each])

    def without(self, columns: NDArray[np.bool_], most: int) -> tuple[NDArray[np.int64], Answers]:
        """Up to ``most`` of the rows, and the answers for them when these columns are blank."""
        step, start, rows, answers = len(self.labels) // most + 1, 0, [], []
        for fold in self.folds:
            some = np.arange(0, len(fold.block), step)
            records = self.schema.blanked(fold.block.records.take(some), columns)
            answers.append(fold.scorer.confident(records))
            rows.append(start + some)
            start += len(fold.block)
        return np.concatenate(rows), Answers.join(answers)


def fit_review(
    folds: Sequence[HeldOut], schema: Schema, precision: float | None
) -> tuple[ReviewRule, Safeguards]:
    held, rule, columns = _Evidence(folds, schema), ReviewRule(), len(schema.used)
    bars = _familiarity_bars(held.familiarity, held.confidence >= rule.threshold)
    usually_filled = held.gaps.mean(axis=1) <= 1 - _USUALLY_FILLED
    guards = Safeguards(bars, usually_filled, np.zeros(columns), np.zeros(columns))
    ordinary = np.flatnonzero(~schema.suspects)
    groups = np.array_split(ordinary, min(len(ordinary), _MOST_TESTS))
    most = _PRECISION_ROWS // len(groups) if precision else min(_PROBE_ROWS // len(groups), 1000)
    tests = []
    for group in groups:
        rows, blanked = held.without(np.isin(np.arange(columns), group), most)
        right = blanked.classes == held.labels[rows]
        guards.losses[group] = max(held.right[rows].mean() - right.mean(), 0)
        tests.append((group, rows, blanked.confidence, right))
    passes = ~(held.familiarity < bars[0]) & ~guards.lacks_too_much(held.gaps, precision)
    if precision:
        rule = precision_rule(held.confidence * passes, held.right, held.keys, precision)
    for group, rows, confidence, right in tests if precision and rule.is_reachable else ():
        assert precision
        intact = held.right[rows][(held.confidence * passes)[rows] >= rule.threshold]
        is_title = schema.title in [schema.used[place].name for place in group]
        confidence = confidence * (passes[rows] | is_title)
        kept = right[confidence >= rule.threshold]
        # Trials differ more in how they treat a blank that they seldom met, so that needs a margin.
        wanted = precision + (1 - precision) * _MARGIN * usually_filled[group].any()
        # A blank that uses up under half of the threshold's own margin needs no test.
        harmless = max(wanted, (precision + intact.mean()) / 2) if len(intact) else np.inf
        if not len(kept) or kept.mean() < harmless:
            found = precision_rule(confidence, right, held.keys[rows], wanted)
            guards.thresholds[group] = found.threshold
    unmet = guards.unmet(held.gaps | held.new, held.confidence).any(axis=0)
    accepted = passes & ~unmet & (held.confidence >= np.float64(rule.threshold))
    return replace(rule, coverage=float(accepted.mean())), guards

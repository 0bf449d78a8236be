"""Teaching a trained model new or corrected rows, without the rows it first learnt from."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.sparse_building import stack
from ..data import CatalogError
from ..data.census import Census
from ..data.chunked import Chunked
from ..data.features import Features, View
from ..data.labels import Classes
from ..data.progress import Progress
from ..data.selection import Choices
from ..data.splits import Part
from ..data.store import Block
from ..data.survey import time_column
from ..nets.embedding import MixedRows
from ..nets.mlp_weights import Weights
from .calibration import NEVER, ReviewRule
from .course import Course, Lesson
from .ensemble import Scorer
from .fitting import Fitted, Split, assess, train_together
from .member import Member
from .memory import Memory
from .preparing import Prepared
from .trained import TrainedModel
from .tuning import Candidate
from .workshop import Job, Workshop

_LEAST_NEW_SHARE = 0.1  # a handful of corrections is repeated up to this share of a lesson
_MOST_REPEATS = 20
_LEAST_TO_JUDGE = 250


def prepare_more(
    source: Chunked, target: str, earlier: TrainedModel, choices: Choices, progress: Progress
) -> Prepared:
    """Read new rows with the earlier model's columns."""
    if choices.ignore or choices.use or choices.types:
        raise CatalogError(
            "--from keeps the model's columns. Drop --ignore, --use and --type, or train afresh."
        )
    census, conventions = Census.take(source, target, progress), source.conventions()
    if not census.spellings:
        raise CatalogError(f'"{target}" has no labels.')
    names = list(census.sample.columns)
    old = earlier.survey
    key = old.key.within(names)
    survey = replace(
        old,
        target=target,
        classes=Classes.of(census.spellings, old.classes.names),
        schema=old.schema.named_as(census.sample),
        key=replace(key, identifier=choices.resolve("group", names) or key.identifier),
        time=time_column(census.sample, choices, conventions),
    )
    return Prepared.store(source, census, survey, conventions, progress)


class _Revision(Course):
    """New rows, mixed with remembered ones."""

    def __init__(self, part: Part, earlier: TrainedModel, memory: Memory, classes: int) -> None:
        old = earlier.ensemble.features
        super().__init__(part, old.extended(part.broad_sample.records), classes)
        self.inserted = old.token_counts[0], len(self.features.tokens) - len(old.tokens)
        self.earlier: Features = old
        self.memory = memory.with_tokens_inserted(*self.inserted)
        self.repeats = (
            min(math.ceil(_LEAST_NEW_SHARE * len(memory) / len(part.sample)), _MOST_REPEATS) or 1
        )

    @property
    def rows(self) -> int:
        return self.repeats * self.part.rows + len(self.memory) * self.blocks

    def class_sizes(self) -> NDArray[Any]:
        remembered = np.bincount(self.memory.labels, minlength=self.classes) * self.blocks
        return np.asarray(self.repeats * super().class_sizes() + remembered)

    def encode(self, block: Block, view: View) -> Lesson:
        (new, labels), old = (
            super().encode(block, view),
            self.memory.inputs(self.features, view),
        )
        rows = np.tile(np.arange(len(labels)), self.repeats)
        inputs = MixedRows(
            np.vstack([new.dense[rows], old.dense]), stack(new.sparse.take(rows), old.sparse)
        )
        return inputs, np.concatenate([labels[rows], self.memory.labels])

    def grown(self, member: Member) -> Member:
        """With room for the new tokens and the new classes."""
        weights, (old, new) = member.weights, map(member.recipe.view, (self.earlier, self.features))
        at = self.inserted[0] - old.first_token
        table = np.insert(member.table, [at] * (new.tokens - old.tokens), 0, axis=0)
        more = (0, self.classes - len(weights.intercepts[-1]))
        coefs = [*weights.coefs[:-1], np.pad(weights.coefs[-1], ((0, 0), more))]
        intercepts = [*weights.intercepts[:-1], np.pad(weights.intercepts[-1], more, "mean")]
        table = table if member.recipe.hidden else np.pad(table, ((0, 0), more))
        return Member(member.recipe, table, Weights(coefs, intercepts, []), member.vote)

    def jobs(self, name: str, members: tuple[Member, ...]) -> list[Job]:
        return [
            Job(
                f"{name}-{index}",
                self,
                replace(member.recipe, steps=member.recipe.steps // 2),
                member.vote,
                self.grown(member),
            )
            for index, member in enumerate(members)
        ]


def _can_judge(unseen: Part, earlier: TrainedModel, workshop: Workshop) -> bool:
    """Whether these rows are like the catalog, unlike a list of errors or one new class."""
    if unseen.rows < _LEAST_TO_JUDGE:
        return False
    block = unseen.collect(2000)
    right = Scorer(earlier.ensemble, workshop.device).answers(block.records) == block.labels
    return bool(right.mean() >= earlier.scorecard.accuracy / 3)


def _as_before(trained: Candidate, earlier: TrainedModel, precision: float | None) -> Fitted:
    remark = (
        "The new rows hold too few unseen products from across the catalog to test the model on. "
        "The scores, the calibration and the review threshold are the earlier model's."
    )
    rule = earlier.rule if precision == earlier.rule.precision else ReviewRule(NEVER, precision)
    ensemble = trained.ensemble.calibrated(1.0, earlier.ensemble.odds_power)
    return Fitted(ensemble, rule, earlier.scorecard, trained.losses, [remark])


def fit_further(
    prepared: Prepared, earlier: TrainedModel, precision: float | None, workshop: Workshop
) -> tuple[Fitted, Memory]:
    """The score, the calibration and the threshold come from products that the model never saw."""
    whole, survey, memory = prepared.whole, prepared.survey, earlier.memory
    # A new row replaces what was remembered of that product, which may be its wrong label.
    replaced = np.any(
        [np.isin(memory.keys, keys) for keys in whole.each(attrgetter("keys"))], axis=0
    )
    memory, unseen = memory.take(np.flatnonzero(~replaced)), whole.where(earlier.unseen)
    split, parts = None, {"final": whole}
    if _can_judge(unseen, earlier, workshop):
        split = Split.of(whole, survey, precision is not None, workshop, unseen)
        parts = {"trial": split.training} | ({} if split.threshold else parts)
    courses = [_Revision(part, earlier, memory, len(survey.classes)) for part in parts.values()]
    plans = [
        course.jobs(name, earlier.ensemble.members)
        for name, course in zip(parts, courses, strict=True)
    ]
    trained, last = train_together(plans, workshop), courses[-1]
    if split:
        fitted = assess(trained[0].ensemble, trained[-1], split, survey, precision, workshop)
    else:
        fitted = _as_before(trained[0], earlier, precision)
    return fitted, last.memory.joined(Memory.of(whole.broad_sample, last.features))

"""Teaching a trained model new or corrected rows, without the rows it first learnt from."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend.host.sparse_building import stack
from ...data.dataset.dataset import Dataset
from ...data.dataset.spec import DatasetSpec
from ...data.features.features import Features, View
from ...data.rows.store import Block
from ...data.rows.subsets import Subset
from ...nets.embedding import MixedRows
from ...nets.weights import Weights
from ..model.calibration import NEVER, ReviewRule
from ..model.ensemble import Ensemble, Scorer
from ..model.member import Member
from ..model.replay_buffer import ReplayBuffer
from ..model.trained import TrainedModel
from .fitting import Fitted, Split, assess, train_together
from .jobs import Job, JobRunner
from .training_set import EncodedBlock, TrainingSet
from .tuning import Candidate

_LEAST_NEW_SHARE = 0.1  # a handful of corrections is repeated up to this share of a lesson
_MOST_REPEATS = 20
_LEAST_TO_JUDGE = 200  # products
_MOST_SKEW = 0.1  # the share of the new rows that is in the wrong class for the catalog's mix


def catalog_sizes(
    dataset: Dataset, earlier: TrainedModel | None, is_broad: bool
) -> NDArray[np.int64]:
    """The rows of each class over every training. A narrow batch adds only its new classes."""
    sizes = dataset.survey.classes.sizes(dataset.census.spellings)
    if earlier:
        old = slice(len(earlier.class_sizes))
        sizes[old] = sizes[old] * is_broad + earlier.class_sizes
    return sizes


class _Revision(TrainingSet):
    """New rows, mixed with remembered ones."""

    def __init__(
        self, part: Subset, earlier: TrainedModel, memory: ReplayBuffer, survey: DatasetSpec
    ) -> None:
        old = earlier.ensemble.features
        super().__init__(part, old.extended(part.broad_sample.records), survey)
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

    def encode(self, block: Block, view: View) -> EncodedBlock:
        (new, labels, copies), old = (
            super().encode(block, view),
            self.memory.inputs(self.features, view),
        )
        rows, copied = (
            np.tile(np.arange(len(block)), self.repeats),
            np.arange(len(block), len(labels)),
        )
        before, after = (
            MixedRows(new.dense[some], new.sparse.take(some)) for some in (rows, copied)
        )
        inputs = MixedRows(
            np.vstack([before.dense, old.dense, after.dense]),
            stack(stack(before.sparse, old.sparse), after.sparse),
        )
        return EncodedBlock(
            inputs, np.concatenate([labels[rows], self.memory.labels, labels[copied]]), copies
        )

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


def _can_judge(unseen: Subset, dataset: Dataset, earlier: TrainedModel, runner: JobRunner) -> bool:
    """Whether these rows are like the catalog, unlike a few of its classes or a list of errors."""
    if unseen.products < _LEAST_TO_JUDGE:
        return False
    sizes, old = catalog_sizes(dataset, earlier, is_broad=True), slice(len(earlier.class_sizes))
    usual, found = sizes / sizes.sum(), unseen.class_sizes(len(sizes))
    # However large the batch, it is the earlier mix that the old classes must match.
    usual[old] = usual[old].sum() * earlier.class_sizes / earlier.class_sizes.sum()
    by_chance = np.minimum(np.sqrt(usual / unseen.products / (2 * np.pi)), usual).sum()
    if np.abs(found / found.sum() - usual).sum() / 2 > _MOST_SKEW + 1.25 * by_chance:
        return False
    block = dataset.survey.as_new(unseen.collect(2000))
    scorer = Scorer(earlier.ensemble, runner.device)
    classes, confidence = scorer.confident(block.records)
    return bool((classes == block.labels).mean() >= confidence.mean() / 2)


def _untested(trained: Candidate, earlier: TrainedModel, precision: float | None) -> Fitted:
    remark = (
        "The new rows hold too few unseen products from across the catalog to test the model on, "
        "and the earlier model's score no longer applies. "
    )
    if precision:
        remark += (
            f"Nor does its {100 * precision:g}% precision, so every product needs review. To show "
            "it again, add a broad sample of new products, or train afresh."
        )
    else:
        remark += "To score it, run evaluate on a broad sample of new products."
    rule = ReviewRule(NEVER, precision) if precision else ReviewRule()
    ensemble = trained.ensemble.calibrated(1.0, earlier.ensemble.odds_power)
    return Fitted(ensemble, rule, earlier.safeguards, None, trained.losses, [remark])


def _with_recipes_of(earlier: Ensemble, later: Ensemble) -> Ensemble:
    """An update takes fewer steps, which the next one must not inherit."""
    pairs = zip(earlier.members, later.members, strict=True)
    return replace(later, members=tuple(replace(new, recipe=old.recipe) for old, new in pairs))


def fit_further(
    dataset: Dataset, earlier: TrainedModel, precision: float | None, runner: JobRunner
) -> tuple[Fitted, ReplayBuffer]:
    """The score, the calibration and the threshold come from products that the model never saw."""
    whole, survey, memory = dataset.whole, dataset.survey, earlier.memory
    # A new row replaces what was remembered of that product, which may be its wrong label.
    replaced = np.any(
        [np.isin(memory.keys, some) for some in whole.each(attrgetter("signatures"))], axis=0
    )
    memory, unseen = memory.take(np.flatnonzero(~replaced)), whole.where(earlier.unseen)
    split, parts = None, {"final": whole}
    if _can_judge(unseen, dataset, earlier, runner):
        split = Split.of(whole, survey, precision is not None, runner, unseen)
        parts = split.parts() | parts
    courses = [_Revision(part, earlier, memory, survey) for part in parts.values()]
    plans = [
        training_set.jobs(name, earlier.ensemble.members)
        for name, training_set in zip(parts, courses, strict=True)
    ]
    trained, last = train_together(plans, runner), courses[-1]
    if split:
        fitted = assess(trained, split, survey, precision, runner)
    else:
        fitted = _untested(trained[0], earlier, precision)
    return (
        replace(fitted, ensemble=_with_recipes_of(earlier.ensemble, fitted.ensemble)),
        last.memory.joined(ReplayBuffer.of(whole.broad_sample, last.features, survey.schema)),
    )

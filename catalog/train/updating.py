"""Teaching a trained model new or corrected rows, without the rows it first learnt from."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ...data.arrays import Integers
from ...data.errors import CatalogError
from ...data.features.features import Features
from ...data.labels.target import Target
from ...data.rows.subsets import Subset
from ...data.values.names import name_key
from ..model.ensemble import Ensemble
from ..model.replay_buffer import ReplayBuffer
from ..model.review_rule import NEVER, ReviewRule
from ..model.trained import TrainedModel
from .holdout import Split, split_to_score
from .jobs import Job
from .run import Candidate, Run
from .scoring import Assessment
from .settings import TrainingSettings
from .training_set import ReplaySet

_LEAST_TO_SCORE = 200  # products
_MOST_SKEW = 0.1  # the share of the new rows that is in the wrong class for the catalog's mix


def check_update(earlier: TrainedModel, target: Target, settings: TrainingSettings) -> None:
    """Refuse whatever would change what the earlier model is."""
    kept = ("model", earlier.kind, settings.model), ("effort", earlier.effort, settings.effort)
    changes = (f"--{option} {own}, not {wanted}" for option, own, wanted in kept if wanted != own)
    if conflict := next(chain(changes, settings.columns.conflicts(earlier.spec.schema)), None):
        raise CatalogError(
            f"The earlier model was trained with {conflict}. --from keeps its settings, so drop "
            "that option, or train afresh."
        )
    if name_key(target.column) in (name_key(each.name) for each in earlier.spec.schema.columns):
        raise CatalogError(
            f'The earlier model predicts "{earlier.spec.target.column}", and "{target.column}" is '
            "another of its columns. Drop --target, or train afresh."
        )


class Update:
    """The steps of `train` that differ when it starts from an earlier model."""

    def __init__(self, run: Run, earlier: TrainedModel) -> None:
        self.run, self.earlier, self._features = run, earlier, earlier.ensemble.features
        self._buffer = earlier.replay_buffer.without(run.whole)

    def remembered(self, features: Features) -> ReplayBuffer:
        return self._buffer.renumbered(self._features, features)

    def class_sizes(self, is_broad: bool) -> Integers:
        """The rows of each class over every training. A narrow batch adds only its new classes."""
        sizes, old = self.run.dataset.census.class_sizes(), self.earlier.class_sizes
        sizes[: len(old)] = sizes[: len(old)] * is_broad + old
        return sizes

    def _are_typical(self, rows: Subset) -> bool:
        """Whether these rows are a broad sample, and not a few classes or a list of errors."""
        if rows.products < _LEAST_TO_SCORE:
            return False
        sizes, old = self.class_sizes(is_broad=True), self.earlier.class_sizes
        usual, found = sizes / sizes.sum(), rows.class_sizes(len(sizes))
        # However large the batch, it is the earlier mix that the old classes must match.
        usual[: len(old)] = usual[: len(old)].sum() * old / old.sum()
        by_chance = np.minimum(np.sqrt(usual / rows.products / (2 * np.pi)), usual).sum()
        if np.abs(found / found.sum() - usual).sum() / 2 > _MOST_SKEW + 1.25 * by_chance:
            return False
        block = self.run.held_out(rows, 2000)
        predicted, confidence = self.run.scorer(self.earlier.ensemble).answers(block.records)
        return bool((predicted == block.labels).mean() >= confidence.mean() / 2)

    def split(self, with_threshold: bool) -> Split:
        """Only products that the model never saw can test it. There may be no test."""
        unseen = self.run.whole.where(self.earlier.unseen)
        if self._are_typical(unseen):
            return split_to_score(self.run, with_threshold, unseen)
        return Split(self.run.whole, [])

    def _jobs(self, name: str, rows: Subset) -> list[Job]:
        features, jobs = self._features.extended(rows.broad_sample.records), []
        training_set = ReplaySet(rows, features, self.run.spec, self.remembered(features))
        for index, member in enumerate(self.earlier.ensemble.members):
            start = member.grown(self._features, features, training_set.n_classes)
            recipe = replace(member.recipe, steps=member.recipe.steps // 2)
            jobs.append(Job(f"{name}-{index}", training_set, recipe, member.vote, start))
        return jobs

    def fit(self, split: Split) -> list[Candidate]:
        return self.run.fit(split.subsets(always_refit=True), self._jobs)

    def untested(self, ensemble: Ensemble, precision: float | None) -> Assessment:
        remark = (
            "The new rows hold too few unseen products from across the catalog to test the model "
            "on, and the earlier model's score no longer applies. "
        )
        if precision:
            remark += (
                f"Nor does its {100 * precision:g}% precision, so every product needs review. To "
                "show it again, add a broad sample of new products, or train afresh."
            )
        else:
            remark += "To score it, run evaluate on a broad sample of new products."
        rule = ReviewRule(NEVER, precision) if precision else ReviewRule()
        ensemble = replace(ensemble, odds_power=self.earlier.ensemble.odds_power)
        return Assessment(ensemble, rule, self.earlier.safeguards, None, [remark])

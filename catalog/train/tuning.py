"""Choosing recipes from a search space, on rows that they were not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset.spec import DatasetSpec
from ...data.features.features import MOST_TOKENS, Features
from ...data.rows.store import LocalStore
from ...data.rows.subsets import Subset
from ..model.calibration import fit_votes
from ..model.ensemble import SCORES_AT_ONCE, Scores
from ..model.recipes import Recipe, SearchSpace, search_space
from .holdout import validation_split
from .jobs import Job, TrainedMember
from .run import Candidate, Run
from .training_set import TrainingSet

_LEAST_ROWS = 200  # with fewer, a choice would be luck
_MOST_ROWS = 60_000
_LEAST_GAIN = 0.015  # of the loss, for the next stage to be tried
_LEAST_VOTE = 0.12  # of all the votes, for a recipe to be kept
_TABLE_ENTRIES = 2**26


def _training_set(rows: Subset, recipes: list[Recipe], spec: DatasetSpec) -> TrainingSet:
    widest = max((*recipe.hidden, spec.target.n_classes)[0] for recipe in recipes)
    limit = min(MOST_TOKENS, _TABLE_ENTRIES // widest)
    detail = max(recipe.detail for recipe in recipes)
    return TrainingSet(rows, Features.fit(rows.broad_sample.records, detail, limit), spec)


@dataclass(frozen=True)
class Choice:
    run: Run
    recipes: list[tuple[Recipe, float]]  # with their votes
    tried: Candidate | None = None  # what tuning trained, if there was any

    def _jobs(self, name: str, rows: Subset) -> list[Job]:
        training_set = _training_set(rows, [recipe for recipe, _ in self.recipes], self.run.spec)
        return [
            Job(f"{name}-{index}-{copy}", training_set, recipe, vote / recipe.copies)
            for index, (recipe, vote) in enumerate(self.recipes)
            for copy in range(recipe.copies)
        ]

    def fit(self, subsets: dict[str, Subset]) -> list[Candidate]:
        return self.run.fit(subsets, self._jobs)


def choose_recipes(
    run: Run, model: str, rows: Subset, validation: Subset | None = None, name: str = "try"
) -> Choice:
    """Tune if there is a choice to make, and enough rows. Otherwise the first stage votes equally.

    Without ``validation`` rows, some of ``rows`` are held out.
    """
    space = search_space(model, run.effort, run.spec.schema)
    if sum(map(len, space)) > 1 and rows.rows >= _LEAST_ROWS:
        validation, rows = (validation, rows) if validation else validation_split(run, rows)
        if validation.rows and rows.rows:
            return _tune(run, name, space, rows, validation)
    return Choice(run, [(recipe, 1 / len(space[0])) for recipe in space[0]])


def _tune(run: Run, name: str, space: SearchSpace, rows: Subset, validation: Subset) -> Choice:
    """Train each stage in turn, and keep the recipes that earn a vote on ``validation``."""
    rows = Subset(LocalStore([rows.collect(_MOST_ROWS)]))
    training_set = _training_set(rows, [recipe for stage in space for recipe in stage], run.spec)
    held = run.held_out(validation, min(_MOST_ROWS, SCORES_AT_ONCE // training_set.n_classes))
    encoded = training_set.features.transform(held.records)
    results: list[TrainedMember] = []
    scores: list[Scores] = []
    least = np.inf
    for number, stage in enumerate(space):
        jobs = [
            Job(f"{name}-{number}-{index}", training_set, recipe)
            for index, recipe in enumerate(stage)
        ]
        trained = run.runner.train(jobs, f"Trying networks ({number + 1} of up to {len(space)})")
        scorer = run.scorer(Candidate.of(training_set.features, trained).ensemble)
        results += trained
        scores += scorer.each_member(encoded)
        stacked = np.stack(scores)
        votes, loss = fit_votes(stacked, held.labels)
        if loss > least * (1 - _LEAST_GAIN):
            break
        least = loss
    kept = np.flatnonzero(votes >= min(_LEAST_VOTE * votes.sum(), votes.max()))
    votes = np.maximum(fit_votes(stacked[kept], held.labels)[0], 1e-3)
    chosen = [
        TrainedMember(replace(results[index].member, vote=float(vote)), results[index].losses)
        for index, vote in zip(kept, votes, strict=True)
    ]
    recipes = [(result.member.recipe, result.member.vote) for result in chosen]
    return Choice(run, recipes, Candidate.of(training_set.features, chosen))

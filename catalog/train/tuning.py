"""Choosing recipes from a menu, on rows that they were not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset.spec import DatasetSpec
from ...data.features.features import MOST_TOKENS, Features
from ...data.rows.store import LocalStore
from ...data.rows.subsets import Subset
from ..model.calibration import fit_votes
from ..model.ensemble import Ensemble, Scorer, Scores
from ..model.recipes import Recipe, SearchSpace
from .jobs import Job, JobRunner, Trained
from .training_set import TrainingSet

SCORES_AT_ONCE = 2**22  # rows x classes
TUNING_SHARE = 0.12
_LEAST_ROWS = 200  # with fewer, a choice would be luck
_MOST_ROWS = 60_000
_LEAST_GAIN = 0.015  # of the loss, for the next stage to be tried
_LEAST_VOTE = 0.12  # of all the votes, for a recipe to be kept
_TABLE_ENTRIES = 2**26

Choice = list[tuple[Recipe, float]]  # with their votes


@dataclass(frozen=True)
class Candidate:
    """A trained ensemble, and the loss curve of its member with the largest vote."""

    ensemble: Ensemble
    losses: list[float]

    @classmethod
    def of(cls, features: Features, results: list[Trained]) -> "Candidate":
        leader = max(results, key=lambda result: result.member.vote)
        return cls(Ensemble(features, tuple(result.member for result in results)), leader.losses)


def training_set_for(part: Subset, recipes: list[Recipe], survey: DatasetSpec) -> TrainingSet:
    widest = max((*recipe.hidden, len(survey.classes))[0] for recipe in recipes)
    limit = min(MOST_TOKENS, _TABLE_ENTRIES // widest)
    detail = max(recipe.detail for recipe in recipes)
    return TrainingSet(part, Features.fit(part.broad_sample.records, detail, limit), survey)


def jobs_for(name: str, training_set: TrainingSet, choice: Choice) -> list[Job]:
    return [
        Job(f"{name}-{index}-{copy}", training_set, recipe, vote / recipe.copies)
        for index, (recipe, vote) in enumerate(choice)
        for copy in range(recipe.copies)
    ]


def needs_tuning(space: SearchSpace, part: Subset) -> bool:
    return sum(map(len, space)) > 1 and part.rows >= _LEAST_ROWS


def untuned(space: SearchSpace) -> Choice:
    return [(recipe, 1 / len(space[0])) for recipe in space[0]]


def tune(
    name: str,
    space: SearchSpace,
    training: Subset,
    judging: Subset,
    survey: DatasetSpec,
    runner: JobRunner,
) -> tuple[Choice, Candidate]:
    """Train each stage in turn, and keep the recipes that earn a vote on ``judging``."""
    training = Subset(LocalStore([training.collect(_MOST_ROWS)]))
    training_set = training_set_for(
        training, [recipe for stage in space for recipe in stage], survey
    )
    judged = survey.as_new(judging.collect(min(_MOST_ROWS, SCORES_AT_ONCE // training_set.classes)))
    encoded = training_set.features.transform(judged.records)
    results: list[Trained] = []
    scores: list[Scores] = []
    least = np.inf
    for number, stage in enumerate(space):
        jobs = [
            Job(f"{name}-{number}-{index}", training_set, recipe)
            for index, recipe in enumerate(stage)
        ]
        trained = runner.train(jobs, f"Trying networks ({number + 1} of up to {len(space)})")
        scorer = Scorer(Candidate.of(training_set.features, trained).ensemble, runner.device)
        results += trained
        scores += scorer.each_member(encoded)
        stacked = np.stack(scores)
        votes, loss = fit_votes(stacked, judged.labels)
        if loss > least * (1 - _LEAST_GAIN):
            break
        least = loss
    kept = np.flatnonzero(votes >= min(_LEAST_VOTE * votes.sum(), votes.max()))
    votes = np.maximum(fit_votes(stacked[kept], judged.labels)[0], 1e-3)
    chosen = [
        Trained(replace(results[index].member, vote=float(vote)), results[index].losses)
        for index, vote in zip(kept, votes, strict=True)
    ]
    choice = [(result.member.recipe, result.member.vote) for result in chosen]
    return choice, Candidate.of(training_set.features, chosen)

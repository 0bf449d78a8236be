"""Choosing recipes from a menu, on rows that they were not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.features import MOST_TOKENS, Features
from ..data.splits import Part
from ..data.store import LocalStore
from ..data.survey import Survey
from .calibration import fit_votes
from .course import Course
from .ensemble import Ensemble, Scorer, Scores
from .recipes import Menu, Recipe
from .workshop import Job, Trained, Workshop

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


def course_for(part: Part, recipes: list[Recipe], survey: Survey) -> Course:
    widest = max((*recipe.hidden, len(survey.classes))[0] for recipe in recipes)
    limit = min(MOST_TOKENS, _TABLE_ENTRIES // widest)
    detail = max(recipe.detail for recipe in recipes)
    return Course(part, Features.fit(part.broad_sample.records, detail, limit), survey)


def jobs_for(name: str, course: Course, choice: Choice) -> list[Job]:
    return [
        Job(f"{name}-{index}-{copy}", course, recipe, vote / recipe.copies)
        for index, (recipe, vote) in enumerate(choice)
        for copy in range(recipe.copies)
    ]


def needs_tuning(menu: Menu, part: Part) -> bool:
    return sum(map(len, menu)) > 1 and part.rows >= _LEAST_ROWS


def untuned(menu: Menu) -> Choice:
    return [(recipe, 1 / len(menu[0])) for recipe in menu[0]]


def tune(
    name: str, menu: Menu, training: Part, judging: Part, survey: Survey, workshop: Workshop
) -> tuple[Choice, Candidate]:
    """Train each stage in turn, and keep the recipes that earn a vote on ``judging``."""
    training = Part(LocalStore([training.collect(_MOST_ROWS)]))
    course = course_for(training, [recipe for stage in menu for recipe in stage], survey)
    judged = survey.as_new(judging.collect(min(_MOST_ROWS, SCORES_AT_ONCE // course.classes)))
    encoded = course.features.transform(judged.records)
    results: list[Trained] = []
    scores: list[Scores] = []
    least = np.inf
    for number, stage in enumerate(menu):
        jobs = [
            Job(f"{name}-{number}-{index}", course, recipe) for index, recipe in enumerate(stage)
        ]
        trained = workshop.train(jobs, f"Trying networks ({number + 1} of up to {len(menu)})")
        scorer = Scorer(Candidate.of(course.features, trained).ensemble, workshop.device)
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
    return choice, Candidate.of(course.features, chosen)

"""From stored rows to a calibrated ensemble and an honest score."""

from dataclasses import dataclass, field

import numpy as np

from ..backend.threads import in_parallel
from ..data import CatalogError
from ..data.splits import Part
from ..data.store import Block
from ..data.survey import Survey
from .calibration import DEFAULT_THRESHOLD, ReviewRule, fit_confidence, precision_rule
from .ensemble import Ensemble, Scorer
from .recipes import Menu
from .scoring import Answers, Scorecard, Tally
from .tuning import (
    SCORES_AT_ONCE,
    TUNING_SHARE,
    Candidate,
    Choice,
    course_for,
    jobs_for,
    needs_tuning,
    tune,
    untuned,
)
from .workshop import Job, Workshop

MOST_HELD_OUT = 30_000
_WORTH_A_REFIT = 0.05  # the share of rows held out


@dataclass(frozen=True)
class Split:
    whole: Part
    training: Part
    scoring: Part
    threshold: Part | None  # used for nothing else

    @classmethod
    def of(
        cls,
        whole: Part,
        survey: Survey,
        with_threshold: bool,
        workshop: Workshop,
        eligible: Part | None = None,
    ) -> "Split":
        """Rows are held out from among the ``eligible`` ones, or from all."""
        eligible = eligible or whole
        share = min(float(np.clip(2000 / eligible.rows, 0.1, 0.2)), MOST_HELD_OUT / eligible.rows)
        seed = None if survey.time else workshop.seed_for("held out")
        held = eligible.split(min(share * 2.2, 0.35) if with_threshold else share, seed)[0]
        training = whole.without(held)
        if not (held.rows and training.rows):
            alike = f'the same "{survey.time.name}"' if survey.time else survey.key
            raise CatalogError(f"Every row has {alike}, so none can be held out for scoring.")
        if not with_threshold:
            return cls(whole, training, held, None)
        threshold, scoring = held.split(0.6, workshop.seed_for("threshold"))
        return cls(whole, training, scoring, threshold)

    @property
    def wants_refit(self) -> bool:
        """A threshold holds only for the very model that it was measured on."""
        return self.threshold is None and self.scoring.rows >= _WORTH_A_REFIT * self.whole.rows


@dataclass(frozen=True)
class Fitted:
    ensemble: Ensemble
    rule: ReviewRule
    scorecard: Scorecard
    losses: list[float]
    remarks: list[str] = field(default_factory=list)


def answers_for(scorer: Scorer, block: Block) -> Answers:
    return Answers.join(scorer.map(block.records, lambda _, e: Answers.of(scorer.probabilities(e))))


def calibration_on(
    rows: Part | Block, ensemble: Ensemble, workshop: Workshop
) -> tuple[float, float]:
    """The arguments of `Ensemble.calibrated`, fitted on rows that it was not trained on."""
    most = SCORES_AT_ONCE // ensemble.classes
    block = rows.thinned(most) if isinstance(rows, Block) else rows.collect(most)
    return fit_confidence(Scorer(ensemble, workshop.device).all_scores(block.records), block.labels)


def assess(
    trial: Ensemble,
    final: Candidate,
    split: Split,
    survey: Survey,
    precision: float | None,
    workshop: Workshop,
) -> Fitted:
    """Score and calibrate with ``trial``, which has never seen the held-out rows."""
    block = split.scoring.collect(2 * MOST_HELD_OUT)
    calibration = calibration_on(block.thinned(MOST_HELD_OUT), trial, workshop)
    scorer = Scorer(trial.calibrated(*calibration), workshop.device)
    answers, tally = answers_for(scorer, block), Tally(survey.classes.names)
    tally.add(block.labels, answers, survey.describer(block.records, block.places))
    rule = ReviewRule(coverage=float((answers.confidence >= DEFAULT_THRESHOLD).mean()))
    if precision is not None and split.threshold is not None:
        block = split.threshold.collect(2 * MOST_HELD_OUT)
        answers = answers_for(scorer, block)
        rule = precision_rule(
            answers.confidence, answers.classes == block.labels, block.keys, precision
        )
    return Fitted(final.ensemble.calibrated(*calibration), rule, tally.scorecard(), final.losses)


def train_together(plans: list[list[Job]], workshop: Workshop) -> list[Candidate]:
    results = iter(workshop.train([job for jobs in plans for job in jobs]))
    return [Candidate.of(jobs[0].course.features, [next(results) for _ in jobs]) for jobs in plans]


def train_on(
    parts: dict[str, Part], choice: Choice, classes: int, workshop: Workshop
) -> list[Candidate]:
    def plan(name: str) -> list[Job]:
        return jobs_for(
            name, course_for(parts[name], [recipe for recipe, _ in choice], classes), choice
        )

    return train_together(in_parallel(plan, list(parts), workshop.device.threads), workshop)


def fit_afresh(
    whole: Part, survey: Survey, menu: Menu, precision: float | None, workshop: Workshop
) -> Fitted:
    """A trial model is scored on rows that it never saw; the final one then learns from all."""
    split, classes = Split.of(whole, survey, precision is not None, workshop), len(survey.classes)
    choice, trial = untuned(menu), None
    if needs_tuning(menu, split.training):
        judging, training = split.training.split(TUNING_SHARE, workshop.seed_for("tuning"))
        if judging.rows:
            choice, tried = tune("try", menu, training, judging, classes, workshop)
            # What tuning trained can serve as the trial, unless it saw only a sample.
            is_cheaper = len(choice) > 1 and not survey.schema.of_kind(
                "text"
            )  # else a core is free
            trial = tried if split.wants_refit and whole.rows < 70_000 and is_cheaper else None
    parts = {} if trial else {"trial": split.training}
    parts |= {"final": whole} if split.wants_refit else {}
    trained = train_on(parts, choice, classes, workshop)
    return assess((trial or trained[0]).ensemble, trained[-1], split, survey, precision, workshop)

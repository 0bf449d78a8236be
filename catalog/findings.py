"""The findings of training one model, or of scoring one."""

from .calibration import ReviewRule
from .evaluating import Evaluation
from .insights import decision_regions
from .labeller import Labeller
from .profile import Profile
from .results import Findings, ModelResult
from .scoring import Scorecard
from .training import Training


def review_sentence(rule: ReviewRule) -> str:
    if rule.precision is None:
        return (
            f"It labels {rule.coverage:.0%} of products alone; those below a confidence of "
            f"{rule.threshold:g} need review."
        )
    if not rule.is_reachable:
        return (
            f"No threshold can be shown to give {100 * rule.precision:g}% precision, so every "
            "product needs review. Lower --precision, or train on more rows."
        )
    return (
        f"For {100 * rule.precision:g}% precision, with 95% confidence, it labels "
        f"{rule.coverage:.0%} of products alone; those below a confidence of {rule.threshold:.3f} "
        "need review."
    )


def _against_guessing(card: Scorecard) -> list[str]:
    commonest = max(card.per_class, key=lambda score: score.rows)
    share = commonest.rows / card.rows
    warning = (
        f'Always answering "{commonest.name}" would score {share:.1%}, so it has learnt little.'
    )
    return [warning] if share < 1 and card.accuracy < share + 0.1 * (1 - share) else []


def _by_level(card: Scorecard) -> list[str]:
    levels = ", ".join(
        f"level {depth}: {share:.1%}" for depth, share in enumerate(card.level_accuracies, 1)
    )
    return [f"Accuracy down the taxonomy is {levels}."] if levels else []


def _result(
    labeller: Labeller, card: Scorecard, seconds: float | None, losses: list[float]
) -> ModelResult:
    ensemble = labeller.model.ensemble
    return ModelResult(ensemble.members[0].recipe.model, card, seconds, ensemble.size_bytes, losses)


def training_findings(training: Training, labeller: Labeller, with_regions: bool) -> Findings:
    card, prepared = training.scorecard, training.prepared
    result = _result(labeller, card, training.seconds, training.losses)
    scorers, schema = {result.name: labeller.scorer}, prepared.survey.schema
    return Findings(
        headline=f"The model labels {card.accuracy:.1%} of held-out products correctly.",
        explanation=[
            *_against_guessing(card),
            review_sentence(training.model.rule),
            *_by_level(card),
        ],
        models={result.name: result},
        featured=[result.name],
        method=f"Scored on {card.rows:,} held-out rows. {prepared.survey.split_rule}",
        profile=prepared.profile,
        regions=decision_regions(scorers, schema, prepared.whole.sample) if with_regions else None,
    )


def evaluation_findings(
    evaluation: Evaluation, labeller: Labeller, profile: Profile | None
) -> Findings:
    card, result = evaluation.scorecard, _result(labeller, evaluation.scorecard, None, [])
    alone = "Every product needs review."
    if evaluation.precision is not None:
        alone = (
            f"It labels {evaluation.coverage:.1%} of them alone, and {evaluation.precision:.1%} of "
            "those are right."
        )
    scorers = {result.name: labeller.scorer}
    return Findings(
        headline=f"The model labels {card.accuracy:.1%} of {card.rows:,} products correctly.",
        explanation=[*_against_guessing(card), alone, *_by_level(card)],
        models={result.name: result},
        featured=[result.name],
        method="Scored on every labelled row of the file.",
        profile=profile,
        regions=decision_regions(scorers, labeller.schema, evaluation.examples)
        if profile
        else None,
    )

"""The findings of training one model, or of scoring one."""

from itertools import compress
from typing import Any

from ...data.columns.schema import Schema
from ...data.dataset.profile import Profile
from ...data.rows.block import Block
from ...data.values.names import quoted
from ..model.review_rule import IMPORTANT, ReviewRule
from ..model.scorecard import Scorecard
from ..model.trained import TrainedModel
from ..predict.evaluating import Evaluation
from ..predict.labeller import Labeller
from ..train.training import Training
from .insights import decision_regions
from .results import Findings, ModelResult


def review_sentence(rule: ReviewRule, card: Scorecard) -> str:
    if rule.precision is not None and not rule.is_reachable:
        return (
            f"No threshold can be shown to give {100 * rule.precision:g}% precision, so every "
            "product needs review. Lower --precision, or train on more products."
        )
    rest = (
        "A product needs review if it is unfamiliar, or its confidence is below "
        f"{rule.threshold:.3g}."
    )
    if not card.is_telling:
        return rest
    alone = f"About {rule.coverage:.0%} of products need no review"
    if rule.precision is None:
        return f"{alone}. {rest}"
    return f"{alone}, and at least {100 * rule.precision:g}% of those should be right. {rest}"


def _headline(card: Scorecard, products: str) -> str:
    low, high = card.interval
    span = f"{low:.1%} to {high:.1%}"
    if not card.is_telling:
        return f"There are too few products to score the model: it may label {span} correctly."
    return f"The model labels {card.accuracy:.1%} of {products} correctly (95% interval: {span})."


def _counted(card: Scorecard) -> str:
    return f"{card.products:,} products" + f" in {card.rows:,} rows" * (card.rows > card.products)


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
    return [f"Accuracy down the taxonomy is {levels}."] if levels and card.is_telling else []


def _on_suspects(accuracy: float | None, schema: Schema, card: Scorecard) -> list[str]:
    if accuracy is None or not card.is_telling:
        return []
    names = quoted([column.name for column in schema.used if column.is_suspect])
    return [f"That is without {names}, which new products may lack. With it, {accuracy:.1%}."]


def _on_important(model: TrainedModel, card: Scorecard) -> list[str]:
    schema, guards = model.spec.schema, model.safeguards
    if not (guards and schema.title and card.is_telling):
        return []
    is_needed = guards.usually_filled & (guards.losses >= IMPORTANT)
    names = [c.name for c in compress(schema.used, is_needed) if c.name != schema.title]
    warning = (
        f"Accuracy depends on {quoted(names)}, so a product with a blank there needs review. If "
        "new products will lack a column, train with --ignore."
    )
    return [warning] if names else []


def _scored(
    labeller: Labeller, result: ModelResult, plotted: Block | None, **findings: Any
) -> Findings:
    scorers = {result.name: labeller.scorer}
    regions = None if plotted is None else decision_regions(scorers, labeller.schema, plotted)
    return Findings(
        models={result.name: result}, featured=[result.name], regions=regions, **findings
    )


def training_findings(training: Training, labeller: Labeller, with_regions: bool) -> Findings:
    card, dataset, model = training.assessment.scorecard, training.dataset, training.model
    if card is None:
        headline = "The model has learnt the new rows, and has no score."
        return Findings(headline=headline, explanation=[], profile=dataset.profile)
    return _scored(
        labeller,
        ModelResult(model.kind, card, training.seconds, model.ensemble.size_bytes, training.losses),
        dataset.whole.sample if with_regions else None,
        headline=_headline(card, "held-out products"),
        explanation=[
            *_on_suspects(training.assessment.accuracy_with_suspects, labeller.schema, card),
            *_on_important(model, card),
            *_against_guessing(card),
            review_sentence(model.rule, card),
            *_by_level(card),
        ],
        method=f"Scored on {_counted(card)}, held out from training. {dataset.spec.split_rule}",
        profile=dataset.profile,
    )


def evaluation_findings(
    evaluation: Evaluation, labeller: Labeller, profile: Profile | None
) -> Findings:
    card, model = evaluation.scorecard, labeller.model
    seen = f"rows with {model.spec.key}" if str(model.spec.key) else "them"
    set_aside = (
        f"{evaluation.seen:,} row(s) are set aside, since the model was trained on {seen}. "
        "To score them too, add --include-seen."
    )
    if card is None:
        headline = "There are no new products to score the model on."
        return Findings(headline=headline, explanation=[set_aside], profile=profile)
    alone = ["Every product needs review."]
    if (right := evaluation.precision) is not None:
        share = f"{evaluation.coverage:.1%} of them need no review"
        alone = [f"{share}, and {right:.1%} of those are right."] * card.is_telling
    return _scored(
        labeller,
        ModelResult(model.kind, card, None, model.ensemble.size_bytes),
        evaluation.examples if profile else None,
        headline=_headline(card, "these products"),
        explanation=[
            *_on_suspects(evaluation.accuracy_with_suspects, labeller.schema, card),
            *_against_guessing(card),
            *alone,
            *_by_level(card),
        ],
        method=f"Scored on {_counted(card)}." + f" {set_aside}" * bool(evaluation.seen),
        profile=profile,
    )

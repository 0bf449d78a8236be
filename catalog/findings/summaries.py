"""The findings of training one model, or of scoring one."""

from itertools import compress

from ...data.columns.schema import Schema
from ...data.dataset.profile import Profile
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
    alone = f"labels about {rule.coverage:.0%} of products alone. {rest}"
    if rule.precision is None:
        return f"It {alone}"
    return f"For {100 * rule.precision:g}% precision, with 95% confidence, it {alone}"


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


def _models(
    labeller: Labeller, card: Scorecard, seconds: float | None, losses: list[float]
) -> dict[str, ModelResult]:
    model = labeller.model
    return {model.kind: ModelResult(model.kind, card, seconds, model.ensemble.size_bytes, losses)}


def _unscored(headline: str, explanation: list[str], profile: Profile | None) -> Findings:
    return Findings(
        headline=headline,
        explanation=explanation,
        models={},
        featured=[],
        method="",
        profile=profile,
    )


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
        f"The score counts on {quoted(names)}, and a product with a blank there needs review. If "
        "new products will lack a column, train with --ignore."
    )
    return [warning] if names else []


def training_findings(training: Training, labeller: Labeller, with_regions: bool) -> Findings:
    card, dataset, rule = training.assessment.scorecard, training.dataset, training.model.rule
    if card is None:
        return _unscored(
            "The model has learnt the new rows, and has no score.", [], dataset.profile
        )
    models = _models(labeller, card, training.seconds, training.losses)
    scorers, schema = dict.fromkeys(models, labeller.scorer), dataset.spec.schema
    return Findings(
        headline=_headline(card, "held-out products"),
        explanation=[
            *_on_suspects(training.assessment.accuracy_with_suspects, schema, card),
            *_on_important(training.model, card),
            *_against_guessing(card),
            review_sentence(rule, card),
            *_by_level(card),
        ],
        models=models,
        featured=list(models),
        method=f"Scored on {_counted(card)}, held out from training. {dataset.spec.split_rule}",
        profile=dataset.profile,
        regions=decision_regions(scorers, schema, dataset.whole.sample) if with_regions else None,
    )


def evaluation_findings(
    evaluation: Evaluation, labeller: Labeller, profile: Profile | None
) -> Findings:
    card = evaluation.scorecard
    set_aside = (
        f"{evaluation.seen:,} row(s) are set aside, since the model was trained on "
        f"{f'rows with {key}' if (key := str(labeller.model.spec.key)) else 'them'}. "
        "To score them too, add --include-seen."
    )
    if card is None:
        return _unscored("There are no new products to score the model on.", [set_aside], profile)
    alone = ["Every product needs review."]
    if evaluation.precision is not None:
        alone = [
            f"It labels {evaluation.coverage:.1%} of them alone, and {evaluation.precision:.1%} of "
            "those are right."
        ] * card.is_telling
    models = _models(labeller, card, None, [])
    scorers = dict.fromkeys(models, labeller.scorer)
    return Findings(
        headline=_headline(card, "these products"),
        explanation=[
            *_on_suspects(evaluation.accuracy_with_suspects, labeller.schema, card),
            *_against_guessing(card),
            *alone,
            *_by_level(card),
        ],
        models=models,
        featured=list(models),
        method=f"Scored on {_counted(card)}." + f" {set_aside}" * bool(evaluation.seen),
        profile=profile,
        regions=decision_regions(scorers, labeller.schema, evaluation.examples)
        if profile
        else None,
    )

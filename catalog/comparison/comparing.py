"""The perceptron, logistic regression and the network, on the same columns and splits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data import CatalogError
from ...data.columns.options import ColumnOptions
from ...data.files.source import Source, TableSource
from ...data.labels.target import Target
from ...data.progress import Progress, unwatched
from ...data.values.names import find_column
from ...nets import DivergenceError
from ..findings.insights import confusions_changed, decision_regions, importances
from ..findings.results import Findings, ModelResult
from ..frames import labelled_table, named_table
from ..train.run import Run
from ..train.settings import Settings
from .cross_validation import CrossValidation, Outcome
from .verdict import HEADLINES, Gain, decide

LINEAR = ("logistic", "logistic_binned", "perceptron")
_FAR_BEHIND = 0.05


@dataclass(frozen=True, kw_only=True)
class Comparison(Findings):
    verdict: str  # "needed", "not_needed" or "inconclusive"
    best_linear: str
    gain: Gain | None  # the network's, over the best linear model
    rows_needed: int | None
    network_failed: bool


def _outcomes(folds: CrossValidation, trees: bool) -> dict[str, Outcome]:
    """The network is left out if it diverges."""
    schema = folds.run.spec.schema
    if trees and len(schema.texts) == len(schema.used):
        raise CatalogError(
            "--trees needs a column of numbers or categories, and there is only text."
        )
    linear = ["perceptron", "logistic", *["logistic_binned"] * bool(schema.owners("numbers"))]
    outcomes = {"majority": folds.majority()} | {model: folds.network(model) for model in linear}
    with suppress(DivergenceError):
        outcomes["mlp"] = folds.network("mlp")
    return outcomes | {"trees": folds.trees()} if trees else outcomes


def _failure(models: dict[str, ModelResult], best: str, gain: Gain | None) -> str | None:
    if gain is None:
        return "Its loss diverged."
    behind = models[best].accuracy - models["mlp"].accuracy
    has_one_answer = len(np.unique(models["mlp"].scorecard.confusion[:, 1])) == 1
    # Where the columns say nothing, one answer for everything is the right model.
    if has_one_answer and behind > 0.005:
        return "It gave every product the same answer."
    # A network can do whatever a linear model does, so this much worse is a fault of training.
    if behind > _FAR_BEHIND and gain.p_value < 0.05:
        return f"It ended {100 * behind:.1f} points behind a linear model."
    return None


def compare_source(
    source: Source,
    target: Target,
    settings: Settings,
    margin: float,
    trees: bool,
    progress: Progress = unwatched,
) -> Comparison:
    """``margin`` is in points of accuracy."""
    if not 0 <= margin <= 100:
        raise CatalogError(f"The margin is in points of accuracy, from 0 to 100, not {margin:g}.")
    run = Run.start(source, target, settings, progress)
    dataset, schema, folds = run.dataset, run.spec.schema, CrossValidation(run)
    outcomes = _outcomes(folds, trees)
    models = {name: folds.result(name, outcome) for name, outcome in outcomes.items()}
    best = max((name for name in LINEAR if name in models), key=lambda name: models[name].accuracy)
    gain = folds.gain(outcomes["mlp"], outcomes[best]) if "mlp" in outcomes else None
    shared: dict[str, Any] = {
        "models": models,
        "method": f"Scored by {folds.split}. {dataset.spec.split_rule}",
        "profile": dataset.profile,
        "best_linear": best,
        "gain": gain,
    }
    if (failure := _failure(models, best, gain)) or gain is None:
        explanation = [f"{failure} Try another --seed, or --effort best."]
        return Comparison(
            headline=HEADLINES["failed"], explanation=explanation, featured=[best],
            verdict="inconclusive", rows_needed=None, network_failed=True, **shared,
        )  # fmt: skip
    verdict, reason, rows_needed = decide(
        gain, margin / 100, dataset.profile.labelled_rows, _RIVALS[best]
    )
    explanation = [reason]
    if "logistic_binned" in outcomes:
        from_bins = folds.gain(outcomes["logistic_binned"], outcomes["logistic"])
        explanation += _on_bins(from_bins, models, verdict)
    if models[best].accuracy <= models["majority"].accuracy + 0.005 and not gain.is_significant:
        explanation.append(
            "No model does much better than always naming the commonest class: these columns say "
            "little about the label."
        )
    scorers = {
        name: run.scorer(first)
        for name in dict.fromkeys(("logistic", best, "mlp"))
        if (first := outcomes[name].first)
    }
    return Comparison(
        headline=HEADLINES[verdict],
        explanation=explanation,
        featured=[best, "mlp"],
        verdict=verdict,
        rows_needed=rows_needed,
        network_failed=False,
        confusions=confusions_changed(models[best].scorecard, models["mlp"].scorecard),
        importances=importances(scorers["mlp"], scorers[best], schema, folds.held[0]),
        regions=decision_regions(scorers, schema, folds.held[0]),
        **shared,
    )


_RIVALS = {
    "logistic": "logistic regression",
    "logistic_binned": "logistic regression on binned numbers",
    "perceptron": "the perceptron",
}


def _on_bins(from_bins: Gain, models: dict[str, ModelResult], verdict: str) -> list[str]:
    if not from_bins.is_significant:
        return []
    plain, binned, network = (
        models[name].accuracy for name in ("logistic", "logistic_binned", "mlp")
    )
    change = f"Binning the numbers takes logistic regression from {plain:.1%} to {binned:.1%}"
    if verdict != "needed" and binned - plain >= 0.7 * (network - plain):
        return [
            f"{change}: bins alone close the gap. To use them, train with --model logistic_binned."
        ]
    return [f"{change}, which closes only part of the gap."]


def compare(
    X: Any,
    y: Any = None,
    *,
    target: str = "category",
    margin: float = 1.0,
    trees: bool = False,
    effort: str = "balanced",
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    types: Mapping[str, str] | None = None,
    group: str | None = None,
    time: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    backend: str = "cpu",
    random_state: int = 0,
) -> Comparison:
    """Find out whether a neural network beats the linear models on a catalog.

    Pass the labels as ``y``, or name their column in ``X`` as ``target``. ``margin`` is the
    gain, in points of accuracy, below which a network is not worth having. ``trees`` adds
    gradient boosting. The other arguments are those of `CatalogClassifier`.
    """
    table = named_table(X)
    if y is None or isinstance(y, str):
        found = Target(find_column(list(table.columns), y or target, "target="))
    else:
        table, found = labelled_table(table, y)
    columns = ColumnOptions(ignore, use, types, group, time)
    settings = Settings(effort, columns, backend, random_state)
    return compare_source(TableSource(table, decimal, date_order), found, settings, margin, trees)

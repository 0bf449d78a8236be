"""The perceptron, logistic regression and the network, on the same columns and splits."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...backend import select_device
from ...data import CatalogError
from ...data.dataset.dataset import Dataset
from ...data.dataset.selection import ColumnOptions
from ...data.files.source import Source, TableSource
from ...data.rows.store import Block
from ...data.values.names import find_column
from ...nets import DivergenceError
from ..findings.insights import confusions_changed, decision_regions, importances
from ..findings.results import TITLES, Findings, ModelResult
from ..frames import labelled_table, named_table
from ..model.ensemble import Scorer
from ..model.scorecard import Answers, Tally
from ..train.fitting import MOST_HELD_OUT
from ..train.jobs import JobRunner
from ..train.settings import Settings
from .cross_validation import Design, Trial, try_network, try_trees
from .verdict import HEADLINES, Gain, decide, gain_on_one_split, gain_over_folds

LINEAR = ("logistic", "logistic_binned", "perceptron")
_FAR_BEHIND = 0.05


@dataclass(frozen=True, kw_only=True)
class Comparison(Findings):
    verdict: str  # "needed", "not_needed" or "inconclusive"
    best_linear: str
    gain: Gain | None  # the network's, over the best linear model
    rows_needed: int | None
    network_failed: bool


def _majority(design: Design, held: list[Block]) -> Trial:
    answers = []
    for training, block in zip(design.trainings, held, strict=True):
        shares = np.bincount(training.sample.labels) / len(training.sample)
        answers.append(
            Answers(
                np.full(len(block), shares.argmax()), np.full(len(block), shares.max(), np.float32)
            )
        )
    return Trial(answers, 0.0, 0)


def _run_trials(
    dataset: Dataset,
    design: Design,
    held: list[Block],
    effort: str,
    trees: bool,
    runner: JobRunner,
) -> dict[str, Trial]:
    schema = dataset.survey.schema
    names = [
        "perceptron",
        "logistic",
        *["logistic_binned"] * bool(schema.number_owners()),
        "mlp",
    ]
    if trees and len(schema.of_kind("text")) == len(schema.used):
        raise CatalogError(
            "--trees needs a column of numbers or categories, and there is only text."
        )
    trials = {"majority": _majority(design, held)}

    def counter(name: str, steps: int) -> Callable[[], None]:
        done = itertools.count(1)
        runner.progress(TITLES[name], 0)
        return lambda: runner.progress(TITLES[name], next(done) / steps)

    for name in names:
        try:
            trials[name] = try_network(
                name,
                effort,
                dataset,
                design,
                held,
                runner.quietly(),
                counter(name, len(held) + 1),
            )
        except DivergenceError:
            if name != "mlp":
                raise
    if trees:
        trials["trees"] = try_trees(
            dataset.survey, design, held, runner.seed_for("trees"), counter("trees", len(held))
        )
    return trials


def _result(
    name: str, trial: Trial, dataset: Dataset, design: Design, held: list[Block]
) -> ModelResult:
    tally = Tally(dataset.survey.classes.names)
    for block, answers in zip(held, trial.answers, strict=True):
        describe = dataset.survey.describer(block.records, block.places)
        tally.add(block.labels, answers, describe, block.keys)
    card = tally.scorecard(design.repeats)
    if name == "majority" and card.roc_auc is not None:
        card = replace(card, roc_auc=0.5)  # in each fold it gives every row the same odds
    return ModelResult(name, card, trial.seconds, trial.size_bytes, trial.losses)


def _gain(better: Trial, worse: Trial, design: Design, held: list[Block]) -> Gain:
    differences = [
        (ours.classes == block.labels).astype(np.int64) - (theirs.classes == block.labels)
        for ours, theirs, block in zip(better.answers, worse.answers, held, strict=True)
    ]
    if len(held) == 1:
        return gain_on_one_split(differences[0], held[0].keys)
    return gain_over_folds(
        differences, sum(map(len, held)) / sum(part.rows for part in design.trainings)
    )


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
    source: Source, target: str, settings: Settings, margin: float, trees: bool, runner: JobRunner
) -> Comparison:
    """``margin`` is in points of accuracy."""
    if not 0 <= margin <= 100:
        raise CatalogError(f"The margin is in points of accuracy, from 0 to 100, not {margin:g}.")
    dataset = Dataset.read(source, target, settings.choices, runner.progress)
    design, schema = Design.of(dataset, runner), dataset.survey.schema
    held = [dataset.survey.as_new(test.collect(2 * MOST_HELD_OUT)) for test in design.tests]
    trials = _run_trials(dataset, design, held, settings.effort, trees, runner)
    models = {name: _result(name, trial, dataset, design, held) for name, trial in trials.items()}
    best = max((name for name in LINEAR if name in models), key=lambda name: models[name].accuracy)
    gain = _gain(trials["mlp"], trials[best], design, held) if "mlp" in trials else None
    shared: dict[str, Any] = {
        "models": models,
        "method": f"Scored by {design.description}. {dataset.survey.split_rule}",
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
    if "logistic_binned" in trials:
        from_bins = _gain(trials["logistic_binned"], trials["logistic"], design, held)
        explanation += _on_bins(from_bins, models, verdict)
    if models[best].accuracy <= models["majority"].accuracy + 0.005 and not gain.is_significant:
        explanation.append(
            "No model does much better than always naming the commonest class: these columns say "
            "little about the label."
        )
    scorers = {
        name: Scorer(first, runner.device)
        for name in dict.fromkeys(("logistic", best, "mlp"))
        if (first := trials[name].first)
    }
    return Comparison(
        headline=HEADLINES[verdict],
        explanation=explanation,
        featured=[best, "mlp"],
        verdict=verdict,
        rows_needed=rows_needed,
        network_failed=False,
        confusions=confusions_changed(models[best].scorecard, models["mlp"].scorecard),
        importances=importances(scorers["mlp"], scorers[best], schema, held[0]),
        regions=decision_regions(scorers, schema, held[0]),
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
    backend: str = "cpu",
    random_state: int = 0,
) -> Comparison:
    """Find out whether a neural network beats the linear models on a catalog.

    Pass the labels as ``y``, or name their column in ``X`` as ``target``. ``margin`` is the
    gain, in points of accuracy, below which a network is not worth having. ``trees`` adds
    gradient boosting. The other arguments are those of `CatalogClassifier`.
    """
    table: pd.DataFrame = named_table(X)
    if y is None or isinstance(y, str):
        target = find_column(list(table.columns), y or target, "target=")
    else:
        table, target = labelled_table(table, y)
    settings = Settings(
        "mlp",
        effort,
        None,
        ColumnOptions.of(ignore, use, types, group, time),
        backend,
        random_state,
    )
    runner = JobRunner(select_device(backend), random_state)
    return compare_source(TableSource(table), target, settings, margin, trees, runner)

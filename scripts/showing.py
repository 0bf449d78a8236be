"""Findings, for a person or as JSON."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..catalog import Comparison
from ..catalog.findings import tables
from ..catalog.findings.results import Findings, ModelResult
from ..data.dataset.profile import Profile, Scatter
from .terminal import remark, say, show

if TYPE_CHECKING:
    from ..catalog.experiments.demos import Demo
    from ..catalog.train.training import Training


def model_json(model: ModelResult | None) -> dict[str, Any]:
    """Every value is null where there is no score."""
    scores = "accuracy", "macro_f1", "interval", "roc_auc", "calibration_error", "level_accuracies"
    return {name: model and getattr(model.scorecard, name) for name in scores} | {
        name: model and getattr(model, name) for name in ("fit_seconds", "size_bytes")
    }


def profile_json(profile: Profile) -> dict[str, Any]:
    columns = [
        {
            name: getattr(column, name)
            for name in ("name", "kind", "used", "suspect", "reason", "missing")
        }
        | dict(zip(("min", "max"), column.range or (), strict=False))
        for column in profile.columns
    ]
    return {
        "rows": profile.rows,
        "labelled_rows": profile.labelled_rows,
        "unreadable_rows": profile.unreadable,
        "target": profile.target,
        "classes": profile.class_sizes,
        "merged_labels": profile.merges,
        "columns": columns,
        "split": profile.split,
    }


def training_json(training: "Training", findings: Findings) -> dict[str, Any]:
    rule, card = training.model.rule, training.assessment.scorecard
    return model_json(next(iter(findings.models.values()), None)) | {
        "accuracy_with_suspects": training.assessment.accuracy_with_suspects,
        "precision": rule.precision,
        "threshold": rule.threshold if rule.is_reachable else None,
        "coverage": rule.coverage if card or not rule.is_reachable else None,
        "held_out_rows": card.rows if card else 0,
        "held_out_products": card.products if card else 0,
        "model": training.model.kind,
        **profile_json(training.dataset.profile),
    }


def comparison_json(result: Comparison) -> dict[str, Any]:
    models = {name: model_json(model) for name, model in result.models.items()}
    gain = result.gain and {
        "size": result.gain.size,
        "interval": result.gain.interval,
        "p_value": result.gain.p_value,
    }
    return {
        "verdict": result.verdict,
        "explanation": [result.headline, *result.explanation],
        "network_failed": result.network_failed,
        "best_linear": result.best_linear,
        "gain": gain,
        "rows_needed": result.rows_needed,
        "baseline": models.pop("majority"),
        "models": models,
        "confusions": [pair._asdict() for pair in result.confusions],
        "importances": [each._asdict() for each in result.importances],
        "method": result.method,
    }


def demo_json(demo: "Demo") -> dict[str, Any]:
    models = {
        name: model_json(model) | {"train_accuracy": demo.train_accuracies[name]}
        for name, model in demo.models.items()
    }
    main = {
        "train_accuracy": demo.train_accuracies[demo.main],
        "test_accuracy": demo.models[demo.main].accuracy,
    }
    return main | {"models": models, "lessons": demo.explanation} | demo.details


def show_demo(demo: "Demo") -> None:
    if demo.profile:
        show_profile(demo.profile)
        if demo.profile.scatter:
            show_scatter(demo.profile.scatter, list(demo.profile.class_sizes))
        for model in demo.models.values():
            say(model.title, style="bold")
            if len(model.scorecard.classes) <= 10:
                show(tables.confusion_table(model))
            show(tables.per_class_table(model))
    say(
        f"On its training rows, {demo.models[demo.main].title} scores "
        f"{demo.train_accuracies[demo.main]:.1%}."
    )
    show_findings(demo)


def show_scatter(scatter: Scatter, names: list[str], width: int = 64, height: int = 14) -> None:
    """Each place shows the number of a class that has a product there."""
    known = np.isfinite(scatter.points).all(axis=0)
    points, grid = scatter.points[:, known], np.full((height, width), " ")
    if known.any():
        x, y = (points - points.min(axis=1, keepdims=True)) / (
            np.ptp(points, axis=1, keepdims=True) + 1e-12
        )
        marks = np.array(list("123456789+"))[np.minimum(scatter.labels[known], 9)]
        grid[
            ((1 - y) * (height - 1)).round().astype(int), (x * (width - 1)).round().astype(int)
        ] = marks
    key = ", ".join(f"{number} {name}" for number, name in enumerate(names[:9], 1))
    say(f"{scatter.y_name} (up) against {scatter.x_name} (across): {key}", style="bold")
    say(*("|" + "".join(row) for row in grid), "+" + "-" * width, "")


def show_profile(profile: Profile) -> None:
    say(f"{profile.rows:,} rows and {len(profile.columns):,} columns.", style="bold")
    show(tables.columns_table(profile))
    if profile.class_sizes:
        say(
            f"{profile.labelled_rows:,} labelled rows in {len(profile.class_sizes):,} classes.",
            style="bold",
        )
        show(tables.balance_table(profile))


def remark_on(profile: Profile) -> None:
    remark([*profile.remarks, *profile.column_remarks])


def show_findings(findings: Findings) -> None:
    say(*filter(None, [findings.method]))
    for table in tables.models_table, tables.confusions_table, tables.importances_table:
        show(table(findings))
    say(findings.headline, style="bold")
    say(*findings.explanation)


def write_page(findings: Findings, page: Path | None, title: str) -> None:
    if page:
        from ..catalog.report import write_report

        write_report(findings, page, title)
        say(f"Wrote {page}.", stderr=True)

"""Findings as tables of text, for the terminal and the page."""

from typing import NamedTuple

from ...data.dataset.profile import Profile
from .results import Findings, Measurement, ModelResult


class Table(NamedTuple):
    header: list[str]  # a name that starts with ">" is of a column of numbers
    rows: list[list[str]]


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 0.1):.1f} kB"


def models_table(findings: Findings) -> Table:
    header = ["Model", ">Accuracy", ">95% interval", ">Macro-F1", ">ROC AUC", ">Fit time", ">Size"]
    rows = []
    for model in findings.models.values():
        card, (low, high) = model.scorecard, model.scorecard.interval
        area = "" if card.roc_auc is None else f"{card.roc_auc:.3f}"
        seconds = f"{model.fit_seconds:.2f} s" if model.fit_seconds else ""
        scores = [f"{card.accuracy:.1%}", f"{100 * low:.1f}-{high:.1%}", f"{card.macro_f1:.3f}"]
        if not card.is_telling:
            scores, area = ["", scores[1], ""], ""
        size = _size(model.size_bytes) if model.size_bytes else ""
        rows.append([model.title, *scores, area, seconds, size])
    filled = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return Table(
        [header[index] for index in filled], [[row[index] for index in filled] for row in rows]
    )


def columns_table(profile: Profile) -> Table:
    rows = [
        [
            column.name,
            column.kind,
            "yes" if column.used else "no",
            f"{column.missing:,}",
            " to ".join(f"{limit:.8g}" for limit in column.range or () if limit is not None),
            column.reason,
        ]
        for column in profile.columns
    ]
    return Table(["Column", "Kind", "Used", ">Missing", ">Range", "Why"], rows)


def balance_table(profile: Profile, most: int = 12) -> Table:
    sizes = sorted(profile.class_sizes.items(), key=lambda item: -item[1])
    if len(sizes) > most + 1:
        sizes[most:] = [
            (f"({len(sizes) - most:,} more classes)", sum(rows for _, rows in sizes[most:]))
        ]
    return Table(
        ["Class", ">Rows", ">Share"],
        [[name, f"{rows:,}", f"{rows / profile.labelled_rows:.1%}"] for name, rows in sizes],
    )


def per_class_table(model: ModelResult) -> Table:
    """The classes that cost the most errors come first."""
    scores = sorted(model.scorecard.per_class, key=lambda score: -score.rows * (1 - score.recall))
    rows = [
        [s.name, f"{s.rows:,}", f"{s.precision:.1%}", f"{s.recall:.1%}", f"{s.f1:.3f}"]
        for s in scores
    ]
    return Table(["Class", ">Rows", ">Precision", ">Recall", ">F1"], rows)


def confusion_table(model: ModelResult) -> Table:
    card = model.scorecard
    counts = {(label, predicted): rows for label, predicted, rows in card.confusion.tolist()}
    numbers = range(len(card.classes))
    rows = [
        [card.classes[label], *(str(counts.get((label, predicted), 0)) for predicted in numbers)]
        for label in numbers
    ]
    return Table(["Label \\ predicted", *(f">{name}" for name in card.classes)], rows)


def confusions_table(findings: Findings) -> Table:
    rows = [
        [f"{pair.first} / {pair.second}", f"{pair.linear_errors:,}", f"{pair.network_errors:,}"]
        for pair in findings.confusions
    ]
    return Table(["Classes that get mixed up", ">Linear model's errors", ">Network's errors"], rows)


def importances_table(findings: Findings, most: int = 8) -> Table:
    rows = [
        [each.column, f"{100 * each.network:.1f}", f"{100 * each.linear:.1f}"]
        for each in findings.importances[:most]
        if max(each.network, each.linear) >= 0.005
    ]
    return Table(["Points lost without the column", ">Network", ">Linear model"], rows)


def mistakes_table(model: ModelResult) -> Table:
    rows = [
        [each.product, each.label, each.predicted, f"{each.confidence:.1%}"]
        for each in model.scorecard.mistakes
    ]
    return Table(["Product", "Label", "Predicted", ">Confidence"], rows)


def scaling_table(measurements: list[Measurement]) -> Table:
    rows = []
    for each in measurements:
        seconds = each.generate_seconds, each.train_seconds, each.predict_seconds
        costs = [*(f"{step:.2f} s" for step in seconds), f"{each.peak_megabytes:,.0f} MB"]
        rows.append([f"{each.rows:,}", *costs, f"{each.accuracy:.1%}"])
    return Table([">Rows", ">Generate", ">Train", ">Predict", ">Peak memory", ">Accuracy"], rows)

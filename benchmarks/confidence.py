"""Calibration and the label audit, on the real tasks."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from smartcart.catalog import CatalogClassifier, save

from .measure import Run, Task, header, row
from .shell import smartcart


def calibration_error(confidence, right):
    tenth = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(tenth, right - confidence)).sum() / len(right)


def swaps_found(task: Task, folder: str) -> float:
    """With 5% of the labels swapped at random, the share of the audit's top 5% that was swapped."""
    random, labels = np.random.default_rng(0), task.y.to_numpy(copy=True)
    swapped = random.choice(len(labels), len(labels) // 20, replace=False)
    for index in swapped:
        while labels[index] == task.y[index]:
            labels[index] = task.y[random.integers(len(labels))]
    task.X.assign(label=labels).to_parquet(Path(folder, "swapped.parquet"))
    smartcart(folder, "audit swapped.parquet --target label --out suspects.parquet")
    worst = pd.read_parquet(Path(folder, "suspects.parquet"))["source_row"][: len(swapped)] - 1
    return np.isin(worst, swapped).sum() / len(swapped)


def run(run: Run) -> None:
    header(
        "Task",
        "Calibration error",
        "Swaps found",
        "Model file, MB",
    )
    for task in run.tasks():
        model = CatalogClassifier().fit(task.X, task.y)
        labelled = model.label(task.X_test)
        error = calibration_error(labelled["confidence"], labelled["predicted"] == task.y_test)
        with tempfile.TemporaryDirectory() as folder:
            save(model, Path(folder, "model"))
            found = f"{swaps_found(task, folder):.1%}" if task.has_text else ""
            row(
                task.name,
                f"{error:.3f}",
                found,
                f"{Path(folder, 'model').stat().st_size / 1e6:.0f}",
            )

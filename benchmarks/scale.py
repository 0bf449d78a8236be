"""Generated catalogs with titles, through the command line, up to ten million rows."""

import tempfile
from pathlib import Path

import pandas as pd
from distributed import LocalCluster
from smartcart.catalog import CatalogClassifier
from smartcart.data.dataset import spec

from .measure import Run, check, header, row
from .shell import smartcart


def _sizes(folder: str) -> None:
    header(
        "Rows",
        "Classes",
        "Train, s",
        "Train, MB",
        "Predict, s",
        "Predict, MB",
        "Accuracy",
        "Best possible",
    )
    for rows, classes in (10**5, 3), (10**6, 3), (10**7, 3), (10**6, 3000):
        best = smartcart(
            folder, f"generate in.parquet --text --rows {rows} --classes {classes} --json"
        ).result["best_accuracy"]
        trained = smartcart(folder, "train in.parquet --out model --json")
        predicted = smartcart(folder, "predict model in.parquet --out out.parquet --json")
        check(predicted.result["rows"] == rows, "rows were lost")
        costs = (
            f"{cost:,.0f}"
            for step in (trained, predicted)
            for cost in (step.seconds, step.megabytes)
        )
        row(f"{rows:,}", f"{classes:,}", *costs, f"{trained.result['accuracy']:.1%}", f"{best:.1%}")
    seconds = smartcart(folder, "generate in.parquet --rows 1e7").seconds
    print(f"\ngenerate writes {10 / seconds:.1f} million rows of numbers a second to Parquet.")


def _routes(folder: str) -> None:
    smartcart(folder, "generate parts --text --rows 1e6 --classes 24 --parts 8")
    smartcart(folder, "generate test.parquet --text --rows 2e5 --classes 24 --seed 1")
    header("1 million rows in 24 classes", "Train, s", "Predict, s", "Accuracy")

    def measure(name: str, source: str, options: str = "") -> None:
        trained = smartcart(folder, f"train {source} --out model {options}")
        predicted = smartcart(folder, f"predict model {source} --out out.parquet {options}")
        accuracy = smartcart(folder, "evaluate model test.parquet --json").result["accuracy"]
        row(name, f"{trained.seconds:.0f}", f"{predicted.seconds:.1f}", f"{accuracy:.2%}")

    measure("Streamed, one process", "parts")
    for workers in 1, 2:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
        with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster:
            measure(
                f"Dask, {workers} worker(s) of one thread",
                "parts",
                f"--cluster {cluster.scheduler_address}",
            )
    table, test = (pd.read_parquet(Path(folder, name)) for name in ("parts", "test.parquet"))
    table.sort_values("category").to_csv(Path(folder, "sorted.csv"), index=False)
    measure("Streamed from a CSV sorted by category", "sorted.csv")
    limits = spec.SAMPLE_ROWS, spec.BLOCK_BYTES
    spec.SAMPLE_ROWS, spec.BLOCK_BYTES = len(table), 2**40  # one block, so nothing streams
    model = CatalogClassifier().fit(table.drop(columns="category"), table["category"])
    spec.SAMPLE_ROWS, spec.BLOCK_BYTES = limits
    row("All in memory", "", "", f"{model.score(test, test['category']):.2%}")


def run(_: Run) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _sizes(folder)
        _routes(folder)

"""The GPU against this machine's CPU: accuracy, and the size from which it is quicker."""

import tempfile

import numpy as np
from smartcart.catalog import CatalogClassifier
from smartcart.nets import MLPClassifier

from .measure import Run, check, header, row, timed
from .shell import smartcart
from .steps import SHAPES, fitter, problem

DEVICES = "cpu", "gpu"
CATALOG_ROWS = 1000, 10**4, 10**5, 10**6
GPU_ONLY_ROWS = 10**7  # which would take the CPU minutes
FITS = (10, 1), (20, 5), (50, 20)  # batches in an epoch, and epochs


def _tasks(settings: Run) -> None:
    print("\nTest accuracy in percent, as the mean (lowest to highest seed) / seconds to fit.")
    header("Task", "CPU", "GPU")
    for task in settings.tasks():
        cells, scores = [], {}
        for device in DEVICES:
            models = [
                CatalogClassifier(backend=device, random_state=seed)
                for seed in range(settings.seeds)
            ]
            seconds = np.median([timed(model.fit, task.X, task.y)[0] for model in models])
            scores[device] = [100 * model.score(task.X_test, task.y_test) for model in models]
            spread = f"{min(scores[device]):.2f} to {max(scores[device]):.2f}"
            cells.append(f"{np.mean(scores[device]):.2f} ({spread}) / {seconds:.1f} s")
        row(task.name, *cells)
        gap = abs(np.mean(scores["cpu"]) - np.mean(scores["gpu"]))
        check(settings.seeds < 3 or gap <= np.ptp(scores["cpu"]), f"{task.name}: {scores}")


def _networks() -> None:
    print("\nMilliseconds for MLPClassifier.fit in a running process, on the CPU / on the GPU.")
    header("Layers, batch", *(f"{batches * epochs:,} steps" for batches, epochs in FITS))
    for sizes, batch, *_ in SHAPES[:4]:
        cells = []
        for batches, epochs in FITS:
            X, y = problem(sizes, batch * batches)
            fits = (fitter(MLPClassifier, backend=device) for device in DEVICES)
            times = (timed(fit, X, y, sizes, batch, epochs, repeats=2)[0] for fit in fits)
            cells.append(" / ".join(f"{1e3 * seconds:,.1f}" for seconds in times))
        row(f"{'-'.join(map(str, sizes))}, {batch}", *cells)


def _commands() -> None:
    print("\nSeconds for the whole of smartcart train, on generated catalogs with titles.")
    header("Rows", "CPU", "GPU", "Speed", "Accuracy, CPU", "Accuracy, GPU")
    cpu_wins = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in CATALOG_ROWS:
            smartcart(folder, f"generate in.parquet --text --rows {rows}")
            lines = [f"train in.parquet --out model --json --device {each}" for each in DEVICES]
            # A small catalog may need loops or kernels of its own, which its first run compiles.
            repeats = range(2 if rows <= 10**5 else 1)
            cpu, gpu = (min(smartcart(folder, line) for _ in repeats) for line in lines)
            accuracies = [each.result["accuracy"] for each in (cpu, gpu)]
            speed = f"{cpu.seconds:.1f}", f"{gpu.seconds:.1f}", f"{cpu.seconds / gpu.seconds:.1f}x"
            row(f"{rows:,}", *speed, *(f"{accuracy:.2%}" for accuracy in accuracies))
            two_rows = 2 / cpu.result["held_out_rows"]
            check(np.ptp(accuracies) < max(0.005, two_rows), f"accuracies {accuracies}")
            cpu_wins += [rows] * (cpu.seconds <= gpu.seconds)
        smartcart(folder, f"generate in.parquet --text --rows {GPU_ONLY_ROWS}")
        gpu = smartcart(folder, lines[-1])
        row(f"{GPU_ONLY_ROWS:,}", "", f"{gpu.seconds:.1f}", "", "", f"{gpu.result['accuracy']:.2%}")
    largest = f"{cpu_wins[-1]:,} rows" if cpu_wins else "none of these"
    print(f"\nThe largest catalog on which the CPU is as quick: {largest}.")


def run(settings: Run) -> None:
    _networks()
    if settings.data:
        _tasks(settings)
    _commands()

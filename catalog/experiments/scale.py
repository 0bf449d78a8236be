"""Time, memory and accuracy against the size of a generated catalog."""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ...backend import select_device
from ...data import SyntheticCatalog
from ...data.files.file_source import FileSource
from ...data.generating import write_synthetic
from ...data.labels.target import Target
from ...data.progress import Progress, unwatched
from ..findings.results import Measurement
from ..predict.labeller import Labeller
from ..predict.predicting import predict_file
from ..train.settings import TrainingSettings
from ..train.training import train


def _measure(
    catalog: SyntheticCatalog, rows: int, settings: TrainingSettings, folder: Path
) -> Measurement:
    import resource

    path, clock = folder / "catalog.parquet", [time.perf_counter()]
    write_synthetic(catalog, path, rows, settings.seed)
    clock.append(time.perf_counter())
    model = train(FileSource(path), Target("category"), settings).model
    clock.append(time.perf_counter())
    predict_file(Labeller(model, settings.backend), FileSource(path), folder / "labelled.parquet")
    clock.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    assert model.scorecard
    generating, training, predicting = (clock[step + 1] - clock[step] for step in range(3))
    return Measurement(rows, generating, training, predicting, peak, model.scorecard.accuracy)


def _warm_and_measure(
    catalog: SyntheticCatalog, rows: int, settings: TrainingSettings, folder: Path
) -> Measurement:
    _measure(SyntheticCatalog(text=catalog.text), 300, settings, folder)  # loads the compiled loops
    return _measure(catalog, rows, settings, folder)


def measure_scaling(
    catalog: SyntheticCatalog,
    sizes: list[int],
    settings: TrainingSettings,
    progress: Progress = unwatched,
) -> list[Measurement]:
    select_device(settings.backend)
    measurements: list[Measurement] = []
    for rows in sizes:
        progress("Measuring", sum(each.rows for each in measurements) / sum(sizes))
        # A new process for each size, since a peak of memory cannot be reset.
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            measurements.append(
                pool.submit(_warm_and_measure, catalog, rows, settings, Path(folder)).result()
            )
    return measurements

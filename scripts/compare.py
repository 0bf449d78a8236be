from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options

GENERATED_ROWS = 5000


def run(
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]", help="A labelled catalog. Without one, a generated catalog is used."
        ),
    ] = None,
    target: options.TargetColumn = "category",
    margin: Annotated[
        float,
        Option(metavar="POINTS", help="A network is not needed if its gain is surely below this."),
    ] = 1.0,
    trees: Annotated[
        bool, Option("--trees", help="Add gradient boosting on the columns that are not text.")
    ] = False,
    effort: options.Effort = "balanced",
    report: options.Report = None,
    columns: options.ColumnsGroup = options.COLUMNS,
    time: options.Time = None,
    how: options.ReadingGroup = options.READING,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find out whether a neural network is needed."""
    from ..catalog.comparison.comparing import compare_source
    from ..catalog.train.settings import Settings
    from ..data import make_catalog
    from ..data.files.atomic import check_outputs
    from ..data.files.source import TableSource
    from ..data.labels.target import Target
    from .inputs import labelled_source, reading
    from .showing import comparison_json, remark_on, show_findings, write_page
    from .terminal import progress_bar, say, show_json

    settings = Settings(effort, replace(columns, time=time), device, seed)
    check_outputs([report], [file])
    if file:
        source, labels = labelled_source(file, target, how)
        with reading(source), progress_bar() as progress:
            result = compare_source(source, labels, settings, margin, trees, progress)
    else:
        say(
            f"No file was given, so this runs on a generated catalog of {GENERATED_ROWS:,} "
            "products.",
            stderr=as_json,
        )
        generated = TableSource(make_catalog(GENERATED_ROWS, seed=seed))
        with progress_bar() as progress:
            result = compare_source(
                generated, Target("category"), settings, margin, trees, progress
            )
    if result.profile:
        remark_on(result.profile)
    write_page(result, report, f"SmartCart, on {file.name if file else 'a generated catalog'}")
    if as_json:
        show_json(comparison_json(result) | {"generated": file is None})
    else:
        show_findings(result)

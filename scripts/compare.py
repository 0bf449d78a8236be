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
    target: options.Target = "category",
    margin: Annotated[
        float,
        Option(metavar="POINTS", help="A gain in accuracy below this is not worth a network."),
    ] = 1.0,
    trees: Annotated[
        bool, Option("--trees", help="Add gradient boosting on the columns that are not text.")
    ] = False,
    effort: options.Effort = options.EffortName.balanced,
    report: options.Report = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    types: options.Types = None,
    group: options.Group = None,
    time: options.Time = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    device: options.Device = options.DeviceName.cpu,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find out whether a neural network is needed."""
    from ..backend import select_device
    from ..catalog.comparison.comparing import compare_source
    from ..catalog.train.jobs import JobRunner
    from ..catalog.train.settings import Settings
    from ..data import make_catalog
    from ..data.files.atomic import check_outputs
    from ..data.files.chunks import ReadOptions
    from ..data.files.source import TableSource
    from .inputs import choices_from, labelled_source, reading
    from .showing import comparison_json, remark_on, show_findings, write_page
    from .terminal import progress_bar, say, show_json

    settings = Settings(
        "mlp", effort.value, None, choices_from(ignore, use, types, group, time), device.value, seed
    )
    here = select_device(settings.backend)
    check_outputs([report], [file])
    if file:
        source, target = labelled_source(
            file, target, ReadOptions(encoding, header, sheet, decimal, date_order)
        )
        with reading(source), progress_bar() as progress:
            result = compare_source(
                source, target, settings, margin, trees, JobRunner(here, seed, progress)
            )
    else:
        say(
            f"No file was given, so this runs on a generated catalog of {GENERATED_ROWS:,} "
            "products.",
            stderr=as_json,
        )
        generated = TableSource(make_catalog(GENERATED_ROWS, seed=seed))
        with progress_bar() as progress:
            result = compare_source(
                generated, "category", settings, margin, trees, JobRunner(here, seed, progress)
            )
    if result.profile:
        remark_on(result.profile)
    write_page(result, report, f"SmartCart, on {file.name if file else 'a generated catalog'}")
    if as_json:
        show_json(comparison_json(result) | {"generated": file is None})
    else:
        show_findings(result)

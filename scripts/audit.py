from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def run(
    file: options.File,
    out: Annotated[Path, Option("--out", metavar="OUT", help="A .csv, .xlsx or .parquet file.")],
    target: options.Target = "category",
    effort: options.Effort = options.EffortName.balanced,
    ignore: options.Ignore = None,
    use: options.Use = None,
    types: options.Types = None,
    group: options.Group = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    device: options.Device = options.DeviceName.cpu,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """List the rows whose label is probably wrong, worst first."""
    from ..backend import select_device
    from ..catalog.train.auditing import audit_source
    from ..catalog.train.jobs import JobRunner
    from ..catalog.train.settings import Settings
    from ..data.files.atomic import check_outputs
    from ..data.files.chunks import ReadOptions
    from ..data.files.writing import check_table_format, table_writer
    from .inputs import choices_from, labelled_source, reading
    from .terminal import progress_bar, remark, say, show_json

    settings = Settings(
        "mlp", effort.value, None, choices_from(ignore, use, types, group, None), device.value, seed
    )
    here = select_device(settings.backend)
    check_table_format(out)
    check_outputs([out], [file])
    source, target = labelled_source(
        file, target, ReadOptions(encoding, header, sheet, decimal, date_order)
    )
    with reading(source), progress_bar() as progress:
        audit = audit_source(source, target, settings, JobRunner(here, seed, progress))
    with table_writer(out, source.first.separator) as writer:
        writer.write(audit.suspects)
    remark(audit.remarks + writer.remarks())
    if as_json:
        counts = {"labelled_rows": audit.labelled_rows, "suspects": writer.rows}
        show_json({"out": str(out)} | counts | {"similar_classes": audit.variants})
        return
    say(
        f"The model disagrees with {writer.rows:,} of {audit.labelled_rows:,} labels. They are in "
        f"{out}, worst first."
    )
    for names in audit.variants:
        say("These look like one class: " + ", ".join(f'"{name}"' for name in names))

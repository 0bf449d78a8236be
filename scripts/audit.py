from . import options


def run(
    file: options.File,
    out: options.Out,
    target: options.TargetColumn = "category",
    effort: options.Effort = "balanced",
    columns: options.ColumnsGroup = options.COLUMNS,
    how: options.ReadingGroup = options.READING,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """List the rows whose label is probably wrong, worst first."""
    from ..catalog.auditing import audit_source
    from ..catalog.train.settings import Settings
    from ..data.files.atomic import check_outputs
    from ..data.files.writing import check_table_format, writing
    from .inputs import labelled_source, reading
    from .terminal import progress_bar, remark, results_beside, say, show_json

    settings = Settings(effort, columns, device, seed)
    check_table_format(out)
    check_outputs([out], [file], are_tables=True)
    source, labels = labelled_source(file, target, how)
    with reading(source), progress_bar() as progress:
        audit = audit_source(source, labels, settings, progress)
    with writing(source) as outputs:
        writer = outputs.table(out)
        writer.write(audit.mislabelled)
    remark(audit.remarks + outputs.remarks)
    with results_beside(out):
        if as_json:
            counts = {"labelled_rows": audit.labelled_rows, "suspects": writer.rows}
            show_json({"out": str(out)} | counts | {"similar_classes": audit.variants})
            return
        say(
            f"The model disagrees with {writer.rows:,} of {audit.labelled_rows:,} labels. They "
            f"are in {out}, worst first."
        )
        for names in audit.variants:
            say("These look like one class: " + ", ".join(f'"{name}"' for name in names))

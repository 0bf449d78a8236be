from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def run(
    model: options.Model,
    file: options.File,
    out: options.Out,
    top: Annotated[int, Option(min=0, metavar="K", help="Add the K likeliest classes.")] = 0,
    review: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write the rows that need review, with suggestions."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the words and columns that drove each answer.")
    ] = False,
    cluster: options.Cluster = None,
    how: options.ReadingGroup = options.READING,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Label every row of a file."""
    from ..catalog.predict.predicting import predict_file
    from ..data.files.atomic import check_outputs
    from ..data.files.writing import check_table_format
    from .inputs import labeller_from, reading
    from .terminal import progress_bar, remark, results_beside, say, show_json

    check_table_format(out, is_copy=True)
    if review:
        check_table_format(review)
    check_outputs([out, review], [model, file], are_tables=True)
    labeller = labeller_from(model, device, cluster)
    source = labeller.model.spec.open(file, how)
    with reading(source, cluster, device) as source, progress_bar() as progress:
        result = predict_file(labeller, source, out, review, top, explain, progress)
    remark(result.remarks)
    with results_beside(out, review):
        if as_json:
            show_json(
                {
                    "out": str(out),
                    "rows": result.rows,
                    "needs_review": result.needs_review,
                    "escaped_cells": result.escaped,
                }
            )
        else:
            say(
                f"Wrote {result.rows:,} rows to {out}. Of those, {result.needs_review:,} need "
                "review."
            )

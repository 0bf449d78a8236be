from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def run(
    rows: Annotated[str, Option(metavar="N,N,...", help="The sizes to measure.")] = "1e4,1e5,1e6",
    classes: Annotated[int, Option(metavar="K", help="How many categories.")] = 3,
    text: Annotated[bool, Option(help="Whether products have titles and brands.")] = True,
    plot: Annotated[Path, Option(metavar="PNG", help="Where to write the plot.")] = Path(
        "smartcart-scale.png"
    ),
    effort: options.Effort = "balanced",
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Measure time, memory and accuracy on generated catalogs of several sizes."""
    from dataclasses import asdict

    from ..catalog.experiments.scale import measure_scaling
    from ..catalog.figures import scaling_plot
    from ..catalog.findings.tables import scaling_table
    from ..catalog.train.settings import TrainingSettings
    from ..data import CatalogError, SyntheticCatalog
    from ..data.files.atomic import check_outputs, whole_file
    from .inputs import row_count
    from .terminal import progress_bar, say, show, show_json

    sizes, catalog = sorted(map(row_count, rows.split(","))), SyntheticCatalog(classes, text)
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CatalogError(f"{plot} needs one of the endings .png, .svg or .pdf.")
    check_outputs([plot])
    with progress_bar() as progress:
        results = measure_scaling(
            catalog,
            sizes,
            TrainingSettings(effort=effort, backend=device, seed=seed),
            progress,
        )
    best = catalog.best_accuracy()
    with whole_file(plot) as draft:
        scaling_plot(results, best).savefig(draft, format=plot.suffix[1:], dpi=130)
    if as_json:
        show_json({"sizes": list(map(asdict, results)), "best_accuracy": best, "plot": str(plot)})
    else:
        show(scaling_table(results))
        say(f"The best accuracy possible is {best:.1%}. Wrote {plot}.")

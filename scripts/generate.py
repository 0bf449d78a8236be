from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from . import options


def run(
    out: Annotated[
        Path, Argument(metavar="OUT", help="A .csv, .parquet or .xlsx file, or a folder.")
    ],
    rows: Annotated[
        str, Option(metavar="N", help="How many products, such as 5000 or 1e6.")
    ] = "5000",
    classes: Annotated[int, Option(metavar="K", help="How many categories.")] = 3,
    text: Annotated[bool, Option("--text", help="Add titles and brands.")] = False,
    boundary: Annotated[
        Literal["curved", "linear"], Option(help="Curved classes depend on columns jointly.")
    ] = "curved",
    noise: Annotated[float, Option(help="The share of labels replaced at random.")] = 0.0,
    parts: Annotated[
        int | None, Option(min=1, help="Make OUT a folder of this many files.")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Write a synthetic catalog."""
    from ..data import SyntheticCatalog
    from ..data.generating import write_synthetic
    from .inputs import row_count
    from .terminal import progress_bar, results_beside, say, show_json

    catalog, count = SyntheticCatalog(classes, text, boundary, noise), row_count(rows)
    with progress_bar() as progress:
        write_synthetic(catalog, out, count, seed, parts, progress)
    best = catalog.best_accuracy()
    with results_beside(out):
        if as_json:
            show_json({"out": str(out), "rows": count, "classes": classes, "best_accuracy": best})
        else:
            say(
                f"Wrote {count:,} products to {out}. The best accuracy possible on them is "
                f"{best:.1%}."
            )

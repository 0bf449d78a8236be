"""Each command from start to finish, and the same work from Python, on generated catalogs."""

import tempfile
from pathlib import Path

from smartcart.catalog import CatalogClassifier, compare, load, save
from smartcart.catalog.report import write_report
from smartcart.data import read_catalog

from .measure import Run, header, row, timed
from .shell import smartcart

SIZES = (2000, 100_000)
COMMANDS = {
    "generate": "generate in.csv --text --classes 40 --rows {rows}",
    "inspect": "inspect in.csv",
    "train": "train in.csv --out model",
    "evaluate": "evaluate model in.csv",
    "evaluate --report": "evaluate model in.csv --report page.html",
    "predict": "predict model in.csv --out out.csv",
    "predict to xlsx": "predict model in.csv --out out.xlsx",
    "inspect xlsx": "inspect out.xlsx",
    "predict --explain": "predict model in.csv --out out.csv --explain",
    "compare": "compare in.csv",
    "audit": "audit in.csv --out out.csv",
}


def _from_python(folder: Path) -> dict[str, float]:
    times = {}
    times["read_catalog"], table = timed(read_catalog, folder / "in.csv", repeats=2)
    times["fit"], model = timed(
        CatalogClassifier().fit, table.drop(columns="category"), table["category"], repeats=2
    )
    times["predict"] = timed(model.predict, table, repeats=2)[0]
    times["save"] = timed(save, model, folder / "model")[0]
    times["load"] = timed(load, folder / "model")[0]
    times["compare"], result = timed(compare, table)
    times["write_report"] = timed(write_report, result, folder / "page.html")[0]
    return times


def run(_: Run) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": str(Path(folder, "compiled"))}
        header("Command", "Seconds")
        row("`--help`", f"{smartcart(folder, '--help').seconds:.2f}")
        row("`compare`, first run", f"{smartcart(folder, 'compare', **cache).seconds:.1f}")
        row("`compare`", f"{smartcart(folder, 'compare', **cache).seconds:.1f}")
        columns = []
        for rows in (SIZES[0], *SIZES):  # the first pass compiles
            shell = {
                f"`smartcart {name}`": smartcart(folder, line.format(rows=rows)).seconds
                for name, line in COMMANDS.items()
            }
            columns.append(
                shell
                | {f"Python `{name}`": time for name, time in _from_python(Path(folder)).items()}
            )
        header("Seconds, 40 classes with titles", *(f"{rows:,} rows" for rows in SIZES))
        for name in columns[0]:
            row(name, *(f"{column[name]:.2f}" for column in columns[1:]))

"""Reading and writing each file format, beside pandas."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from smartcart.data import make_catalog, read_catalog
from smartcart.data.files.file_source import FileSource
from smartcart.data.files.writing import writing

from .measure import Run, check, header, row, timed

SIZES = 2_000, 200_000
_XLS_ROWS = 65_000  # about as many as the format holds
_ODS_ROWS = 20_000  # pandas needs gigabytes to write more


class Format(NamedTuple):
    ending: str
    read: Callable[[Path], pd.DataFrame]
    write: Callable[[pd.DataFrame, Path], Any]
    most_rows: int = max(SIZES)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False)


def _write_ods(table: pd.DataFrame, path: Path) -> None:
    table.to_excel(path, index=False, engine="odf")


def _write_xls(table: pd.DataFrame, path: Path) -> None:
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Products")
    for number, cells in enumerate([table.columns, *table.astype(object).fillna("").to_numpy()]):
        for column, cell in enumerate(cells):
            sheet.write(number, column, cell)
    book.save(path)


def _read_workbook(path: Path) -> pd.DataFrame:
    return pd.read_excel(path, engine="calamine")  # its quickest


FORMATS = [
    Format(".csv", pd.read_csv, _write_csv),
    Format(".csv.gz", pd.read_csv, _write_csv),
    Format(".csv.zip", pd.read_csv, _write_csv),
    Format(".parquet", pd.read_parquet, lambda table, path: table.to_parquet(path)),
    Format(".json", pd.read_json, lambda table, path: table.to_json(path, orient="records")),
    Format(
        ".jsonl",
        lambda path: pd.read_json(path, lines=True),
        lambda table, path: table.to_json(path, orient="records", lines=True),
    ),
    Format(
        ".xml",
        pd.read_xml,
        lambda table, path: table.to_xml(path, index=False, root_name="rss", row_name="item"),
    ),
    Format(".xlsx", _read_workbook, lambda table, path: table.to_excel(path, index=False)),
    Format(".ods", _read_workbook, _write_ods, _ODS_ROWS),
    Format(".xls", _read_workbook, _write_xls, _XLS_ROWS),
]


def _answers(table: pd.DataFrame) -> pd.DataFrame:
    """Like the columns that `predict` adds."""
    confidence = np.random.default_rng(0).random(len(table)).round(4)
    reasons = pd.array(np.where(confidence < 0.1, "low confidence", ""), dtype="str")
    columns = {"predicted": table["category"], "confidence": confidence}
    return pd.DataFrame(columns | {"needs_review": confidence < 0.1, "review_reason": reasons})


def _measure(each: Format, rows: int, folder: Path) -> None:
    table, repeats = make_catalog(rows, 20, text=True), 7 if rows < 10_000 else 2
    path, out = folder / f"in{each.ending}", folder / f"out{each.ending}"
    each.write(table, path)
    theirs, expected = timed(each.read, path, repeats=repeats)
    cells, _ = timed(lambda: FileSource(path).read(), repeats=repeats)
    typed, found = timed(read_catalog, path, repeats=repeats)
    check(found["title"].equals(expected["title"].astype("str")), f"{path.name} is misread")
    shown = [f"{theirs * 1000:,.0f} ms", f"{cells / theirs:.2f}x", f"{typed / theirs:.2f}x"]
    if each.ending == ".xls":
        return row(each.ending, f"{rows:,}", *shown, "", "")
    source = FileSource(path)
    answers = [(chunk, _answers(chunk.table)) for chunk in source.chunks()]

    def write() -> None:
        with writing(source) as outputs:
            copy = outputs.copy(out)
            for chunk, added in answers:
                copy.extend(chunk, added)

    ours = timed(write, repeats=repeats)[0]
    check(
        each.read(out)["predicted"].tolist() == table["category"].tolist(), f"{out.name} is wrong"
    )
    theirs = timed(each.write, table.join(_answers(table)), out, repeats=repeats)[0]
    return row(
        each.ending, f"{rows:,}", *shown, f"{theirs * 1000:,.0f} ms", f"{ours / theirs:.2f}x"
    )


def run(settings: Run) -> None:
    """Our time is a multiple of pandas's, so less is better."""
    header(
        "Format", "Rows", "pandas reads", "Our cells", "`read_catalog`", "pandas writes", "Our copy"
    )
    with tempfile.TemporaryDirectory() as folder:
        for each in FORMATS:
            for rows in SIZES:
                _measure(each, min(rows, each.most_rows), Path(folder))

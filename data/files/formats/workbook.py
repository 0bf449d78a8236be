"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ... import limits
from ...errors import CatalogError
from ...values.cells import cell_text
from ..chunks import Chunk, ReadOptions, typed_column
from ..layout import SAMPLE_ROWS, find_layout, rows_before_totals

Place = tuple[int, int]  # a row and a column, from 0
Merge = tuple[Place, Place]


def _check_size(path: Path) -> None:
    """A sheet is unpacked whole, and takes memory for every cell up to its furthest one."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise CatalogError(
                f"It unpacks to over the limit of {limits.WORKBOOK_BYTES >> 30} GB. Save it as CSV."
            )
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            letters = enumerate(reversed(corner[1] if corner else b""))
            columns = sum((letter - 64) * 26**place for place, letter in letters)
            if corner and columns * int(corner[2]) > limits.WORKBOOK_CELLS:
                raise CatalogError(
                    f"A sheet reaches cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{limits.WORKBOOK_CELLS:,} cells. Delete the stray cells, or save it as CSV."
                )


def _open_sheet(path: Path, wanted: str | None) -> tuple[CalamineSheet, list[str]]:
    """The sheet that is asked for, or else the largest."""
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if wanted is not None and wanted not in names:
                raise CatalogError(
                    f'It has no sheet "{wanted}". Its sheets are {", ".join(names)}.'
                )
            sheets = (
                book.get_sheet_by_name(name, load_merged_cells=True)
                for name in ([wanted] if wanted else names)
            )
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            note = (
                f'Reading "{sheet.name}", the largest of {len(names)} sheets. Choose with --sheet.'
            )
            return sheet, [note] if len(names) > 1 and not wanted else []
    except (zipfile.BadZipFile, CalamineError) as error:
        raise CatalogError(
            f"It is not a readable xlsx workbook ({error}). Save it again."
        ) from error


def _native(cell: Any) -> Any:
    is_whole = type(cell) is float and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else None if cell == "" else cell


def _fill_merged(rows: list[list[Any]], merges: list[Merge], corner: Place, start: int) -> None:
    """A cell that is merged down shows beside every row, but only the first holds its value."""
    for (top, left), (bottom, _) in merges:
        first, last, column = top - corner[0], bottom - corner[0], left - corner[1]
        if start <= first < len(rows) and 0 <= column < len(rows[first]):
            for row in rows[first + 1 : last + 1]:
                if row[column] == "":
                    row[column] = rows[first][column]


def read_workbook(path: Path, options: ReadOptions) -> Iterator[Chunk]:
    sheet, notes = _open_sheet(path, options.sheet)
    rows, merges, corner = sheet.to_python(), sheet.merged_cell_ranges, sheet.start or (0, 0)
    del sheet  # it holds a second copy of the cells
    first_number = corner[0] + 1  # blank rows above the cells are not in ``rows``
    head = [[cell_text(cell) for cell in row] for row in rows[:SAMPLE_ROWS]]
    layout = find_layout(head, options.header, options.expected)
    kept = [i for i in range(layout.start, len(rows)) if any(str(cell).strip() for cell in rows[i])]
    if (count := rows_before_totals([rows[index] for index in kept])) < len(kept):
        notes.append(f"The totals from row {kept[count] + first_number} on are skipped.")
        kept = kept[:count]
    _fill_merged(rows, merges, corner, layout.start)  # last, so that blank rows stay blank
    columns = {}
    for position, name in enumerate(layout.names):
        cells = [_native(rows[index][position]) for index in kept]
        columns[name] = typed_column(cells, set(map(type, cells)))
    index = pd.Index(np.array(kept, np.int64) + first_number, name="row")
    yield Chunk(pd.DataFrame(columns, index), notes=notes + layout.notes())

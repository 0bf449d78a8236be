"""Spreadsheets: xlsx, the older xls, and OpenDocument."""

import io
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ... import limits
from ...errors import CatalogError
from ...values.cells import cell_text
from ...values.hints import names_a_title
from ...values.names import name_key, quoted
from ..chunks import Chunk, Dialect, ReadOptions, typed_column
from ..input_file import InputFile
from ..layout import SAMPLE_ROWS, Layout, find_layout, rows_before_totals
from . import ods_xml, xlsx_xml
from .padded_codes import code_pattern, shown_code

Place = tuple[int, int]  # a row and a column, from 0
Merge = tuple[Place, Place]
Padded = Iterable[tuple[int, int, list[str]]]


@dataclass(frozen=True)
class SheetOrigin:
    name: str
    header_rows: list[int]  # from 1
    width: int  # the columns up to the last that holds something, or is merged


@contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except PasswordError as error:
        raise CatalogError("It is locked with a password. Save a copy without one.") from error
    except (
        zipfile.BadZipFile,
        CalamineError,
        ParseError,
        KeyError,
        UnicodeError,
        NotImplementedError,
    ) as error:
        message = f"It is not a readable {kind} workbook ({error}). Save it again, or as CSV."
        raise CatalogError(message) from error


def _archive(stored: Path | io.BytesIO) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(stored)
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in sheet.to_python(nrows=SAMPLE_ROWS)]


def _fitness(sheet: CalamineSheet, expected: Collection[str]) -> tuple[int, ...]:
    """Products have the expected columns, and repeat values as a list of categories does not."""
    head, wanted = _head(sheet), set(map(name_key, expected))
    keys = [list(map(name_key, row)) for row in head[:30]] or [[]]
    top = max(range(len(keys)), key=lambda index: len(wanted.intersection(keys[index])))
    found = [position for position, key in enumerate(keys[top]) if key in wanted]
    below = [[row[position] for row in head[top + 1 :] if row[position]] for position in found]
    return (
        len(found),
        any(len(set(cells)) < len(cells) for cells in below),
        any(names_a_title(key) for row in keys for key in row),
        sheet.height * sheet.width,
    )


def _open_sheet(
    stored: Path | io.BytesIO,
    options: ReadOptions,
    has_merges: bool = True,
    check: Callable[[str], None] = lambda name: None,
) -> tuple[CalamineSheet, list[str]]:
    """The sheet that is asked for, or else the visible one that looks most like the products."""
    if isinstance(stored, io.BytesIO):
        stored.seek(0)
    # Not by its path, since calamine would go by the ending.
    with stored.open("rb") if isinstance(stored, Path) else io.BytesIO(stored.read()) as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if options.sheet is not None and options.sheet not in names:
        raise CatalogError(f'It has no sheet "{options.sheet}". Its sheets are {quoted(names)}.')
    candidates = visible or names if options.sheet is None else [options.sheet]
    if not candidates:
        raise CatalogError("It has no sheet of cells. Check the export.")

    wanted = [*options.expected, *filter(None, [options.target])]

    def loaded(name: str) -> CalamineSheet:
        check(name)
        return book.get_sheet_by_name(name, load_merged_cells=has_merges)

    with book:
        if len(candidates) == 1:
            sheet = loaded(candidates[0])
        else:
            sheet = max(map(loaded, candidates), key=lambda each: _fitness(each, wanted))
    others = [name + " (hidden)" * (name not in visible) for name in names if name != sheet.name]
    note = f'Reading sheet "{sheet.name}", not {quoted(others)}. Choose another with --sheet.'
    return sheet, [note] if others and options.sheet is None else []


def _native(cell: Any) -> Any:
    is_whole = type(cell) is float and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else None if cell == "" else cell


def _column(cells: Collection[Any]) -> Any:
    if set(map(type, cells)) != {str}:
        cells = list(map(_native, cells))
    return typed_column(list(cells), set(map(type, cells)))


def _show_codes(rows: list[list[Any]], padded: Padded, corner: Place) -> None:
    for top, left, pattern in padded:
        row, column = top - corner[0], left - corner[1]
        if 0 <= row < len(rows) and 0 <= column < len(rows[row]):
            number = _native(rows[row][column])
            if type(number) is int and number >= 0:
                rows[row][column] = shown_code(number, pattern)


def _fill_merged(rows: list[list[Any]], merges: list[Merge], corner: Place, start: int) -> None:
    """A cell that is merged down shows beside every row, but only the first holds its value."""
    for (top, left), (bottom, _) in merges:
        first, last, column = top - corner[0], bottom - corner[0], left - corner[1]
        if start <= first < len(rows) and 0 <= column < len(rows[first]):
            for row in rows[first + 1 : last + 1]:
                if row[column] == "":
                    row[column] = rows[first][column]


def _chunk(
    sheet: CalamineSheet,
    notes: list[str],
    merges: list[Merge],
    padded: Padded,
    options: ReadOptions,
) -> Chunk:
    layout: Layout = find_layout(_head(sheet), options.header, options.expected)
    rows, corner = sheet.to_python(), sheet.start or (0, 0)
    first_number = corner[0] + 1  # blank rows above the cells are not in ``rows``
    kept = [i for i in range(layout.start, len(rows)) if any(str(cell).strip() for cell in rows[i])]
    if (count := rows_before_totals([rows[index] for index in kept])) < len(kept):
        notes.append(f"The totals from row {kept[count] + first_number} on are skipped.")
        kept = kept[:count]
    _show_codes(rows, padded, corner)
    _fill_merged(rows, merges, corner, layout.start)  # last, so that blank rows stay blank
    rows = [rows[index] for index in kept]
    columns = {name: _column([row[at] for row in rows]) for at, name in enumerate(layout.names)}
    header_rows = [index + first_number for index in layout.header_rows]
    top = min(header_rows, default=layout.start + first_number) - 1
    merged_to = [right + 1 for _, (bottom, right) in merges if bottom >= top]
    return Chunk(
        pd.DataFrame(columns, pd.Index(np.array(kept, np.int64) + first_number, name="row")),
        dialect=Dialect(header=layout.written_names),
        origin=SheetOrigin(sheet.name, header_rows, max([corner[1] + sheet.width, *merged_to])),
        notes=notes + layout.notes(),
    )


def read_xlsx(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    stored = file.seekable()
    with _explained("xlsx"), _archive(stored) as archive:
        sheet, notes = _open_sheet(
            stored, options, check=lambda n: xlsx_xml.check_extent(archive, n)
        )
        padded = xlsx_xml.padded_cells(archive, sheet.name)
        chunk = _chunk(sheet, notes, sheet.merged_cell_ranges, padded, options)
    del sheet
    yield chunk


def read_ods(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    stored = file.seekable()
    with _explained("OpenDocument"), _archive(stored) as archive:
        content = archive.read("content.xml").decode()
        ods_xml.check_repeats(content)
        sheet, notes = _open_sheet(stored, options, has_merges=False)
    merges = ods_xml.merged_cells(content, sheet.name)
    yield _chunk(sheet, notes, merges, ods_xml.padded_cells(content, sheet.name), options)


def _padded_in_xls(contents: bytes, name: str) -> Padded:
    import xlrd

    try:
        with xlrd.open_workbook(
            file_contents=contents, formatting_info=True, on_demand=True, logfile=io.StringIO()
        ) as book:
            formats = (book.format_map.get(style.format_key) for style in book.xf_list)
            patterns = [each and code_pattern(each.format_str or "") for each in formats]
            sheet = book.sheet_by_name(name) if any(patterns) else None
    except Exception as error:  # it raises every kind on a damaged file
        raise CalamineError(error) from error
    for row, cells in enumerate(sheet.get_rows() if sheet else ()):
        for column, cell in enumerate(cells):
            if pattern := patterns[cell.xf_index]:
                yield row, column, pattern


def read_xls(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    limits.check_bytes(file.size)
    with _explained("xls"), file.open() as stream:
        contents = stream.read()
        sheet, notes = _open_sheet(io.BytesIO(contents), options)
        padded = _padded_in_xls(contents, sheet.name)
        yield _chunk(sheet, notes, sheet.merged_cell_ranges, padded, options)

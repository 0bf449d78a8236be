"""A catalog file as a DataFrame, with each column typed as a whole."""

import warnings
from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from .arrays import Cells, Floats
from .columns.inference import infer_kind
from .columns.options import chosen_kinds
from .columns.schema import Column, read_columns
from .encoders.base import ScalarEncoder
from .encoders.number import Read
from .errors import CatalogWarning
from .files.chunks import ReadOptions
from .files.file_source import FileSource, naming
from .values import spellings
from .values.cells import is_numeric
from .values.dates import TypedDates
from .values.hints import names_a_measurement, names_a_taxonomy
from .values.names import name_key, quoted
from .values.numbers import TypedNumbers


def _loses_meaning(cells: Cells, read: Read, values: Floats) -> bool:
    name, is_fraction = str(cells.name), values % 1 > 0
    if isinstance(read, TypedNumbers) and len({unit.measures for unit in read.units()}) > 1:
        return True  # as one number, 2 kg and 2 pieces would be the same
    if is_numeric(cells) or names_a_measurement(name):
        return False
    if names_a_taxonomy(name) or name_key(name) in ("label", "target"):
        return isinstance(read, TypedNumbers) or bool(is_fraction.any())
    if isinstance(read, TypedNumbers):
        return False
    # Sections 1.1 and 1.10 are not one number.
    return (
        len(pd.unique(values[is_fraction]))
        < cells[is_fraction].astype("str").str.strip().nunique()
        <= len(cells) / 4
    )


def read_catalog(
    path: str | PathLike[str],
    *,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read CSV, a workbook, Parquet, JSON or a product feed: a file, a zip or a folder of parts.

    Numbers and dates become numbers and dates. Everything else, codes such as ``007`` and
    ``NA`` included, stays as written. Rows that are skipped or mended raise a `CatalogWarning`.

    Parameters
    ----------
    types : mapping of column name to kind
        "number", "category", "text", "date", "attributes", "vector" or "id".
    encoding, header, sheet
        For a file whose encoding, header or sheet is not found correctly.
    decimal : "." or ","
    date_order : "dmy" or "mdy"
        These two settle columns in which every value could be read either way.
    """
    source = FileSource(path, ReadOptions(encoding, header, sheet, decimal, date_order))
    table, conventions = source.read(), source.conventions()
    notes, remarks = {}, list(source.notes)
    with naming(source.name):
        chosen = chosen_kinds(list(table.columns), types)
        columns = [
            Column.of(name, chosen.get(name) or infer_kind(table[name]).kind)
            for name in table.columns
        ]
        reads = read_columns(columns, table, conventions)
        for name, encoder in ((column.name, column.encoder) for column in columns):
            if not isinstance(encoder, ScalarEncoder):
                continue
            cells, read = table[name], reads[name]
            values = encoder.values(cells, read, conventions)
            if isinstance(read, TypedDates):
                table[name] = pd.to_datetime(np.round(values * 86400), unit="s")
            elif name in chosen or not _loses_meaning(cells, read, values):
                is_whole = bool((values % 1 == 0).all() and (np.abs(values) < 2**53).all())
                table[name] = values.astype(np.int64) if is_whole else values
                notes[name] = spellings.note_on(cells, read, values)
                words = list(filter(None, read.strays())) if isinstance(read, TypedNumbers) else []
                if words:
                    remarks.append(
                        f'In "{name}", these are not numbers, and are left blank: {quoted(words)}.'
                    )
    for name in table.columns:
        if isinstance(table[name].dtype, pd.StringDtype):
            trimmed = table[name].str.strip()
            table[name] = trimmed.mask(trimmed == "")
    for remark in remarks:
        warnings.warn(remark, CatalogWarning, stacklevel=2)
    if any(notes.values()):
        table.attrs[spellings.KEY] = {name: note for name, note in notes.items() if note}
    return table.reset_index(drop=True)

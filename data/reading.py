"""A catalog file as a DataFrame, with each column typed as a whole."""

import warnings
from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from .chunks import ReadOptions
from .errors import CatalogWarning
from .kinds import Kind, infer_kind
from .numbers import TypedNumbers
from .schema import Column, read_values
from .selection import chosen_kinds
from .source import Source, naming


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
    """Read CSV or TSV (gzipped too), xlsx, Parquet, JSON Lines, or a folder of such parts.

    Numbers and dates become numbers and dates. Everything else, codes such as ``007`` and
    ``NA`` included, stays as written. Rows that are skipped or mended raise a `CatalogWarning`.

    Parameters
    ----------
    types : mapping of column name to "number", "category", "text", "date" or "id"
    encoding, header, sheet
        For a file whose encoding, header or sheet is not found correctly.
    decimal : "." or ","
    date_order : "dmy" or "mdy"
        These two settle columns in which every value could be read either way.
    """
    source = Source(path, ReadOptions(encoding, header, sheet, decimal, date_order))
    table, conventions = source.read(), source.conventions()
    with naming(source.path):
        chosen = chosen_kinds(list(table.columns), types)
        kinds: dict[str, Kind] = {
            name: chosen.get(name) or infer_kind(table[name]).kind for name in table.columns
        }
        cells = {name: table[name] for name in table.columns}
        for name, read in read_values(kinds, cells, conventions).items():
            if isinstance(read, TypedNumbers) and len({unit.measures for unit in read.units()}) > 1:
                continue  # as one number, 2 kg and 2 pieces would be the same
            values = Column(name, kinds[name], True, "").values(cells[name], read, conventions)
            if kinds[name] == "date":
                table[name] = pd.to_datetime(np.round(values * 86400), unit="s")
            else:
                is_whole = bool((values % 1 == 0).all() and (np.abs(values) < 2**53).all())
                table[name] = values.astype(np.int64) if is_whole else values
    for name in table.columns:
        if isinstance(table[name].dtype, pd.StringDtype):
            trimmed = table[name].str.strip()
            table[name] = trimmed.mask(trimmed == "")
    for note in source.notes:
        warnings.warn(note, CatalogWarning, stacklevel=2)
    return table.reset_index(drop=True)

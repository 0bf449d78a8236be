"""Columns in which each cell is a list of numbers, such as an embedding."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .cells import as_strings
from .errors import CatalogError
from .limits import check_width


def _lists(cells: "pd.Series[Any]") -> Any:
    """Raises Arrow's error unless each cell is a list of numbers, as one or as its text."""
    if isinstance(cells.dtype, pd.StringDtype):
        inner = pc.utf8_trim(as_strings(cells), "[] \t\n")
        lists = pc.split_pattern_regex(pc.if_else(pc.equal(inner, ""), None, inner), r"[\s,]+")
    else:
        lists = pa.array(cells, from_pandas=True)
    return lists.cast(pa.large_list(pa.float64()))


def vector_width(cells: "pd.Series[Any]") -> int:
    """How many numbers each filled cell holds, or 0 if the cells are not vectors."""
    if cells.dtype.kind != "O":
        return 0
    cells = cells.iloc[:: len(cells) // 200 + 1].dropna()
    if not any(pd.api.types.is_list_like(cell) or str(cell)[:1] == "[" for cell in cells[:20]):
        return 0
    try:
        lengths = set(pc.list_value_length(_lists(cells)).to_pylist()) - {None, 0}
    except pa.ArrowException:
        return 0
    width: int = lengths.pop() if len(lengths) == 1 else 0
    check_width(width)
    return width if width > 1 else 0


def read_vectors(cells: "pd.Series[Any]", width: int) -> NDArray[np.float64]:
    """(width, rows), with NaN for a gap."""
    values = np.full((len(cells), width), np.nan)
    complaint = f'Each cell of "{cells.name}" must be blank or a list of {width:,} numbers'
    if cells.isna().all():
        return values.T
    try:
        lists = _lists(cells)
    except pa.ArrowException as error:
        raise CatalogError(f"{complaint}: {error}") from error
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    if len(odd := np.flatnonzero((lengths != 0) & (lengths != width))):
        place = f"{cells.index.name or 'row'} {cells.index[odd[0]]}"
        raise CatalogError(f"{complaint}, but {place} has {lengths[odd[0]]:,}.")
    values[lengths > 0] = pc.list_flatten(lists).to_numpy(zero_copy_only=False).reshape(-1, width)
    return np.where(np.isfinite(values), values, np.nan).T

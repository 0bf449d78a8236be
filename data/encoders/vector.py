"""Columns in which each cell is a list of numbers, such as an embedding."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Cells, Integers
from ..errors import CatalogError
from ..limits import check_width
from ..rows.records import Section
from ..subsampling import subsample
from ..values.cells import as_strings
from ..values.conventions import Conventions
from .base import Encoder, Parsed

_NUMBER = r"(?i:[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|-?inf(inity)?)"
_VECTOR = rf"^\s*\[\s*{_NUMBER}([\s,]+{_NUMBER})*\s*\]\s*$"


def _lists(cells: Cells) -> Any:
    """Null where a cell is not a list of numbers, as one or as its text."""
    if not isinstance(cells.dtype, pd.StringDtype):
        with suppress(pa.ArrowException):  # some cells are something else
            return pa.array(cells, from_pandas=True).cast(pa.large_list(pa.float64()))
    strings = as_strings(cells)
    valid = pc.if_else(pc.match_substring_regex(strings, _VECTOR), strings, None)
    parts = pc.split_pattern_regex(pc.utf8_trim(valid, "[] \t\r\n"), r"[\s,]+")
    return parts.cast(pa.large_list(pa.float64()))


def _lengths(lists: Any) -> Integers:
    return np.asarray(pc.list_value_length(lists).fill_null(0))


def _common_length(cells: Cells) -> int:
    """How many numbers nearly every filled cell holds, or 0 if the cells are not vectors."""
    if cells.dtype.kind != "O":
        return 0
    cells = subsample(cells, 200).dropna()
    starts = ("[" if pd.api.types.is_list_like(cell) else str(cell).strip()[:1] for cell in cells)
    if "[" not in (filled := list(filter(None, starts))):
        return 0
    counts = np.bincount(_lengths(_lists(cells)), minlength=3)[2:]
    check_width(width := int(counts.argmax()) + 2)
    return width if counts.max() >= 0.9 * len(filled) else 0


@dataclass(frozen=True)
class VectorEncoder(Encoder):
    kind = "vector"
    section = "numbers"
    is_distinctive = True

    length: int = 1

    @classmethod
    def recognise(cls, cells: Cells) -> str | None:
        length = _common_length(cells)
        return f"lists of {length:,} numbers" if length else None

    @property
    def widths(self) -> Mapping[Section, int]:
        return {"numbers": self.length}

    def fit(self, cells: Cells, read: Any, conventions: Conventions) -> Self:
        if not (length := _common_length(cells)):
            raise CatalogError(f'"{cells.name}" does not hold lists of equally many numbers.')
        return replace(self, length=length)

    def transform(self, cells: Cells, read: Any, conventions: Conventions) -> Parsed:
        """A blank or a stray cell is missing, as NaN."""
        values, lists = np.full((len(cells), self.length), np.nan), _lists(cells)
        lengths = _lengths(lists)
        fits = lengths == self.length
        if lengths.any() and not fits.any():
            row = np.flatnonzero(lengths)[0]
            raise CatalogError(
                f'"{cells.name}" had lists of {self.length:,} numbers in training, but '
                f"{cells.index.name or 'row'} {cells.index[row]} has {lengths[row]:,}."
            )
        numbers = pc.list_flatten(lists.filter(fits)).to_numpy(zero_copy_only=False)
        values[fits] = numbers.reshape(-1, self.length)
        return Parsed(list(np.where(np.isfinite(values), values, np.nan).T))

"""What every file format is read into."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Integers
from ..values.cells import cell_text

CHUNK_ROWS = 65_536
ROWS_A_PART = 2**40


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is otherwise worked out from the file."""

    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    expected: Collection[str] = ()  # column names that help to find the sheet and the header
    target: str | None = None  # helps to find the sheet, where it need not be there
    names: Sequence[str] = ()  # to use in place of the file's
    known: Collection[str] = ()  # a model's columns, which say how far it split nested objects


class Encoding(NamedTuple):
    codec: str = "utf-8"
    has_mark: bool = False  # a byte order mark


UTF_8 = Encoding()


@dataclass(frozen=True)
class Dialect:
    """How a file was written, so that an output of the same format can be written alike."""

    encoding: Encoding = UTF_8
    separator: str = ""  # empty unless it is CSV
    newline: str = "\n"
    is_padded: bool = False  # whether a space follows each separator
    backslashes: bool = False  # whether they escape quotes, as in MySQL
    header: Mapping[str, str] = field(default_factory=dict)  # each column's name as it was written
    types: Mapping[str, pa.DataType] = field(default_factory=dict)  # of Parquet's columns


@dataclass
class Chunk:
    """Consecutive rows of a file, with their cells as they were, indexed by line or row."""

    table: pd.DataFrame
    done: float = 1.0  # the share of the file read so far
    dialect: Dialect = Dialect()
    origin: Any = None  # what the format needs in order to copy these rows exactly
    unclear: Integers = field(default_factory=lambda: np.arange(0))  # ragged lines
    notes: list[str] = field(default_factory=list)
    is_last: bool = True
    part: int = 0  # which of a folder's files it is from

    def places(self) -> Integers:
        """For each clear row, a number that no other row of the source has."""
        return (
            np.setdiff1d(self.table.index, self.unclear, assume_unique=True)
            + self.part * ROWS_A_PART
        )

    def clear_rows(self) -> pd.DataFrame:
        return self.table.drop(index=self.unclear.tolist()) if len(self.unclear) else self.table


def typed_column(cells: Sequence[Any], types: Collection[type]) -> Any:
    """Keep the cells' type if they share one. Numbers among text stay numbers."""
    names = {kind.__name__ for kind in types} - {"NoneType"}
    if names <= {"str"}:
        return text_column(cells)
    if names <= {"date", "datetime"}:
        return pd.to_datetime(pd.Series(cells, dtype=object)).array
    for allowed, dtype in ({"bool"}, "boolean"), ({"int"}, "Int64"), ({"int", "float"}, "float64"):
        if names <= allowed:
            return pd.Series(cells, dtype=dtype).array
    if names <= {"str", "int", "float"}:
        return np.array([_well_formed(cell) for cell in cells], dtype=object)
    return text_column([cell_text(cell) for cell in cells])


def _well_formed(cell: Any) -> Any:
    """JSON can hold half of an emoji, where a shop cut a text short."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else cell


def text_column(cells: Sequence[str | None] | NDArray[Any]) -> Any:
    try:
        strings = pa.array(cells, pa.large_string())
    except UnicodeEncodeError:
        strings = pa.array(map(_well_formed, cells), pa.large_string())
    return pd.array(strings.fill_null("") if strings.null_count else strings, dtype="str")

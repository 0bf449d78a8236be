"""What every file format is read into."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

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
    expected: Collection[str] = ()  # column names that help to find the header
    names: Sequence[str] = ()  # to use in place of the file's


@dataclass
class Chunk:
    """Consecutive rows of a file, with their cells as they were, indexed by line or row."""

    table: pd.DataFrame
    done: float = 1.0  # the share of the file read so far
    separator: str = ""  # empty where the format has typed cells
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
    if names and names <= {"date", "datetime"}:
        return pd.to_datetime(pd.Series(cells, dtype=object)).array
    for allowed, dtype in ({"bool"}, "boolean"), ({"int"}, "Int64"), ({"int", "float"}, "float64"):
        if names and names <= allowed:
            return pd.Series(cells, dtype=dtype).array
    if "str" in names and names & {"int", "float"} and names <= {"str", "int", "float"}:
        return np.array(cells, dtype=object)
    return text_column([cell_text(cell) for cell in cells])


def text_column(cells: Sequence[str] | NDArray[Any]) -> Any:
    return pd.array(pa.array(cells, pa.large_string()), dtype="str")

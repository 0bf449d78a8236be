"""What counts as a missing value."""

import numpy as np
import pandas as pd

from ..arrays import Cells, Flags

BLANKS = ("", "?")  # in any column
# Among numbers and dates. A category or a label may really be "NA" or "None".
_WORDS = frozenset(
    [*BLANKS, "-", "--", "na", "n/a", "nan", "null", "none", "inf", "-inf", "infinity", "\\n"]
)
# Categories that stand in for a missing one.
PLACEHOLDERS = (*_WORDS, "other", "others", "unknown", "misc", "uncategorized", "tbd")


def means_missing(cell: str) -> bool:
    return cell.strip().lower() in _WORDS


def are_blank(cells: Cells) -> Flags:
    blank = cells.isna()
    if cells.dtype == object:  # a cell may be an array
        blank |= cells.map(lambda cell: isinstance(cell, str) and cell.strip() in BLANKS)
    elif isinstance(cells.dtype, pd.StringDtype | pd.CategoricalDtype):
        blank |= cells.astype("str").str.strip().isin(BLANKS)
    return blank.to_numpy(np.bool_)

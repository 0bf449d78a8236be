"""How a DataFrame's numbers were written in its file.

`read_catalog` sees one file alone, and may type a column otherwise than a model's training file
did. It leaves these notes in ``DataFrame.attrs``, so that the model can undo that.
"""

import json
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Cells, Floats
from .cells import cell_text, is_numeric
from .numbers import TypedNumbers
from .units import Unit

KEY = "smartcart"
_MOST_CELLS = 1000


def note_on(cells: Cells, read: Any, values: Floats) -> str | None:
    """One string, because pandas copies ``attrs`` at every step."""
    unit = read.commonest_unit() if isinstance(read, TypedNumbers) else None
    firsts = np.flatnonzero(~pd.Series(values).duplicated() & ~np.isnan(values))
    firsts = firsts if len(firsts) <= _MOST_CELLS else firsts[:0]
    pairs = zip(values[firsts].tolist(), map(cell_text, cells.iloc[firsts]), strict=True)
    spellings = [(x, text) for x, text in pairs if text.strip().removesuffix(".0") != cell_text(x)]
    return json.dumps({"unit": unit, "cells": spellings}) if unit or spellings else None


def _note(cells: Cells) -> dict[str, Any]:
    note = cells.attrs.get(KEY, {}).get(str(cells.name)) if is_numeric(cells) else None
    return dict(json.loads(note)) if note else {}


def as_written(cells: Cells) -> Cells:
    spellings = dict(_note(cells).get("cells", ()))
    return cells.map(lambda value: spellings.get(value, value)) if spellings else cells


def written_unit(cells: Cells) -> Unit | None:
    unit = _note(cells).get("unit")
    return Unit(*unit) if unit else None
